package masking

import (
	"fmt"
	"slices"
)

// Keys are the names of properties, at any depth, whose values are stored in a Secret.
type Keys []string

// Has reports whether the list contains a key.
func (k Keys) Has(key string) bool { return slices.Contains(k, key) }

// Mask returns a copy of decoded JSON in which the values under the keys are masked. Map keys are not masked.
func (k Keys) Mask(value any) any {
	return k.replace(value, false, func(any) any { return Masked })
}

// Masker returns a masker of the values under the keys.
func (k Keys) Masker(value any) Masker {
	var values []any
	k.replace(value, false, func(secret any) any {
		values = append(values, fmt.Sprint(secret))
		return nil
	})
	return MaskerOf(map[string]any{"kind": "Secret", "data": values})
}

func (k Keys) replace(value any, secret bool, with func(any) any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = k.replace(field, secret || k.Has(key), with)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = k.replace(item, secret, with)
		}
		return items
	}
	if secret {
		return with(value)
	}
	return value
}
