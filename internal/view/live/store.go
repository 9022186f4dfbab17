package live

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A store holds the objects of one kind. Nobody changes an object once it is stored.
type store struct {
	byKey map[client.ObjectKey]client.Object
	// items is what itemsOf last returned, or nil after a change.
	items any
}

func (s *store) replace(objects []client.Object) {
	s.byKey, s.items = make(map[client.ObjectKey]client.Object, len(objects)), nil
	for _, object := range objects {
		s.byKey[client.ObjectKeyFromObject(object)] = object
	}
}

// put reports whether the object differs from the stored one.
func (s *store) put(object client.Object) bool {
	key := client.ObjectKeyFromObject(object)
	if reflect.DeepEqual(s.byKey[key], object) {
		return false
	}
	s.byKey[key], s.items = object, nil
	return true
}

// remove reports whether the object was stored.
func (s *store) remove(object client.Object) bool {
	key := client.ObjectKeyFromObject(object)
	_, had := s.byKey[key]
	delete(s.byKey, key)
	s.items = nil
	return had
}

// itemsOf returns the objects of a store whose kind is T. They are sorted, so that the same objects give the same page.
func itemsOf[T any](s *store) []T {
	if s.items == nil {
		items := make([]T, 0, len(s.byKey))
		for _, key := range slices.SortedFunc(maps.Keys(s.byKey), compareKeys) {
			items = append(items, *any(s.byKey[key]).(*T))
		}
		s.items = items
	}
	return s.items.([]T)
}

func compareKeys(a, b client.ObjectKey) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
