package override

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// An Object is a rendered object, before and after overrides.
type Object struct {
	Component string
	// Rendered is the object before overrides. Identifiers are matched against it, and it is never changed.
	Rendered *unstructured.Unstructured
	// Final is the object after overrides. It shares all unchanged data with Rendered, and is the same pointer until
	// an override applies. Copy it before changing it.
	Final *unstructured.Unstructured
	// Writes lists the changes that were made, in order.
	Writes []Write
	// CRDs holds the CRDs of the cluster that the object is applied to. It may be nil.
	CRDs *schemas.Catalog
	// ForHub is set if the object is applied to the hub. It then cannot refer to the cluster's objects.
	ForHub bool

	// edits[i] produced Writes[i]. Any further Writes come from updated references.
	edits []edit
	// followed lists the JSON pointers of the references that were updated after a rename or a move.
	followed []string
	// namespaceDropped records that the object is cluster-scoped, because CRDs may no
	// longer have its kind after overrides are done.
	namespaceDropped bool
}

// A Write is one change to an object: a replacement, a merge, one JSON Patch
// operation or a metadata override.
type Write struct {
	Policy, Set string
	// Path is where the change is written in the Application.
	Path *field.Path
	// Result is the object after the change.
	Result map[string]any
	// Follows is set if the change only updates the object after the override at Path renamed or moved something.
	// That override does not mention the changed fields.
	Follows bool
}

// An edit is the function that produces a Write. It changes neither its argument nor the policy.
type edit struct {
	path  *field.Path
	apply func(map[string]any) (map[string]any, error)
	// namespace is the namespace that the edit sets, if any.
	namespace string
	merges    bool
	// setsText is set for a JSON Patch operation whose value is a string.
	setsText bool
}

// An Opaque component is one whose objects cannot be known in advance. Reason says why.
type Opaque struct {
	Component, Reason string
	// Unread is set if the objects are unknown only in this preview, so that an override for them may be correct.
	Unread bool
}

// Apply applies the overrides to a cluster's objects. The objects must include those of excluded components: they are
// not changed, but an identifier that matches them counts as matched.
func (o Overrides) Apply(objects []*Object, opaque []Opaque) input.Problems {
	var problems input.Problems
	broken, indexed := map[*Object]bool{}, &index{all: objects}
	for _, r := range o.rules {
		for _, p := range o.applyRule(r, indexed, opaque, broken) {
			p.Policy, p.Set = r.policy, r.set
			problems = append(problems, p)
		}
	}
	for _, object := range objects {
		if p := object.checkNewContainers(); p != nil && !broken[object] {
			problems = append(problems, *p)
		}
	}
	if len(problems) == 0 && len(o.rules) > 0 {
		problems = followReferences(slices.DeleteFunc(slices.Clone(objects), func(object *Object) bool { return o.Excludes(object.Component) }))
	}
	for i := range problems {
		problems[i].Clusters = []string{o.cluster.Name}
	}
	for _, object := range objects {
		object.completeNamedRevision()
	}
	return problems
}

// applyRule applies one rule. It skips broken objects, where an earlier rule failed, because further problems there
// would only result from the first.
func (o Overrides) applyRule(r rule, objects *index, opaque []Opaque, broken map[*Object]bool) input.Problems {
	s := substitution{cluster: o.cluster}
	resolved := s.manifestOverride(*r.ManifestOverride, r.path)
	id, at := resolved.ResourceIdentifier, r.path.Child("resourceIdentifier")
	if i := slices.IndexFunc(opaque, func(c Opaque) bool { return c.Component == id.Component && !c.Unread }); i >= 0 {
		return input.Problems{input.ProblemAt(at, "%s", opaque[i].refusal())}
	}
	problems, matched := s.problems, false
	for _, object := range objects.candidates(id) {
		if !id.matches(object) {
			continue
		}
		matched = true
		if len(s.problems) > 0 {
			broken[object] = true
		}
		if broken[object] || o.Excludes(object.Component) {
			continue
		}
		if p := object.change(r, resolved.Override); p != nil {
			broken[object], problems = true, append(problems, *p)
		}
	}
	unsure := slices.ContainsFunc(opaque, func(c Opaque) bool { return c.Unread && (id.Component == "" || id.Component == c.Component) })
	if !matched && !unsure && !r.Optional && len(problems) == 0 {
		return input.Problems{input.ProblemAt(at, "%s", noMatch(r.ResourceIdentifier, objects.all, opaque))}
	}
	return problems
}

func (c Opaque) refusal() string {
	return fmt.Sprintf("component %q cannot be overridden, because %s; change its properties with componentOverrides instead", c.Component, c.Reason)
}

func (c Changes) edits(at *field.Path, crds *schemas.Catalog) (edits []edit) {
	if manifest := c.ReplaceManifest; manifest != nil {
		edits = append(edits, edit{path: at.Child("replaceManifest"), namespace: namespaceIn(manifest), apply: func(in map[string]any) (map[string]any, error) {
			if err := refuseDirectives(manifest, nil); err != nil {
				return nil, err
			}
			return replace(in, manifest)
		}})
	}
	if patch := c.MergePatch; patch != nil {
		edits = append(edits, edit{path: at.Child("mergePatch"), namespace: namespaceIn(patch), merges: true, apply: func(in map[string]any) (map[string]any, error) {
			return merge(in, patch, crds)
		}})
	}
	for i, operation := range c.SpecOverride {
		_, isText := operation["value"].(string)
		edits = append(edits, edit{path: at.Child("specOverride").Index(i), namespace: namespaceInOperation(operation), setsText: isText, apply: func(in map[string]any) (map[string]any, error) {
			if err := refuseDirectivesIn(operation); err != nil {
				return nil, err
			}
			return ApplyOperation(in, operation)
		}})
	}
	if m := c.MetadataOverride; m != nil {
		edits = append(edits, edit{path: at.Child("metadataOverride"), namespace: m.Namespace, apply: m.apply})
	}
	return edits
}

// change applies the changes of one rule to the object. It stops at the first that fails.
func (object *Object) change(r rule, c Changes) *input.Problem {
	for _, e := range c.edits(r.path.Child("override"), object.CRDs) {
		result, err := e.apply(object.Final.Object)
		if err == nil && !sharesMetadataMaps(object.Final.Object, result) {
			err = cmp.Or(checkReserved(object.Rendered.Object, result), checkKnativeAnnotations(object.Rendered.Object, result), checkMetadata(object.Final.Object, result))
		}
		if err != nil {
			// The patch has no kind, so add the object's to have a Secret's values masked.
			patch := map[string]any{"kind": object.Final.GetKind(), "data": c.MergePatch["data"], "stringData": c.MergePatch["stringData"]}
			p := input.ProblemAt(e.path, "%s", masking.Secrets(err.Error(), object.Final.Object, patch))
			p.Object = Describe(object.Rendered)
			return &p
		}
		result = object.withinScope(result, e)
		object.Final, object.edits = &unstructured.Unstructured{Object: result}, append(object.edits, e)
		object.Writes = append(object.Writes, Write{Policy: r.policy, Set: r.set, Path: e.path, Result: result})
	}
	return nil
}

// problemAt returns a problem with the object that points at a write. The write may belong to another object.
func (object *Object) problemAt(w Write, format string, args ...any) *input.Problem {
	p := input.ProblemAt(w.Path, format, args...)
	p.Policy, p.Set, p.Object = w.Policy, w.Set, Describe(object.Rendered)
	return &p
}

// Describe returns an object's kind, namespace and name, for use in messages.
func Describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
