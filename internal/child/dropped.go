package child

import (
	"maps"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// A Store is a ConfigMap or a Secret. KubeVela keeps no record of what it has
// applied to those, and so by itself never removes a key from one.
type Store struct{ Kind, Namespace, Name string }

// Keys has the form of a ConfigMap or Secret, with only the keys of its maps.
type Keys struct {
	Metadata struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Data       map[string]string `json:"data,omitempty"`
	BinaryData map[string]string `json:"binaryData,omitempty"`
}

func (k *Keys) fields() [4]*map[string]string {
	return [...]*map[string]string{&k.Metadata.Labels, &k.Metadata.Annotations, &k.Data, &k.BinaryData}
}

// Add adds the keys of other, without their values.
func (k *Keys) Add(other Keys) {
	for i, from := range other.fields() {
		to := k.fields()[i]
		for key := range *from {
			if *to == nil {
				*to = map[string]string{}
			}
			(*to)[key] = ""
		}
	}
}

// DroppedKeys returns the keys that a child's stores have and are to lose.
func DroppedKeys(existing, desired *v1beta1.Application) map[Store]Keys {
	dropped := map[Store]Keys{}
	if existing == nil {
		return dropped
	}
	wanted := stores(desired)
	for store, had := range stores(existing) {
		keeps, stays := wanted[store]
		for i, keys := range had.fields() {
			maps.DeleteFunc(*keys, func(key, _ string) bool {
				_, kept := (*keeps.fields()[i])[key]
				return kept
			})
			if stays && len(*keys) > 0 {
				dropped[store] = had
			}
		}
	}
	return dropped
}

func stores(child *v1beta1.Application) map[Store]Keys {
	found := map[Store]Keys{}
	for _, part := range Parts(child) {
		objects, _, _ := part.Objects() // What cannot be read was not written by us.
		for _, fields := range objects {
			object := unstructured.Unstructured{Object: fields}
			if kind := object.GetKind(); object.GetAPIVersion() != "v1" || kind != "ConfigMap" && kind != "Secret" {
				continue
			}
			var written struct {
				Keys       `json:",inline"`
				StringData map[string]string `json:"stringData"`
			}
			if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written) == nil {
				var keys Keys
				keys.Add(written.Keys)
				keys.Add(Keys{Data: written.StringData})
				found[Store{object.GetKind(), object.GetNamespace(), object.GetName()}] = keys
			}
		}
	}
	return found
}
