package diff

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/conceal"
)

// Masked stands for a value of a Secret.
const Masked = conceal.Masked

// IsSecret reports whether an object is a Kubernetes Secret.
func IsSecret(object map[string]any) bool { return object["kind"] == "Secret" }

func holdsSecrets(key string) bool { return key == "data" || key == "stringData" }

// Mask returns a copy of the value found at the path, without the values of
// any Secret that it is part of or holds.
func (p Path) Mask(value any) any {
	return mask(value, slices.ContainsFunc(p, func(s Step) bool { return s.secret }))
}

// mask keeps the keys of a Secret, which say what changed without telling how.
func mask(value any, secret bool) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		masked := make(map[string]any, len(v))
		for key, field := range v {
			masked[key] = mask(field, secret || IsSecret(v) && holdsSecrets(key))
		}
		return masked
	case []any:
		masked := make([]any, len(v))
		for i, item := range v {
			masked[i] = mask(item, secret)
		}
		return masked
	}
	if secret {
		return Masked
	}
	return value
}
