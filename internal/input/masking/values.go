package masking

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaskValue returns a copy of decoded JSON in which mask has been applied to every string and number, and reports
// whether anything was masked.
func MaskValue(value any, mask func(string) string) (result any, found bool) {
	within := func(part any) any {
		part, masked := MaskValue(part, mask)
		found = found || masked
		return part
	}
	switch v := value.(type) {
	case string:
		masked := mask(v)
		return masked, masked != v
	case int64:
		if text := strconv.FormatInt(v, 10); mask(text) != text {
			return Masked, true
		}
	case float64:
		if text := strconv.FormatFloat(v, 'f', -1, 64); mask(text) != text {
			return Masked, true
		}
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			// An apiVersion such as v1 is easy to guess, so masking it would reveal that a Secret has that value.
			if fields[key] = field; key != "apiVersion" {
				fields[key] = within(field)
			}
		}
		return fields, found
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = within(item)
		}
		return items, found
	}
	return value, false
}

// FoundIn returns a masker with only the strings that occur in some decoded JSON.
func (m Masker) FoundIn(value any) Masker {
	if len(m) == 0 {
		return nil
	}
	var found Masker
	MaskValue(value, func(text string) string {
		for _, secret := range m {
			if maskOne(text, secret) != text {
				found = append(found, secret)
			}
		}
		return text
	})
	return Join(found)
}

// MaskLike masks decoded JSON in the same places as an already masked version of it, wherever the two differ
// only in the masked parts. It reports whether anything was masked.
func MaskLike(value, template any) (like any, found bool) {
	within := func(part, other any) any {
		part, masked := MaskLike(part, other)
		found = found || masked
		return part
	}
	switch v := value.(type) {
	case map[string]any:
		fields, others := maps.Clone(v), as[map[string]any](template)
		for key, field := range v {
			fields[key] = within(field, others[key])
		}
		return fields, found
	case []any:
		items, others := slices.Clone(v), as[[]any](template)
		for i := range min(len(items), len(others)) {
			items[i] = within(items[i], others[i])
		}
		return items, found
	}
	if text := as[string](template); text == Masked || strings.Contains(text, Masked) && matchesMasked(as[string](value), text) {
		return text, true
	}
	return value, false
}

func matchesMasked(text, template string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(template), regexp.QuoteMeta(Masked), ".+")
	matches, _ := regexp.MatchString("(?s)^"+pattern+"$", text) // A text too large to be a pattern counts as changed.
	return matches
}

// as returns the zero value for a value of another type.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}
