package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
)

// A record is an item as an inventory has it. The record of a delegated component has no entry.
type record struct {
	Item
	entry v1alpha1.InventoryObject
	rules delivery.Rules
}

// recordsOf decodes the components of one cluster. Without their key, Secrets have digests in place of values.
func recordsOf(components []v1alpha1.InventoryComponent, key []byte) ([]record, error) {
	var records []record
	for _, component := range components {
		content, err := delivery.Decode(component, key)
		if err != nil {
			return nil, err
		}
		if d := content.Delegation; d != nil {
			item, err := componentItem(d.Component, d.Namespace, content.SecretProperties)
			if err != nil {
				return nil, err
			}
			item.origin = recordedOrigin(component, v1alpha1.InventoryObject{})
			records = append(records, record{Item: item})
		}
		for _, entry := range component.Objects {
			r := record{entry: entry}
			if object := content.Find(entry); object != nil {
				r.Item, r.rules = objectItem(object.Manifest, entry.OnHub), object.Rules
			} else {
				r.Item = objectItem(r.nameOnly(), entry.OnHub) // Only the name is recorded for an object that KubeVela applied.
			}
			r.origin = recordedOrigin(component, entry)
			records = append(records, r)
		}
	}
	return distinct(records), nil
}

func (r *record) nameOnly() map[string]any {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(r.entry.GroupVersionKind())
	object.SetNamespace(r.entry.Namespace)
	object.SetName(r.entry.Name)
	return object.Object
}

// content returns nil for a nil record.
func (r *record) content() map[string]any {
	if r == nil {
		return nil
	}
	return r.Content
}
