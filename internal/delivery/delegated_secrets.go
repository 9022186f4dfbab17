package delivery

import (
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// KubeVela's messages about a delegated component go into the rollout's status and Events.
// They may quote the component's Secrets, so those values must be masked.

// secrets returns the values in the component's properties that end up in Secrets.
func (d *Delegation) secrets(properties masking.Keys) masking.Masker {
	if d == nil {
		return nil
	}
	spec := canonical(d.Component)
	return masking.Join(properties.Masker(spec), masking.MaskerOf(secretsWithin(spec)...))
}

// secretsWithin returns the Secret manifests inside decoded JSON, such as the properties of a k8s-objects component.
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

// secrets returns the values of the Secrets that KubeVela has applied. These may come
// from a provider or an input, and not from the properties.
func (d *delegatedApp) secrets() masking.Masker {
	if d == nil {
		return nil
	}
	var objects []map[string]any
	for _, live := range d.objects {
		objects = append(objects, live.Object)
	}
	return masking.MaskerOf(objects...)
}
