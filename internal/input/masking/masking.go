// Package conceal takes the values of Secrets out of messages. Libraries and API
// servers quote what they refuse, and more people read Events than Secrets.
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

// Masked stands for a value of a Secret.
const Masked = "(masked)"

// Secrets returns a message without the values of those objects that are Secrets,
// whether plain, escaped or in base64.
func Secrets(message string, objects ...map[string]any) string {
	return MaskerOf(objects...).Mask(message)
}

// A Masker has texts that must not be shown, the longest first, since one may hold another.
type Masker []string

// MaskerOf returns a masker of the values of those objects that are Secrets, in all their spellings.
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

// Join returns a masker of all that some others mask.
func Join(maskers ...Masker) Masker {
	joined := slices.Concat(maskers...)
	slices.SortFunc(joined, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(joined)
}

// Mask returns a message without the masker's texts.
func (m Masker) Mask(message string) string {
	for _, text := range m {
		message = maskOne(message, text)
	}
	return message
}

// textsIn looks into any shape, since a wrong one is just what gets quoted.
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
