package override

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A repair is what one reference needs, now that overrides have renamed or moved objects.
type repair struct {
	reference
	target  *Object
	updates []update
	// stranded, if set, says why no update can help. Cause is then the write to blame.
	stranded string
	cause    Write
}

// An update sets one field of a reference.
type update struct {
	pointer, value string
	cause          Write
}

// followReferences makes the references among a step's objects follow their renames and moves.
// Each is looked up by its rendered name and updated once, so swaps and chains of names come out right.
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
			if r.stranded != "" {
				problems = append(problems, *object.problemAt(r.cause, "%s refers to %s, %s", r.pointer, Describe(r.target.Rendered), r.stranded))
			} else if err := object.repair(r); err != nil {
				problems = append(problems, *object.problemAt(r.cause, "%s cannot follow %s: %v", r.pointer, Describe(r.target.Rendered), err))
			}
		}
	}
	return problems
}

// CheckAcrossSteps refuses a rename or a move in one step that breaks a reference in another. Both
// lists are of one cluster. Steps roll out one after the other, so such a reference could not change with its target.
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
			cause, _ := namespace.lastChange(itsName)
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

// repairsFor returns what some references of an object need, except those that an override means to stay.
func (t targets) repairsFor(object *Object, references []reference) ([]repair, *input.Problem) {
	var repairs []repair
	for _, r := range references {
		if needed := t.repairFor(object, r); needed.stranded != "" || len(needed.updates) > 0 {
			if needed.stranded == "" {
				needed.cause, needed.stranded = needed.updates[0].cause, t.sharedName(object, needed, references)
			}
			// Two of a rule's resources may need the same.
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
		// What an override has written may mean an object that ends with that name, or one that the new namespace has.
		return authors[r.pointer] == byPointer || authors[r.pointer] == byOverride && (r.stranded != "" || t.isTaken(object, r))
	}), nil
}

// sharedName says why one of a role's resourceNames cannot follow, if it also names an object that ends with another name.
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

// isTaken reports whether a reference, left as it is, finds some object after overrides.
func (t targets) isTaken(object *Object, r repair) bool {
	kind, home := kindOf(r.target.Rendered.Object).GroupKind(), cmp.Or(r.namespace, object.Final.GetNamespace())
	return t.has(identity{kind, home, r.name}, object.ForHub) || t.has(identity{kind, "", r.name}, object.ForHub)
}

func (t targets) repairFor(object *Object, r reference) repair {
	fix := repair{reference: r, target: t.find(object, r)}
	if fix.target == nil {
		// What is not the Application's, such as the default ServiceAccount, is still in its Namespace.
		if fix.target = t.renamedNamespace(r.namespace, object.ForHub); fix.target != nil {
			cause, _ := fix.target.lastChange(itsName)
			fix.point(fix.target.Final.GetName(), r.name, cause, cause)
		}
		return fix
	}
	if !fix.target.changedIdentity() && !object.changedIdentity() {
		return fix
	}
	is := identityOf(fix.target.Final.Object)
	renaming, _ := fix.target.lastChange(itsName)
	moving, moved := fix.target.lastChange(itsNamespace)
	if !moved {
		moving, _ = object.lastChange(itsNamespace)
	}
	home, replaced := cmp.Or(r.namespace, object.Final.GetNamespace()), t.isTaken(object, fix)

	if cause, changed := fix.target.lastChange(itsKind); changed && !fix.changeKind(cause) {
		if !replaced {
			fix.cause, fix.stranded = cause, fmt.Sprintf("which is now a %s; set the reference in an override", is.kind.Kind)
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
		fix.cause, fix.stranded = moving, fmt.Sprintf("and works only within one namespace, but the %s ends in %s and the %s in %s; "+
			"move both, or set the reference in an override", object.Final.GetKind(), home, is.kind.Kind, is.namespace)
		return fix
	}
	fix.point(namespace, is.name, moving, renaming)
	return fix
}

// point adds the updates that give the reference a namespace and a name.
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

// changeKind adds the updates that give the reference its target's new kind, if it states a kind.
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
		// A field beside the name may be new.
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

// follow records a change that another write has caused. Those with one cause in a row are one write.
func (object *Object) follow(result map[string]any, cause Write) {
	if n := len(object.Writes) - 1; n >= 0 && object.Writes[n].Follows && object.Writes[n].Path == cause.Path {
		object.Writes = object.Writes[:n]
	}
	cause.Result, cause.Follows = result, true
	object.Final, object.Writes = &unstructured.Unstructured{Object: result}, append(object.Writes, cause)
}
