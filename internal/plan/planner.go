package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// A Planner plans one step of one revision, for any fleet. It caches what it has
// rendered, and is not safe for concurrent use.
type Planner struct {
	*Step
	prepared []*render.Component
	// varied holds the components that have componentOverrides, by name.
	varied        map[string]*variedComponent
	missingTraits []string
	crds          knownCRDs
	existing      existingObjectPolicies
}

// Planners returns a planner for each clusterset-deploy step of a revision, in order.
func Planners(revision *v1beta1.ApplicationRevision, options ...Option) []*Planner {
	return plannersOf(revision, Steps(&revision.Spec.Application), options)
}

func plannersOf(revision *v1beta1.ApplicationRevision, steps []*Step, options []Option) []*Planner {
	var charts render.Charts
	for _, option := range options {
		option(&charts)
	}
	var planners []*Planner
	for _, step := range steps {
		p := newPlanner(step, planners)
		for _, spec := range step.components {
			component, err := render.Prepare(revision, spec)
			if err != nil {
				step.Problems = append(step.Problems, step.componentProblems(spec.Name, err)...)
				continue
			}
			p.prepared = append(p.prepared, component)
		}
		p.prepareVaried(revision)
		if planners = append(planners, p); len(options) > 0 {
			p.UseCharts(charts)
		}
	}
	return planners
}

// newPlanner returns the planner for a step, given the planners of the steps before it.
func newPlanner(step *Step, earlier []*Planner) *Planner {
	step.Problems = append(step.Problems, step.checkNames()...)
	p := &Planner{Step: step, existing: existingObjectPoliciesOf(step.app)}
	if len(earlier) > 0 {
		p.crds.earlier = &earlier[len(earlier)-1].crds
	}
	return p
}

// Prepared returns the step's components, ready to be rendered.
func (p *Planner) Prepared() []*render.Component { return p.prepared }

// Reuse takes over what the planners of an earlier revision have rendered, so that
// unchanged components are not rendered again.
func (p *Planner) Reuse(earlier []*Planner) {
	byName := map[string][]*render.Component{}
	for _, other := range earlier {
		p.reuseVariants(other)
		for _, old := range other.prepared {
			byName[old.Spec.Name] = append(byName[old.Spec.Name], old)
		}
	}
	for _, component := range p.prepared {
		for _, old := range byName[component.Spec.Name] {
			component.Reuse(old)
		}
	}
}

// Plan renders, overrides and checks every selected cluster.
func (p *Planner) Plan(ctx context.Context, f fleet.Fleet) Plan {
	targets, problems := p.Select(f)
	p.crds.begin(f.CRDs, targets)
	tooMany, withinMargin := p.checkSize(targets)
	plan := Plan{Placements: make([]Placement, len(targets)), Problems: slices.Concat(problems, tooMany)}
	if !withinMargin {
		// Rendering this many clusters would take minutes. Every cluster gets the problem,
		// so that it keeps its current objects.
		for i, target := range targets {
			plan.Placements[i] = Placement{Target: target, Problems: tooMany}
		}
		return plan
	}
	for i, target := range targets {
		plan.Placements[i] = p.Place(ctx, target)
		plan.Problems = append(plan.Problems, plan.Placements[i].Problems...)
	}
	plan.Problems = append(plan.Problems, p.checkSomethingToRoute(plan.Placements)...).Grouped()
	return plan
}

// Place renders, overrides and checks one of the step's targets.
func (p *Planner) Place(ctx context.Context, target Target) Placement {
	parts, problems, waiting := p.render(ctx, target)
	if len(problems) == 0 && waiting != "" {
		return p.waitForChart(target, waiting)
	}
	if len(problems) == 0 {
		if problems, waiting = p.override(ctx, target, parts); waiting != "" {
			return Placement{Target: target, Waiting: waiting}
		}
	}
	var excluded []Part
	if len(problems) == 0 {
		parts, excluded = target.splitExcluded(parts)
		problems = p.relocateToOverrides(ctx, target, slices.Concat(p.checkObjects(parts), p.checkRouting(parts), p.checkPreviewEnvironment(parts)))
	}
	for i := range problems {
		problems[i].Clusters = []string{target.Cluster.Name}
		problems[i].Message += target.overrides.TypeHint(problems[i])
	}
	if len(problems) > 0 {
		return Placement{Target: target, Problems: problems}
	}
	return Placement{Target: target, Parts: parts, excluded: excluded}
}

// splitExcluded separates the parts that the target gets from those that an override excludes.
func (t Target) splitExcluded(parts []Part) (included, excluded []Part) {
	for _, part := range parts {
		if t.overrides.Excludes(part.Spec.Name) {
			excluded = append(excluded, part)
		} else {
			included = append(included, part)
		}
	}
	return included, excluded
}

func (p *Planner) render(ctx context.Context, target Target) (parts []Part, problems input.Problems, waiting string) {
	for _, namespace := range target.Namespaces {
		for _, component := range p.prepared {
			// A chart may depend on objects that an earlier chart renders.
			if component.IsChart() && waiting != "" {
				continue
			}
			part, found, pending := p.renderComponent(ctx, component, target, namespace, parts)
			if len(found) == 0 && pending == nil {
				part, found = p.withReplicas(ctx, part, target)
			}
			switch name := component.Spec.Name; {
			case pending != nil:
				waiting = fmt.Sprintf("component %q: %v", name, pending)
			case len(found) > 0 && target.overrides.Excludes(name) && (component.IsChart() || target.overrides.Varies(name)):
				// Excluding a component is how users fix a cluster where its chart or override
				// fails, so this is not a problem.
				part = Part{Component: &render.Component{Spec: component.Spec, Opaque: "it is excluded", Unread: true}, Namespace: namespace}
			default:
				problems = append(problems, found...)
			}
			parts = append(parts, part)
		}
	}
	return parts, problems, waiting
}

// renderComponent renders a component for a target, after the earlier parts. The error is a helmchart.Pending or nil;
// any other failure is returned as problems.
func (p *Planner) renderComponent(ctx context.Context, component *render.Component, target Target, namespace string, earlier []Part) (Part, input.Problems, error) {
	if target.overrides.Varies(component.Spec.Name) {
		return p.renderVariant(ctx, component, target, namespace, earlier)
	}
	part, err := renderPart(ctx, &render.Variant{Component: component}, target, namespace, earlier)
	if err == nil || helmchart.IsPending(err) {
		return part, nil, err
	}
	return part, p.componentProblems(component.Spec.Name, err), nil
}

func renderPart(ctx context.Context, component *render.Variant, target Target, namespace string, earlier []Part) (_ Part, err error) {
	part, cluster := Part{Component: component.Component, Namespace: namespace}, target.Cluster
	var objects []render.Object
	switch {
	case component.Opaque != "":
	case component.IsChart():
		objects, err = component.RenderChart(ctx, chartTarget(target, earlier), namespace)
	default:
		objects, err = component.Render(ctx, cluster, namespace)
	}
	for _, o := range objects {
		elsewhere := o.Cluster != "" && o.Cluster != cluster.Name
		if elsewhere && o.Cluster != fleet.Hub {
			delegated := *component.Component
			delegated.Opaque = fmt.Sprintf("it sends %s to cluster %s", override.Describe(o.Unstructured), o.Cluster)
			return Part{Component: &delegated, Namespace: namespace}, nil
		}
		part.Objects = append(part.Objects, Object{
			Output: o.Output, Trait: o.Trait, Stage: o.Stage, OnHub: elsewhere, Generated: o.Generated, Secrets: o.Secrets,
			Object: &override.Object{Component: component.Spec.Name, Rendered: o.Unstructured, Final: o.Unstructured, ForHub: elsewhere},
		})
	}
	return part, err
}

// overridable converts parts to the form that the override package takes.
func overridable(parts []Part) (objects []*override.Object, opaque []override.Opaque) {
	for _, part := range parts {
		if part.Opaque != "" {
			opaque = append(opaque, override.Opaque{Component: part.Spec.Name, Reason: part.Opaque, Unread: part.Unread})
		}
		for _, o := range part.Objects {
			objects = append(objects, o.Object)
		}
	}
	return objects, opaque
}
