package override

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A repair holds the updates that one reference needs after overrides have renamed or moved objects.
type repair struct {
	reference
	target  *Object
	updates []update
	// impossible, if set, explains why the reference cannot be updated. cause is then the write to report.
	impossible string
	cause      Write
}

// An update sets one field of a reference.
type update struct {
	pointer, value string
	cause          Write
}

// followReferences updates the references among a step's objects after renames and moves. Each reference is looked up
// by its rendered name and updated once, so swapped names and chains of renames work.
func followReferences(objects []*Object) (problems input.Problems) {
	moveNamespaces(objects)
	if !slices.ContainsFunc(objects, (*Object).changedIdentity) {
		return nil
	}
	t := targetsOf(objects)
	t.defaultAccounts = movedDefaultAccounts(objects)
	t.followNamespaces(objects)
	for _, object := range objects {
		repairs, p := t.repairsFor(object, referencesIn(object.Final.Object))
		if p != nil {
			problems = append(problems, *p)
		}
		for _, r := range repairs {
			if r.impossible != "" {
				problems = append(problems, *object.problemAt(r.cause, "%s refers to %s, %s", r.pointer, Describe(r.target.Rendered), r.impossible))
			} else if err := object.repair(r); err != nil {
				problems = append(problems, *object.problemAt(r.cause, "%s cannot follow %s: %v", r.pointer, Describe(r.target.Rendered), err))
			}
		}
	}
	return problems
}

// CheckAcrossSteps refuses a rename or a move in one step that breaks a reference in another. Both lists hold objects
// of the same cluster. Steps roll out one after another, so the reference and its target could not change together.
func CheckAcrossSteps(earlier, later []*Object) input.Problems {
	if !slices.ContainsFunc(earlier, (*Object).changedIdentity) && !slices.ContainsFunc(later, (*Object).changedIdentity) {
		return nil
	}
	first, second := targetsOf(earlier), targetsOf(later)
	return append(checkReferrers(earlier, first, second), checkReferrers(later, second, first)...)
}

func checkReferrers(objects []*Object, own, others targets) (problems input.Problems) {
	const format = "%s refers to %s, which another step deploys, and a reference cannot follow a rename or a move across steps; " +
		"deploy both in one step, or set the reference in an override"
	for _, object := range objects {
		if namespace := others.leftInRenamedNamespace(object); namespace != nil {
			cause, _ := namespace.lastChange(namePart)
			problems = append(problems, *object.problemAt(cause, format, "/metadata/namespace", Describe(namespace.Rendered)))
		}
		repairs, p := others.repairsFor(object, slices.DeleteFunc(referencesIn(object.Final.Object), func(r reference) bool {
			return slices.Contains(object.followed, r.pointer) || own.find(object, r) != nil ||
				own.has(identity{r.kind, cmp.Or(r.namespace, object.Final.GetNamespace()), r.name}, object.ForHub)
		}))
		if p != nil {
			problems = append(problems, *p)
		}
		for _, r := range repairs {
			problems = append(problems, *object.problemAt(r.cause, format, r.pointer, Describe(r.target.Rendered)))
		}
	}
	return problems
}

// repairsFor returns the repairs that an object's references need. It skips
// references that an override has set on purpose.
func (t targets) repairsFor(object *Object, references []reference) ([]repair, *input.Problem) {
	var repairs []repair
	for _, r := range references {
		if needed := t.repairFor(object, r); needed.impossible != "" || len(needed.updates) > 0 {
			if needed.impossible == "" {
				needed.cause, needed.impossible = needed.updates[0].cause, t.sharedName(object, needed, references)
			}
			// A role's rule has one reference for each of its resources, and several may need the same repair.
			if !slices.ContainsFunc(repairs, func(other repair) bool { return other.pointer == r.pointer }) {
				repairs = append(repairs, needed)
			}
		}
	}
	if len(repairs) == 0 || len(object.edits) == 0 {
		return repairs, nil
	}
	authors, err := object.referenceAuthors()
	if err != nil {
		return nil, object.problemAt(repairs[0].cause, "cannot tell whether an override sets %s: %v", repairs[0].pointer, err)
	}
	return slices.DeleteFunc(repairs, func(r repair) bool {
		// A name that an override wrote may refer to an object by its final name, or to
		// one that exists in the new namespace.
		return authors[r.pointer] == byPointer || authors[r.pointer] == byOverride && (r.impossible != "" || t.stillResolves(object, r))
	}), nil
}

// sharedName explains why an entry of a role's resourceNames cannot be updated: it also refers to a second object,
// whose final name differs. It returns "" if there is no such conflict.
func (t targets) sharedName(role *Object, r repair, references []reference) string {
	if kind := kindOf(role.Final.Object).GroupKind(); kind != roleKind && kind != clusterRoleKind {
		return ""
	}
	for _, other := range references {
		if other.pointer != r.pointer {
			continue
		}
		for _, o := range t.rendered[targetKey{other.kind.Kind, other.name, role.ForHub}] {
			if (other.form == anyNamespace || o == t.find(role, other)) && o.Final.GetName() != r.target.Final.GetName() {
				return fmt.Sprintf("and also to %s, and their names now differ; set the rule's resourceNames in an override", Describe(o.Rendered))
			}
		}
	}
	return ""
}

// stillResolves reports whether a reference, if left unchanged, points at some object after overrides.
func (t targets) stillResolves(object *Object, r repair) bool {
	kind, home := kindOf(r.target.Rendered.Object).GroupKind(), cmp.Or(r.namespace, object.Final.GetNamespace())
	return t.has(identity{kind, home, r.name}, object.ForHub) || t.has(identity{kind, "", r.name}, object.ForHub)
}

func (t targets) repairFor(object *Object, r reference) repair {
	fix := repair{reference: r, target: t.find(object, r)}
	if fix.target == nil {
		// The target may be outside the Application, like the default ServiceAccount,
		// and still be in a renamed Namespace.
		if fix.target = t.renamedNamespace(r.namespace, object.ForHub); fix.target != nil {
			cause, _ := fix.target.lastChange(namePart)
			fix.point(fix.target.Final.GetName(), r.name, cause, cause)
		}
		return fix
	}
	if !fix.target.changedIdentity() && !object.changedIdentity() {
		return fix
	}
	is := identityOf(fix.target.Final.Object)
	renaming, _ := fix.target.lastChange(namePart)
	moving, moved := fix.target.lastChange(namespacePart)
	if !moved {
		moving, _ = object.lastChange(namespacePart)
	}
	home, replaced := cmp.Or(r.namespace, object.Final.GetNamespace()), t.stillResolves(object, fix)

	if cause, changed := fix.target.lastChange(kindPart); changed && !fix.changeKind(cause) {
		if !replaced {
			fix.cause, fix.impossible = cause, fmt.Sprintf("which is now a %s; set the reference in an override", is.kind.Kind)
		}
		return fix
	}
	namespace := r.namespace
	switch {
	case moving.Path == nil || is.namespace == home || is.namespace == "" || home == "" || r.form == anyNamespace:
	case r.namespace != "" || r.form == subject:
		namespace = is.namespace
	case replaced:
		return repair{}
	case scopeOf(fix.target.Final.Object, fix.target.CRDs) == namespaced && !object.ClusterScoped():
		fix.cause, fix.impossible = moving, fmt.Sprintf("and works only within one namespace, but the %s ends in %s and the %s in %s; "+
			"move both, or set the reference in an override", object.Final.GetKind(), home, is.kind.Kind, is.namespace)
		return fix
	}
	fix.point(namespace, is.name, moving, renaming)
	return fix
}

// point adds the updates that set the reference's namespace and name.
func (r *repair) point(namespace, name string, moving, renaming Write) {
	text := func(name string) string {
		if r.form == qualified && namespace != "" {
			return namespace + "/" + name
		}
		return name
	}
	switch {
	case namespace == r.namespace:
	case r.form == qualified:
		r.updates = append(r.updates, update{r.pointer, text(r.name), moving})
	default:
		r.updates = append(r.updates, update{r.sibling("namespace"), namespace, moving})
	}
	if name != r.name {
		r.updates = append(r.updates, update{r.pointer, text(name), renaming})
	}
}

// changeKind adds the updates that set the reference's kind to its target's new kind. It returns false if the
// reference has no kind field.
func (r *repair) changeKind(cause Write) bool {
	if r.siblings["kind"] == nil {
		return false
	}
	kind := r.target.Final.GroupVersionKind()
	for _, f := range [][2]string{{"kind", kind.Kind}, {"apiVersion", kind.GroupVersion().String()}, {"apiGroup", kind.Group}, {"group", kind.Group}} {
		if old, stated := r.siblings[f[0]]; stated && old != f[1] {
			r.updates = append(r.updates, update{r.sibling(f[0]), f[1], cause})
		}
	}
	return true
}

func (object *Object) repair(r repair) error {
	for _, u := range r.updates {
		doc := document{object.Final.Object}
		// The name always exists, but a field next to it may have to be added.
		slot, err := doc.find(u.pointer, u.pointer != r.pointer)
		if err != nil {
			return err
		}
		slot.set(u.value)
		result, _ := doc.root.(map[string]any)
		object.follow(result, u.cause)
	}
	object.followed = append(object.followed, r.pointer)
	return nil
}

// follow records a change that another write made necessary. Consecutive changes
// with the same cause become one write.
func (object *Object) follow(result map[string]any, cause Write) {
	if n := len(object.Writes) - 1; n >= 0 && object.Writes[n].Follows && object.Writes[n].Path == cause.Path {
		object.Writes = object.Writes[:n]
	}
	cause.Result, cause.Follows = result, true
	object.Final, object.Writes = &unstructured.Unstructured{Object: result}, append(object.Writes, cause)
}
