package input

import "slices"

// DropNulls removes the null fields of a decoded document, which an API server takes to be absent.
// It leaves those within the fields of some names.
func DropNulls(value any, except ...string) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			DropNulls(item, except...)
		}
	case map[string]any:
		for key, field := range v {
			if field == nil {
				delete(v, key)
			} else if !slices.Contains(except, key) {
				DropNulls(field, except...)
			}
		}
	}
}
