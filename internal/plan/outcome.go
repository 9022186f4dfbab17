package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// An Outcome is what one cluster has after every step has run.
type Outcome struct {
	Cluster fleet.Cluster
	// Parts are in the Application's order.
	Parts []Part
	// Turns has the cluster's turn in each step that selects it, in order.
	Turns []Turn
}

// A Turn is what one step does on one cluster, once its objects are healthy.
type Turn struct {
	Step   *Step
	Checks []rollout.Check
	// Traffic has no steps if the step deploys no Knative Service to the cluster.
	Traffic rollout.TrafficSteps
}

// Objects returns the objects of all parts. An object that a component renders for several namespaces is listed once.
func (o Outcome) Objects() []Object {
	var objects []Object
	seen := map[Identity]bool{}
	for _, part := range o.Parts {
		for _, object := range part.Objects {
			if id := object.Identity(); !seen[id] {
				seen[id], objects = true, append(objects, object)
			}
		}
	}
	return objects
}

// AllSteps plans all clusterset-deploy steps of a revision, and returns each cluster's outcome, sorted by name. If two
// steps deploy a component to the same cluster and namespace, the later step wins.
func AllSteps(ctx context.Context, revision *v1beta1.ApplicationRevision, f fleet.Fleet, options ...Option) ([]Outcome, input.Problems) {
	none := input.ProblemAt(field.NewPath("spec", "workflow"), "the Application has no clusterset-deploy step; add one")
	return combine(ctx, &revision.Spec.Application, f, Planners(revision, options...), input.Problems{none})
}

// combine plans the steps and merges their results. ifNone is returned as the problems if there is no step.
func combine(ctx context.Context, app *v1beta1.Application, f fleet.Fleet, planners []*Planner, ifNone input.Problems) ([]Outcome, input.Problems) {
	problems := slices.Concat(checkUnusedPolicies(app, planners), CheckIgnored(app), CheckVersions(app))
	if len(planners)+len(problems) == 0 && !OnlyCreatesClusters(app) {
		problems = ifNone
	}
	_, badExpiry := expiry.Read(app)
	problems = append(problems, badExpiry...)
	plans, outcomes := EachStep(ctx, planners, f)
	for _, plan := range plans {
		problems = append(problems, plan.Problems...)
	}
	order := partOrder(app)
	for _, outcome := range outcomes {
		slices.SortStableFunc(outcome.Parts, order)
	}
	return slices.SortedFunc(maps.Values(outcomes), func(a, b Outcome) int { return cmp.Compare(a.Cluster.Name, b.Cluster.Name) }), problems.Grouped()
}

// EachStep returns the plan of each step of one revision, and each cluster's outcome after all of them. If objects of two
// steps collide, the problem is reported for the later step.
func EachStep(ctx context.Context, planners []*Planner, f fleet.Fleet) ([]Plan, map[string]Outcome) {
	plans, outcomes := make([]Plan, len(planners)), map[string]Outcome{}
	var invalid []Turn // A step with problems selects no cluster, so it may be meant for any.
	for i, planner := range planners {
		plan := planner.Plan(ctx, f)
		for j := range plan.Placements {
			p := &plan.Placements[j]
			before := outcomes[p.Cluster.Name]
			earlier := planner.remaining(before.Parts, *p)
			var problems input.Problems
			if len(earlier) > 0 && len(p.Parts) > 0 {
				problems = slices.Concat(planner.checkObjects(slices.Concat(earlier, p.Parts)), planner.checkDelegatedOnce(earlier, p.Parts), checkReferences(earlier, p.Parts))
			}
			for _, found := range append(problems, planner.planChecks(p, earlier, slices.Concat(before.Turns, invalid))...) {
				found.Clusters = []string{p.Cluster.Name}
				p.Parts, p.Checks, p.Problems, plan.Problems = nil, nil, append(p.Problems, found), append(plan.Problems, found)
			}
			turn := Turn{Step: planner.Step, Checks: p.Checks}
			if planner.Strategy.Traffic != nil && hasKnativeService(p.Parts) {
				turn.Traffic = planner.Strategy.TrafficSteps()
			}
			outcomes[p.Cluster.Name] = Outcome{Cluster: p.Cluster, Parts: append(earlier, p.Parts...), Turns: append(before.Turns, turn)}
		}
		if len(planner.Problems) > 0 {
			invalid = append(invalid, Turn{Step: planner.Step})
		}
		plan.Problems = plan.Problems.Grouped()
		plans[i] = plan
	}
	return plans, outcomes
}

// checkDelegatedOnce refuses a delegated component that an earlier step deploys to another namespace of the same
// cluster. KubeVela keeps one version of it for each cluster, so this step's copy would change before its turn.
func (s *Step) checkDelegatedOnce(earlier, parts []Part) input.Problems {
	var problems input.Problems
	for _, part := range parts {
		if i := slices.IndexFunc(earlier, func(other Part) bool { return other.Spec.Name == part.Spec.Name }); i >= 0 && part.Opaque != "" && s.BuiltIn == nil {
			problems = append(problems, input.ProblemAt(s.path.Child("policies"),
				"component %q is delegated to KubeVela, and an earlier step deploys it to namespace %s of the same cluster, so both would change at once; "+
					"deploy both in one step, or give each step a component of its own", part.Spec.Name, s.namespace(earlier[i].Namespace)))
		}
	}
	return problems
}

// remaining returns the parts of earlier steps that a cluster still has after a placement. A
// clusterset-deploy step replaces a whole component. A built-in step replaces single objects, and never
// removes one that the same workflow run has applied.
func (s *Step) remaining(earlier []Part, p Placement) []Part {
	if s.BuiltIn == nil {
		return slices.DeleteFunc(earlier, func(part Part) bool { return s.replaces(p.Target, part) })
	}
	applied := map[Identity]bool{}
	for _, object := range (Outcome{Parts: p.Parts}).Objects() {
		applied[object.Identity()] = true
	}
	var left []Part
	for _, part := range earlier {
		part.Objects = slices.DeleteFunc(slices.Clone(part.Objects), func(o Object) bool { return applied[o.Identity()] })
		if len(part.Objects) > 0 || !s.replaces(p.Target, part) {
			left = append(left, part)
		}
	}
	return left
}

// replaces reports whether the step deploys an earlier part's component to the same namespace again.
func (s *Step) replaces(t Target, earlier Part) bool {
	return slices.Contains(t.Components, earlier.Spec.Name) &&
		slices.ContainsFunc(t.Namespaces, func(namespace string) bool { return s.namespace(namespace) == s.namespace(earlier.Namespace) })
}

// partOrder returns a comparison that sorts parts in the order of the Application's components. Components that an
// override policy adds come last, sorted by name.
func partOrder(app *v1beta1.Application) func(a, b Part) int {
	position := map[string]int{} // Positions are negative, so that an unlisted component (zero) sorts last.
	for i, c := range slices.Backward(app.Spec.Components) {
		position[c.Name] = i - len(app.Spec.Components)
	}
	return func(a, b Part) int {
		return cmp.Or(cmp.Compare(position[a.Spec.Name], position[b.Spec.Name]), cmp.Compare(a.Spec.Name, b.Spec.Name))
	}
}
