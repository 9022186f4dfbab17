package diff

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Masked replaces a value of a Secret.
const Masked = masking.Masked

// IsSecret reports whether an object is a Kubernetes Secret.
func IsSecret(object map[string]any) bool { return object["kind"] == "Secret" }

func holdsSecrets(key string) bool { return key == "data" || key == "stringData" }

// secretsKey is the property in which a delegated component lists the Secrets to create, as the storage trait does.
const secretsKey = "secret"

// inSecretList reports whether a path leads to a list under secretsKey, or to one of its items.
func (p Path) inSecretList() bool {
	if n := len(p); n > 0 && p[n-1].List != nil {
		p = p[:n-1]
	}
	return len(p) > 0 && p[len(p)-1].Key == secretsKey
}

// Mask returns a copy of the value at the path, with the values of any Secret masked.
// The value may be inside a Secret, or contain one.
func (p Path) Mask(value any) any {
	return mask(value, slices.ContainsFunc(p, func(s Step) bool { return s.secret }), p.inSecretList())
}

// mask masks the values of Secrets. It keeps their keys, which show what changed without revealing the values.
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

// maskProperties masks the properties that may end up in a Secret, in the value at a path of a delegated component.
func (o Object) maskProperties(at Path, value any) any {
	switch {
	case len(o.secretProperties) == 0:
		return value
	case slices.ContainsFunc(at, func(s Step) bool { return s.List == nil && o.secretProperties.Has(s.Key) }):
		return mask(value, true, false)
	}
	return o.secretProperties.Mask(value)
}

// Mask masks the secret values that a chart has put in objects that are not Secrets.
func (r Report) Mask(mask func(string) string) {
	for _, g := range r.Groups {
		for i, o := range g.Objects {
			g.Objects[i].Manifest, _ = masking.MaskValue(o.Manifest, mask)
			for j := range o.Fields {
				o.Fields[j].mask(mask)
			}
		}
	}
}

func (f *Field) mask(mask func(string) string) {
	was, inOld := masking.MaskValue(f.Old, mask)
	is, inNew := masking.MaskValue(f.New, mask)
	if f.Action == Changed && (inOld || inNew) {
		// The other side may have an earlier value of the Secret, which the masker does not know.
		was, is = Masked, Masked
	}
	f.Old, f.New = was, is
}
