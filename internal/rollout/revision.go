package rollout

import (
	"cmp"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Revision is one of the Application's revisions, planned for the present fleet.
type Revision struct {
	// ID has more than the Name, because KubeVela uses a name again.
	ID, Name string
	// Steps are its clusterset-deploy steps, in order.
	Steps []*Step
	// Sets has, by name, the ClusterSet objects that its overrides are for.
	Sets map[string]v1alpha1.ClusterSetSpec
	// Components names all of the Application's, whichever step deploys them.
	Components []string
	// Stock has, by cluster, the components that KubeVela's own steps deploy there.
	Stock map[string][]string
}

// A Step is the plan of one clusterset-deploy step.
type Step struct {
	Name                       string
	Disabled, Prune, RollsBack bool
	// Components names those that the step deploys, before any exclusion.
	Components []string
	// Charts names those of them that are charts.
	Charts []string
	// Namespaces are those of all of its topologies.
	Namespaces []string
	// ApproveBefore are the sets that wait for approval.
	ApproveBefore []string
	Schedule      Schedule
	Problems      input.Problems
	// Mistaken says that the step has Problems whatever the fleet, and so selects nothing.
	Mistaken bool
	// Placements are by cluster.
	Placements map[string]Placement
}

// A Placement is what one step gives one cluster.
type Placement struct {
	// Components are ready to go in an inventory. There are none if there are Problems.
	Components []v1alpha1.InventoryComponent
	// Names are those of the components, known even if there are Problems.
	Names []string
	// Namespaces are those of the topologies that select the cluster.
	Namespaces []string
	// Content identifies the components, and Inputs what is known of the cluster that they were planned for.
	Content, Inputs string
	Problems        input.Problems
	// Waiting says why the Components are not known yet, if they are not: a chart is being fetched, or needs to read the cluster.
	Waiting string
}

// Step returns the step of that name, or nil.
func (r *Revision) Step(name string) *Step {
	if i := slices.IndexFunc(r.Steps, func(s *Step) bool { return s.Name == name }); i >= 0 {
		return r.Steps[i]
	}
	return nil
}

// mayMissClusters reports whether the step has a problem that is not one cluster's,
// such as an empty set, and so may not have selected all that it should.
func (s *Step) mayMissClusters() bool {
	return slices.ContainsFunc(s.Problems, func(p input.Problem) bool { return len(p.Clusters) == 0 })
}

func (s *Step) selects(cluster string) bool {
	_, selected := s.Placements[cluster]
	return selected
}

// coversComponent reports whether a step that reaches a component deploys it, or excludes it there.
func (r *Revision) coversComponent(cluster string, held v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(r.Steps, func(s *Step) bool {
		return slices.Contains(s.Components, held.Name) && r.selectsNamespaceOf(s, cluster, held)
	})
}

// selectsNamespaceOf reports whether a step selects a cluster for the namespace of a component that it holds, or moves that to another.
func (r *Revision) selectsNamespaceOf(s *Step, cluster string, held v1alpha1.InventoryComponent) bool {
	p, selected := s.Placements[cluster]
	if !selected || slices.Contains(p.Namespaces, held.Namespace) {
		return selected
	}
	inUse := slices.ContainsFunc(r.Steps, func(other *Step) bool { return slices.Contains(other.Namespaces, held.Namespace) })
	return !inUse && !held.Departed && (held.Step == "" || r.Step(held.Step) != nil)
}

func (r *Revision) selects(cluster string) bool {
	return slices.ContainsFunc(r.Steps, func(s *Step) bool { return s.selects(cluster) })
}

// join adds a later step's placement on the same cluster.
func (p Placement) join(later Placement) Placement {
	earlier := slices.DeleteFunc(slices.Clone(p.Components), func(c v1alpha1.InventoryComponent) bool { return indexOf(later.Components, c.ID()) >= 0 })
	return Placement{
		Components: append(earlier, later.Components...), Names: append(without(p.Names, later.Names), later.Names...),
		Namespaces: append(without(p.Namespaces, later.Namespaces), later.Namespaces...), Content: p.Content + later.Content, Inputs: later.Inputs, Problems: slices.Concat(p.Problems, later.Problems),
		Waiting: cmp.Or(p.Waiting, later.Waiting),
	}
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}
