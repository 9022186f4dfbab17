package render

import (
	"context"
	"reflect"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// Variants prepares one component of a revision with different properties and traits. It is not safe for concurrent
// use.
type Variants struct {
	revision *v1beta1.ApplicationRevision
	outlines map[string]*outline
}

// NewVariants returns an empty Variants for a revision.
func NewVariants(revision *v1beta1.ApplicationRevision) *Variants {
	return &Variants{revision: revision, outlines: map[string]*outline{}}
}

// A Variant is a component with the properties and traits that some clusters give it.
type Variant struct {
	*Component
	propertyProblems []propertyProblem
	// outline is set if the variant's objects may come from filling in that outline with values.
	outline *outline
	values  []any
	filled  map[viewpoint]renderResult
}

// Prepare is like the function Prepare, for a spec that differs from the one in the Application.
func (vs *Variants) Prepare(spec common.ApplicationComponent) (*Variant, error) {
	blank, values := withPlaceholders(spec)
	key := Fingerprint(blank)
	if o := vs.outlines[key]; o != nil {
		c := *o.first.Component
		c.Spec, c.rendered, c.restartHashCache, c.replicas = spec, map[viewpoint]renderResult{}, nil, nil
		return &Variant{Component: &c, propertyProblems: o.first.propertyProblems, outline: o, values: values, filled: map[viewpoint]renderResult{}}, nil
	}
	if problems := vs.checkSelectors(spec); len(problems) > 0 {
		return nil, problems
	}
	c, err := vs.prepare(spec)
	if err != nil {
		return nil, err
	}
	v := &Variant{Component: c, propertyProblems: c.findPropertyProblems(spec)}
	if len(values) > 0 && c.onlyCopies() {
		vs.outlines[key] = &outline{variants: vs, spec: blank, first: v, firstValues: values, matches: map[viewpoint]bool{}}
	}
	return v, nil
}

// prepare puts the variant in context.components, where templates would also find it in a delegated Application.
func (vs *Variants) prepare(spec common.ApplicationComponent) (*Component, error) {
	revision := *vs.revision
	app := &revision.Spec.Application.Spec
	app.Components = slices.Clone(app.Components)
	if i := slices.IndexFunc(app.Components, func(c common.ApplicationComponent) bool { return c.Name == spec.Name }); i >= 0 {
		app.Components[i] = spec
	} else {
		app.Components = append(app.Components, spec)
	}
	return Prepare(&revision, spec)
}

// Fingerprint returns a key that is equal for two specs of a component whose properties and traits have the same
// encoding.
func Fingerprint(spec common.ApplicationComponent) string {
	var text []byte
	if spec.Properties != nil {
		text = append(text, spec.Properties.Raw...)
	}
	for _, trait := range spec.Traits {
		if text = append(append(text, 0), trait.Type...); trait.Properties != nil {
			text = append(append(text, 1), trait.Properties.Raw...)
		}
	}
	return string(text)
}

// Render is like Component.Render, but fills in the variant's outline if it has one.
func (v *Variant) Render(ctx context.Context, cluster fleet.Cluster, namespace string) ([]Object, error) {
	if v.outline == nil {
		return v.Component.Render(ctx, cluster, namespace)
	}
	view := v.viewpointOn(cluster, namespace)
	result, known := v.filled[view]
	if !known {
		result.objects, result.err = v.outline.render(ctx, v, cluster, namespace)
		v.filled[view] = result
	}
	return result.objects, result.err
}

// checkSelectors refuses a ref-objects variant that selects objects which are missing from the revision.
func (vs *Variants) checkSelectors(spec common.ApplicationComponent) input.Problems {
	if baseName(spec.Type) != v1alpha1.RefObjectsComponentType {
		return nil
	}
	var problems input.Problems
	for _, name := range []string{"objects", "urls"} {
		var read []any
		for _, written := range vs.revision.Spec.Application.Spec.Components {
			if items, _ := exactProperties(written.Properties)[name].([]any); written.Type == spec.Type {
				read = append(read, items...)
			}
		}
		wanted, _ := exactProperties(spec.Properties)[name].([]any)
		for i, item := range wanted {
			if !slices.ContainsFunc(read, func(other any) bool { return reflect.DeepEqual(item, other) }) {
				problems = append(problems, input.ProblemAt(field.NewPath("properties", name).Index(i),
					"KubeVela reads only the objects that a ref-objects component itself lists; list this one there, and remove it for the other clusters"))
			}
		}
	}
	return problems
}

// CheckTraitType refuses a trait type, written at path, that has no definition in a revision.
func CheckTraitType(revision *v1beta1.ApplicationRevision, name string, path *field.Path) input.Problems {
	return checkType("trait", name, revision.Spec.TraitDefinitions, path)
}
