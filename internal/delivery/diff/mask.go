package diff

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Masked stands for a value of a Secret.
const Masked = masking.Masked

// IsSecret reports whether an object is a Kubernetes Secret.
func IsSecret(object map[string]any) bool { return object["kind"] == "Secret" }

func holdsSecrets(key string) bool { return key == "data" || key == "stringData" }

// secretsKey is where the properties of a delegated component list the Secrets to make, as those of the storage trait do.
const secretsKey = "secret"

// inSecretList reports whether a path leads to a list under secretsKey, or to one of its items.
func (p Path) inSecretList() bool {
	if n := len(p); n > 0 && p[n-1].List != nil {
		p = p[:n-1]
	}
	return len(p) > 0 && p[len(p)-1].Key == secretsKey
}

// Mask returns a copy of the value found at the path, without the values of
// any Secret that it is part of or holds.
func (p Path) Mask(value any) any {
	return mask(value, slices.ContainsFunc(p, func(s Step) bool { return s.secret }), p.inSecretList())
}

// mask keeps the keys of a Secret, which say what changed without telling how.
func mask(value any, secret, inSecretList bool) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		masked := make(map[string]any, len(v))
		for key, field := range v {
			masked[key] = mask(field, secret || (inSecretList || IsSecret(v)) && holdsSecrets(key), key == secretsKey)
		}
		return masked
	case []any:
		masked := make([]any, len(v))
		for i, item := range v {
			masked[i] = mask(item, secret, inSecretList)
		}
		return masked
	}
	if secret {
		return Masked
	}
	return value
}

// maskProperties returns the value at a path of a delegated component, without what may end up in a Secret.
func (o Object) maskProperties(at Path, value any) any {
	switch {
	case len(o.secretProperties) == 0:
		return value
	case slices.ContainsFunc(at, func(s Step) bool { return s.List == nil && o.secretProperties.Has(s.Key) }):
		return mask(value, true, false)
	}
	return o.secretProperties.Mask(value)
}
