package override

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An identity identifies an object within its cluster.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(object map[string]any) identity {
	u := unstructured.Unstructured{Object: object}
	return identity{u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName()}
}

// changedIdentity reports whether overrides have changed the object's name, namespace or kind.
func (object *Object) changedIdentity() bool {
	return len(object.Writes) > 0 && identityOf(object.Rendered.Object) != identityOf(object.Final.Object)
}

// lastChange returns the last write that changed one part of the object's identity. It returns false if that part is
// the same as when it was rendered.
func (object *Object) lastChange(part func(identity) any) (Write, bool) {
	final := part(identityOf(object.Final.Object))
	if part(identityOf(object.Rendered.Object)) == final {
		return Write{}, false
	}
	i := len(object.Writes) - 1
	for i > 0 && part(identityOf(object.Writes[i-1].Result)) == final {
		i--
	}
	return object.Writes[i], true
}

func kindPart(id identity) any      { return id.kind }
func namespacePart(id identity) any { return id.namespace }
func namePart(id identity) any      { return id.name }

// targets indexes the objects that references may point at, by their names before and after overrides.
type targets struct {
	rendered, final map[targetKey][]*Object
	// defaultAccounts holds synthetic default ServiceAccounts for pods that have moved.
	defaultAccounts map[place]*Object
}

// A targetKey has no API group or namespace, because a reference may leave them out.
type targetKey struct {
	kind, name string
	forHub     bool
}

func targetsOf(objects []*Object) targets {
	t := targets{rendered: map[targetKey][]*Object{}, final: map[targetKey][]*Object{}}
	for _, o := range objects {
		was, is := targetKey{o.Rendered.GetKind(), o.Rendered.GetName(), o.ForHub}, targetKey{o.Final.GetKind(), o.Final.GetName(), o.ForHub}
		t.rendered[was], t.final[is] = append(t.rendered[was], o), append(t.final[is], o)
	}
	return t
}

// find returns the object that a reference pointed at before overrides, or nil.
func (t targets) find(from *Object, r reference) (found *Object) {
	namespace := cmp.Or(r.namespace, from.Rendered.GetNamespace())
	for _, o := range t.rendered[targetKey{r.kind.Kind, r.name, from.ForHub}] {
		was := identityOf(o.Rendered.Object)
		// The renderer gives a namespace to the cluster-scoped kinds that it does not know.
		inReach := was.namespace == namespace || was.namespace == "" || r.form == anyNamespace ||
			o.changedIdentity() && scopeOf(o.Rendered.Object, o.CRDs) == clusterScoped
		switch {
		case inReach && was.kind.Group == r.kind.Group:
			return o
		case inReach && r.anyGroup && found == nil:
			found = o
		}
	}
	if found == nil && r.form == subject && r.kind.Kind == serviceAccountKind.Kind && r.name == defaultAccount {
		return t.defaultAccounts[place{namespace, from.ForHub}]
	}
	return found
}

// renamedNamespace returns the Namespace that was rendered with a name and has been renamed, or nil.
func (t targets) renamedNamespace(name string, forHub bool) *Object {
	for _, o := range t.rendered[targetKey{namespaceKind.Kind, name, forHub}] {
		if is := identityOf(o.Final.Object); is.kind == namespaceKind && is.name != name {
			return o
		}
	}
	return nil
}

// has reports whether any object has an identity after overrides.
func (t targets) has(id identity, forHub bool) bool {
	return slices.ContainsFunc(t.final[targetKey{id.kind.Kind, id.name, forHub}], func(o *Object) bool { return identityOf(o.Final.Object) == id })
}
