package override

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// with returns a copy of an object with a value set at a path. The copy shares all unchanged data with the object.
func with(object map[string]any, value any, path ...string) (map[string]any, error) {
	if len(path) > 1 {
		child, isMap := object[path[0]].(map[string]any)
		if !isMap && object[path[0]] != nil {
			return nil, fmt.Errorf("%s is not a map, so %s cannot be set in it", path[0], path[1])
		}
		var err error
		if value, err = with(child, value, path[1:]...); err != nil {
			return nil, err
		}
	}
	copied := make(map[string]any, len(object)+1)
	maps.Copy(copied, object)
	copied[path[0]] = value
	return copied, nil
}

// without returns a copy of an object with the value at a path removed. The copy
// shares all unchanged data with the object.
func without(object map[string]any, path ...string) map[string]any {
	copied := maps.Clone(object)
	if len(path) == 1 {
		delete(copied, path[0])
	} else if child, isMap := object[path[0]].(map[string]any); isMap {
		copied[path[0]] = without(child, path[1:]...)
	}
	return copied
}

// mapsAt returns the maps in the list at path. They are not copies.
func mapsAt(object map[string]any, path ...string) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := field.([]any)
	var found []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}
