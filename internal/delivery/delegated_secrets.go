package delivery

import (
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// What KubeVela says of a delegated component may quote its Secrets, and goes into the rollout's status and Events.

// secrets has the values that the component's properties give to Secrets.
func (d *Delegation) secrets(properties masking.Keys) masking.Masker {
	if d == nil {
		return nil
	}
	spec := canonical(d.Component)
	return masking.Join(properties.Masker(spec), masking.MaskerOf(secretsWithin(spec)...))
}

// secretsWithin finds the Secrets that are written out in decoded JSON, as in the properties of k8s-objects.
func secretsWithin(value any) (secrets []map[string]any) {
	switch v := value.(type) {
	case map[string]any:
		if v["kind"] == "Secret" {
			return []map[string]any{v}
		}
		for _, field := range v {
			secrets = append(secrets, secretsWithin(field)...)
		}
	case []any:
		for _, item := range v {
			secrets = append(secrets, secretsWithin(item)...)
		}
	}
	return secrets
}

// secrets has the values of the Secrets that KubeVela has applied, which may come from a provider or an input.
func (d *delegation) secrets() masking.Masker {
	if d == nil {
		return nil
	}
	var objects []map[string]any
	for _, live := range d.objects {
		objects = append(objects, live.Object)
	}
	return masking.MaskerOf(objects...)
}
