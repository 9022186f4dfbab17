package rollout

import (
	"cmp"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/progress"
	"github.com/flotilla-oam/flotilla/internal/render"
)

// A revision is one of the parent's revisions, planned for the present fleet.
type revision struct {
	// id and packed are as in a ledger.Snapshot.
	id, name string
	packed   []byte
	app      *v1beta1.Application
	steps    []*step
	// effectful components are deployed by a mere check of their health, as helmchart is.
	effectful sets.Set[string]
	// inherited has, by cluster, the objects that the parent itself applied at earlier revisions.
	inherited map[string][]v1beta1.ManagedResource
}

func (r *revision) step(name string) *step {
	if r == nil {
		return nil
	}
	return find(r.steps, func(s *step) bool { return s.name == name })
}

// widest returns the most clusters that any step selects.
func (r *revision) widest() (clusters int) {
	for _, s := range r.steps {
		clusters = max(clusters, len(s.placements))
	}
	return clusters
}

type step struct {
	name                       string
	disabled, prune, rollsBack bool
	// components are those that the step speaks for, excluded ones too.
	components []string
	// gates are the sets that can be approved.
	gates      []string
	schedule   progress.Schedule
	problems   problem.List
	placements map[string]placement
}

// unsure reports whether the step has a problem that is not one cluster's, such
// as an empty set, and so may not have selected all that it should.
func (s *step) unsure() bool {
	return slices.ContainsFunc(s.problems, func(p problem.Problem) bool { return len(p.Clusters) == 0 })
}

type placement struct {
	components []string
	parts      []child.Part
	// content identifies the parts.
	content string
	// namespace is the target namespace.
	namespace string
	// needed are the namespaces to create if they are missing.
	needed   []string
	problems problem.List
}

func effectful(rev *v1beta1.ApplicationRevision) sets.Set[string] {
	names := sets.New[string]()
	for _, spec := range rev.Spec.Application.Spec.Components {
		if component, err := render.Prepare(rev, spec); err == nil && component.HasEffects() {
			names.Insert(spec.Name)
		}
	}
	return names
}

func newStep(written *plan.Step, planned plan.Plan, appNamespace string) (*step, error) {
	s := &step{
		name: written.Name, disabled: written.Disabled, prune: written.Prune, rollsBack: written.Strategy.RollsBack(),
		components: written.Components(), gates: written.Strategy.ApproveBefore, problems: planned.Problems, placements: map[string]placement{},
	}
	var targets []plan.Target
	for _, from := range planned.Placements {
		p := placement{components: from.Components, namespace: cmp.Or(from.Namespace, appNamespace), problems: from.Problems}
		p.needed = neededNamespaces(from, p.namespace)
		for _, planned := range from.Parts {
			part, err := child.NewPart(planned)
			if err != nil {
				return nil, err
			}
			p.parts = append(p.parts, part)
		}
		p.content = child.Content(p.parts)
		s.placements[from.Cluster.Name] = p
		targets = append(targets, from.Target)
	}
	s.schedule = written.Schedule(targets)
	return s, nil
}

// neededNamespaces returns the target namespace and those that overrides move
// objects to, less those that the components create themselves.
func neededNamespaces(placement plan.Placement, target string) []string {
	needed, own := sets.New(target), sets.New("")
	for _, part := range placement.Parts {
		for _, o := range part.Objects {
			if o.Final.GetNamespace() != o.Rendered.GetNamespace() {
				needed.Insert(o.Final.GetNamespace())
			}
			if o.Final.GetAPIVersion() == "v1" && o.Final.GetKind() == "Namespace" {
				own.Insert(o.Final.GetName())
			}
		}
	}
	return sets.List(needed.Difference(own))
}
