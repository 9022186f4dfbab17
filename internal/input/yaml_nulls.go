package input

import "slices"

// DropNulls removes the null fields of a decoded document, because an API server treats them as absent. It
// does not descend into fields whose names are in except.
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
