package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/override"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/render"
)

// A Plan is what one step would deploy.
type Plan struct {
	// Placements has every selected cluster, by name.
	Placements []Placement
	// Problems has every mistake, those of the placements too, each once.
	// Nothing of a new revision may be deployed while there are any.
	Problems problem.List
}

// A Placement is what one cluster gets.
type Placement struct {
	Target
	// Parts are in the Application's order. There are none if there are Problems.
	Parts    []Part
	Problems problem.List
}

// A Part is one component on one cluster.
type Part struct {
	*render.Component
	// Namespace is the topology's, or empty.
	Namespace string
	// Objects is empty if the component is opaque.
	Objects []Object
}

// An Object is an object of a Part, before and after overrides.
type Object struct {
	// Output is the object's key in the templates' outputs, or empty for the workload.
	Output string
	*override.Object
}

// A Planner plans one step of one revision, for any fleet. It remembers what
// it has rendered, and is not safe for concurrent use.
type Planner struct {
	*Step
	prepared []*render.Component
}

// Planners returns a planner for each clusterset-deploy step of a revision, in order.
func Planners(revision *v1beta1.ApplicationRevision) []*Planner {
	return plannersOf(revision, Steps(&revision.Spec.Application))
}

func plannersOf(revision *v1beta1.ApplicationRevision, steps []*Step) []*Planner {
	var planners []*Planner
	for _, step := range steps {
		p := &Planner{Step: step}
		for _, spec := range step.components {
			component, err := render.Prepare(revision, spec)
			if err != nil {
				step.Problems = append(step.Problems, step.componentProblems(spec.Name, err)...)
				continue
			}
			p.prepared = append(p.prepared, component)
		}
		planners = append(planners, p)
	}
	return planners
}

// Plan renders, overrides and checks every selected cluster.
func (p *Planner) Plan(ctx context.Context, fleet clusterset.Fleet) Plan {
	targets, problems := p.Select(fleet)
	tooMany, withinMargin := p.checkSize(targets)
	plan := Plan{Placements: make([]Placement, len(targets)), Problems: slices.Concat(problems, tooMany)}
	if !withinMargin {
		// Rendering so many would take minutes. Each has the problem, and so keeps what it has.
		for i, target := range targets {
			plan.Placements[i] = Placement{Target: target, Problems: tooMany}
		}
		return plan
	}
	for i, target := range targets {
		plan.Placements[i] = p.Place(ctx, target)
		plan.Problems = append(plan.Problems, plan.Placements[i].Problems...)
	}
	plan.Problems = plan.Problems.Grouped()
	return plan
}

// Place renders, overrides and checks one of the step's targets.
func (p *Planner) Place(ctx context.Context, target Target) Placement {
	parts, problems := p.render(ctx, target)
	if len(problems) == 0 {
		problems = target.overrides.Apply(overridable(parts))
	}
	if len(problems) == 0 {
		parts = slices.DeleteFunc(parts, func(part Part) bool { return target.overrides.Excludes(part.Spec.Name) })
		problems = p.check(parts)
	}
	for i := range problems {
		problems[i].Clusters = []string{target.Cluster.Name}
	}
	if len(problems) > 0 {
		return Placement{Target: target, Problems: problems}
	}
	return Placement{Target: target, Parts: parts}
}

func (p *Planner) render(ctx context.Context, target Target) ([]Part, problem.List) {
	var problems problem.List
	parts := make([]Part, len(p.prepared))
	for i, component := range p.prepared {
		name := component.Spec.Name
		parts[i] = Part{Component: component, Namespace: target.Namespace}
		if component.Opaque != "" {
			continue
		}
		objects, err := component.Render(ctx, target.Cluster, target.Namespace)
		if err != nil {
			problems = append(problems, p.componentProblems(name, err)...)
		}
		// KubeVela takes such a key for a path, so no trait could set the object in a child.
		if j := slices.IndexFunc(objects, func(o render.Object) bool { return strings.Contains(o.Output, ".") }); j >= 0 {
			asItIs := *component
			asItIs.Opaque = fmt.Sprintf("the key of its output %q has a dot, which KubeVela's patches cannot address", objects[j].Output)
			parts[i].Component = &asItIs
			continue
		}
		for _, o := range objects {
			parts[i].Objects = append(parts[i].Objects, Object{o.Output, &override.Object{Component: name, Rendered: o.Unstructured, Final: o.Unstructured}})
		}
	}
	return parts, problems
}

func overridable(parts []Part) (objects []*override.Object, opaque []override.Opaque) {
	for _, part := range parts {
		if part.Opaque != "" {
			opaque = append(opaque, override.Opaque{Component: part.Spec.Name, Reason: part.Opaque})
		}
		for _, o := range part.Objects {
			objects = append(objects, o.Object)
		}
	}
	return objects, opaque
}
