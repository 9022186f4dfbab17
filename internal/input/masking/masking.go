package masking

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Masked is the text that replaces the value of a Secret.
const Masked = "(masked)"

// Secrets masks, in a message, the values of any Secrets among the objects. It finds them plain, escaped and in base64.
func Secrets(message string, objects ...map[string]any) string {
	return MaskerOf(objects...).Mask(message)
}

// A Masker is a list of strings that must not be shown. The longest is first, because one may contain another.
type Masker []string

// MaskerOf returns a masker for the values of any Secrets among the objects, in all their encodings.
func MaskerOf(objects ...map[string]any) Masker {
	var forms Masker
	for _, object := range objects {
		if object["kind"] == "Secret" {
			for _, value := range slices.Concat(textsIn(object["data"]), textsIn(object["stringData"])) {
				forms = append(forms, encodings(value)...)
			}
		}
	}
	return Join(forms)
}

// Join combines several maskers into one.
func Join(maskers ...Masker) Masker {
	joined := slices.Concat(maskers...)
	slices.SortFunc(joined, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(joined)
}

// Mask replaces each of the masker's strings in a message.
func (m Masker) Mask(message string) string {
	for _, text := range m {
		message = maskOne(message, text)
	}
	return message
}

// textsIn returns the strings in a value of any shape, because an invalid shape is exactly what errors quote.
func textsIn(value any) (texts []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case map[string]any:
		for _, field := range v {
			texts = append(texts, textsIn(field)...)
		}
	case []any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	}
	return texts
}

func encodings(value string) []string {
	if strings.TrimSpace(value) == "" {
		return nil
	}
	forms := append(escapedForms(value), base64.StdEncoding.EncodeToString([]byte(value)))
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && (len(decoded) >= anywhereLength || utf8.Valid(decoded)) {
		forms = append(forms, escapedForms(string(decoded))...)
		// A value from a file or from echo ends with a line break, which programs drop.
		if trimmed := strings.TrimSpace(string(decoded)); trimmed != "" {
			forms = append(forms, escapedForms(trimmed)...)
		}
	}
	return forms
}

// escapedForms returns a value as it is, and as JSON and Go write it between quotes.
func escapedForms(value string) []string {
	asJSON, _ := json.Marshal(value) // Strings always encode.
	asGo := strconv.Quote(value)
	return []string{value, string(asJSON[1 : len(asJSON)-1]), asGo[1 : len(asGo)-1]}
}
