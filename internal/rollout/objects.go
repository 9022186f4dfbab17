package rollout

import (
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// An ObjectIndex maps objects to values by their identity on a cluster: group, kind, namespace and name. An
// object without a namespace matches one with any namespace, because a plan sets a namespace even on a
// cluster-scoped custom resource.
type ObjectIndex[T any] map[objectKey][]indexed[T]

type objectKey struct {
	onHub             bool
	group, kind, name string
}

type indexed[T any] struct {
	namespace string
	value     T
}

func keyOf(ref v1alpha1.ObjectReference) objectKey {
	group, _, named := strings.Cut(ref.APIVersion, "/")
	if !named {
		group = ""
	}
	return objectKey{ref.OnHub, group, ref.Kind, ref.Name}
}

// Add adds an object, with a value.
func (x ObjectIndex[T]) Add(ref v1alpha1.ObjectReference, value T) {
	x[keyOf(ref)] = append(x[keyOf(ref)], indexed[T]{ref.Namespace, value})
}

// All returns the values that an object was added with, in order.
func (x ObjectIndex[T]) All(ref v1alpha1.ObjectReference) []T {
	var values []T
	for _, entry := range x[keyOf(ref)] {
		if entry.namespace == ref.Namespace || entry.namespace == "" || ref.Namespace == "" {
			values = append(values, entry.value)
		}
	}
	return values
}

// Get returns the last value that an object was added with.
func (x ObjectIndex[T]) Get(ref v1alpha1.ObjectReference) (value T, found bool) {
	if all := x.All(ref); len(all) > 0 {
		return all[len(all)-1], true
	}
	return value, false
}

// Has reports whether an object was added.
func (x ObjectIndex[T]) Has(ref v1alpha1.ObjectReference) bool { return len(x.All(ref)) > 0 }

// IndexObjects returns an index of all objects in the lists of components.
func IndexObjects(lists ...[]v1alpha1.InventoryComponent) ObjectIndex[v1alpha1.InventoryObject] {
	index := ObjectIndex[v1alpha1.InventoryObject]{}
	for _, components := range lists {
		for _, c := range components {
			for _, o := range c.Objects {
				index.Add(o.ObjectReference, o)
			}
		}
	}
	return index
}
