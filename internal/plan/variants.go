package plan

import (
	"context"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// A variedComponent is a component that componentOverrides may change. Each distinct result is called a variant.
type variedComponent struct {
	spec     common.ApplicationComponent
	written  override.Component
	variants *render.Variants
	// prepared caches the variants of this revision, and earlier those of an earlier
	// revision. Both are keyed by fingerprint.
	prepared, earlier map[string]preparedVariant
	// charts is nil unless the component is a chart that Flotilla renders.
	charts *chartChoices
}

type preparedVariant struct {
	*render.Variant
	err error
}

// prepareVaried finds the prepared components that have componentOverrides, and runs
// the checks on them that need no cluster.
func (p *Planner) prepareVaried(revision *v1beta1.ApplicationRevision) {
	p.varied = map[string]*variedComponent{}
	entries, specs := p.componentRules(), map[string]common.ApplicationComponent{}
	for _, spec := range p.components {
		specs[spec.Name] = spec
	}
	for _, component := range p.prepared {
		name := component.Spec.Name
		if len(entries[name]) == 0 {
			continue
		}
		v := &variedComponent{spec: specs[name], written: writtenComponent(specs[name]), variants: render.NewVariants(revision), prepared: map[string]preparedVariant{}}
		own := render.Fingerprint(v.written.In(v.spec))
		v.prepared[own], p.varied[name] = preparedVariant{Variant: &render.Variant{Component: component}}, v
		if use, isChart := component.ChartUse(p.propertiesPath(name), ""); isChart {
			var problems input.Problems
			v.charts, problems = chartChoicesOf(v, use, entries[name])
			p.Problems = append(p.Problems, problems...)
		}
	}
	for _, trait := range p.addedTraits() {
		if problems := render.CheckTraitType(revision, trait.Type, trait.Path); len(problems) > 0 {
			p.Problems, p.missingTraits = append(p.Problems, trait.Attribute(problems...)...), append(p.missingTraits, trait.Type)
		}
	}
}

// MissingTraits returns the trait types that componentOverrides add and that have no definition in the revision.
func (p *Planner) MissingTraits() []string { return p.missingTraits }

func writtenComponent(spec common.ApplicationComponent) override.Component {
	c := override.ComponentOf(spec)
	c.Chart = override.Trait{Type: spec.Type}.Definition() == helm.ComponentType
	return c
}

// Variation returns the result of applying a target's componentOverrides to a component.
// It is empty if none applies to the component.
func (s *Step) Variation(target Target, component string) override.Variation {
	if !target.overrides.Varies(component) {
		return override.Variation{}
	}
	i := slices.IndexFunc(s.components, func(c common.ApplicationComponent) bool { return c.Name == component })
	variation, _ := target.overrides.Vary(component, writtenComponent(s.components[i]))
	return variation
}

// reuseVariants does for variants what Reuse does for components.
func (p *Planner) reuseVariants(earlier *Planner) {
	for name, old := range earlier.varied {
		if v := p.varied[name]; v != nil && (v.earlier == nil || earlier.Name == p.Name) {
			v.earlier = old.prepared
		}
	}
}

// variant prepares the component that a variation results in. Clusters with equal
// properties and traits share one variant.
func (p *Planner) variant(v *variedComponent, variation override.Variation) (*render.Variant, error) {
	spec := variation.Result().In(v.spec)
	key := render.Fingerprint(spec)
	known, isKnown := v.prepared[key]
	if isKnown {
		return known.Variant, known.err
	}
	known.Variant, known.err = v.variants.Prepare(spec)
	if known.err == nil && v.charts != nil {
		known.err = v.charts.assignTo(known.Variant)
	}
	if old := v.earlier[key]; known.err == nil && old.Variant != nil {
		known.Reuse(old.Component)
	}
	v.prepared[key] = known
	return known.Variant, known.err
}

// renderVariant renders a component after applying the target's componentOverrides.
// The error is a helmchart.Pending or nil.
func (p *Planner) renderVariant(ctx context.Context, component *render.Component, target Target, namespace string, earlier []Part) (Part, input.Problems, error) {
	name := component.Spec.Name
	v, part := p.varied[name], Part{Component: component, Namespace: namespace}
	variation, problems := target.overrides.Vary(name, v.written)
	if len(problems) > 0 {
		return part, maskSecrets(problems, variation), nil
	}
	variant, err := p.variant(v, variation)
	if err == nil {
		part, err = renderPart(ctx, variant, target, namespace, earlier)
	}
	switch {
	case helmchart.IsPending(err):
		return part, nil, err
	case err != nil:
		return part, p.variantProblems(ctx, component, target, variation, err), nil
	}
	return part, p.checkOverriddenProperties(variant, part, variation), nil
}

// checkOverriddenProperties refuses properties that an override sets and the definition cannot use. Such properties
// in the component itself are allowed, because KubeVela allows them.
func (p *Planner) checkOverriddenProperties(variant *render.Variant, part Part, variation override.Variation) input.Problems {
	objects := make([]render.Object, len(part.Objects))
	for i, o := range part.Objects {
		objects[i].Unstructured = o.Rendered
	}
	var problems input.Problems
	for _, misfit := range variant.PropertyProblems(objects) {
		if origin, exact := variation.Locate(misfit.Path, p.componentPath(part.Spec.Name)); exact && origin.Policy != "" {
			problems = append(problems, origin.Attribute(input.ProblemAt(origin.Path, "component %q: %s", part.Spec.Name, misfit.Message))...)
		}
	}
	return maskSecrets(problems, variation)
}
