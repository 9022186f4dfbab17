package override

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A place is a namespace on the cluster or on the hub.
type place struct {
	name   string
	forHub bool
}

// statedNamespace returns the index of the last edit that sets the object's
// namespace, or -1. It is an index into Writes too.
func (object *Object) statedNamespace() int {
	for i, e := range slices.Backward(object.edits) {
		if e.namespace != "" {
			return i
		}
	}
	return -1
}

// namespaceIn returns the namespace of a complete or partial object.
func namespaceIn(object map[string]any) string {
	return (&unstructured.Unstructured{Object: object}).GetNamespace()
}

// namespaceInOperation returns the namespace that a JSON Patch operation sets, or "".
func namespaceInOperation(operation map[string]any) (namespace string) {
	if op := operation["op"]; op != "add" && op != "replace" {
		return ""
	}
	fields, _ := operation["value"].(map[string]any)
	switch operation["path"] {
	case "":
		namespace = namespaceIn(fields)
	case "/metadata":
		namespace, _ = fields["namespace"].(string)
	case "/metadata/namespace":
		namespace, _ = operation["value"].(string)
	}
	return namespace
}

// moveNamespaces renames each Namespace that an override has moved together with all of its objects, so that its
// labels still apply to those objects.
func moveNamespaces(objects []*Object) {
	var moved []*Object
	declared := map[place]bool{}
	for _, o := range objects {
		if o.Final.GetKind() == namespaceKind.Kind && kindOf(o.Final.Object).Group == "" {
			declared[place{o.Final.GetName(), o.ForHub}] = true
			if o.statedNamespace() >= 0 && !o.changedIdentity() {
				moved = append(moved, o)
			}
		}
	}
	if len(moved) == 0 {
		return
	}
	destinations := map[place][]string{}
	for _, o := range objects {
		from, to := place{o.Rendered.GetNamespace(), o.ForHub}, o.Final.GetNamespace()
		if to != "" && !slices.Contains(destinations[from], to) {
			destinations[from] = append(destinations[from], to)
		}
	}
	for _, o := range moved {
		i := o.statedNamespace()
		to := o.edits[i].namespace
		if slices.Equal(destinations[place{o.Final.GetName(), o.ForHub}], []string{to}) && !declared[place{to, o.ForHub}] {
			o.followMetadata("name", to, o.Writes[i])
		}
	}
}

// leftInRenamedNamespace returns the Namespace that an object was in, if that has been renamed. It returns nil if an
// override sets the object's namespace.
func (t targets) leftInRenamedNamespace(object *Object) *Object {
	if namespace := object.Final.GetNamespace(); namespace == object.Rendered.GetNamespace() && object.statedNamespace() < 0 {
		if renamed := t.renamedNamespace(namespace, object.ForHub); renamed != nil && !object.ClusterScoped() {
			return renamed
		}
	}
	return nil
}

// followNamespaces moves the objects of each renamed Namespace.
func (t targets) followNamespaces(objects []*Object) {
	for _, o := range objects {
		if namespace := t.leftInRenamedNamespace(o); namespace != nil {
			cause, _ := namespace.lastChange(namePart)
			o.followMetadata("namespace", namespace.Final.GetName(), cause)
		}
	}
}

// followMetadata sets a field of the object's metadata because of another write. The object must have metadata.
func (object *Object) followMetadata(field, value string, cause Write) {
	result, _ := with(object.Final.Object, value, "metadata", field)
	object.follow(result, cause)
}
