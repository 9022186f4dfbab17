package input

import "k8s.io/apimachinery/pkg/util/validation/field"

// A FieldPath is a path into decoded JSON. Each element is a key (a string) or an index (an int).
type FieldPath []any

// From returns the path appended to a parent path, which may be nil.
func (p FieldPath) From(path *field.Path) *field.Path {
	for _, step := range p {
		if key, isKey := step.(string); isKey {
			path = path.Child(key)
		} else {
			path = path.Index(step.(int))
		}
	}
	return path
}

func (p FieldPath) String() string { return p.From(nil).String() }

// Keys returns the keys of the path, without the indexes.
func (p FieldPath) Keys() []string {
	var keys []string
	for _, step := range p {
		if key, isKey := step.(string); isKey {
			keys = append(keys, key)
		}
	}
	return keys
}

// In returns the value at the path, and whether it exists.
func (p FieldPath) In(value any) (any, bool) {
	for _, step := range p {
		found := false
		switch step := step.(type) {
		case string:
			fields, _ := value.(map[string]any)
			value, found = fields[step]
		case int:
			if list, _ := value.([]any); step < len(list) {
				value, found = list[step], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}
