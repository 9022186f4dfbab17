package rollout

import (
	"cmp"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Revision is one of the Application's revisions, planned for the current fleet.
type Revision struct {
	// ID is the Name followed by a hash, because KubeVela can reuse a name.
	ID, Name string
	// Steps are its clusterset-deploy steps, in order.
	Steps []*Step
	// Sets has the ClusterSets that its overrides refer to, by name.
	Sets map[string]v1alpha1.ClusterSetSpec
	// Components has the names of all of the Application's components, whichever step deploys them.
	Components []string
	// BuiltInDeploys has, by cluster, the components that KubeVela's built-in steps deploy there.
	BuiltInDeploys map[string][]string
}

// A Step is the plan of one clusterset-deploy step.
type Step struct {
	Name                               string
	Disabled, Prune, RollbackOnFailure bool
	// Components has the names of the components that the step deploys, before any exclusion.
	Components []string
	// Charts has the names of the components that are Helm charts.
	Charts []string
	// Namespaces has the namespaces of all of the step's topologies.
	Namespaces []string
	// ApproveBefore are the sets that wait for approval.
	ApproveBefore []string
	Schedule      Schedule
	Problems      input.Problems
	// InvalidSpec is true if the step has Problems that do not depend on the fleet. It then selects no cluster.
	InvalidSpec bool
	// Placements has what the step deploys to each cluster that it selects, by name.
	Placements map[string]Placement
	// Traffic has the traffic steps of each turn.
	Traffic TrafficSteps
}

// A Placement is what one step deploys to one cluster.
type Placement struct {
	// Components are ready to go in an inventory. There are none if there are Problems.
	Components []v1alpha1.InventoryComponent
	// Names has the names of the components. They are known even if there are Problems.
	Names []string
	// Namespaces has the namespaces of the topologies that select the cluster.
	Namespaces []string
	// Content identifies the components. Inputs identifies the facts about the cluster that they were planned from.
	Content, Inputs string
	Problems        input.Problems
	// Waiting is why the Components are not known yet, for example because a chart is being fetched or must
	// read the cluster. It is empty once they are known.
	Waiting string
	// Checks must pass during the cluster's turn. They are not part of its Content.
	Checks []Check
	// Withheld has the names of the components that get no traffic. Only the last good revision has any.
	Withheld []string
}

// Step returns the step of that name, or nil.
func (r *Revision) Step(name string) *Step {
	if i := slices.IndexFunc(r.Steps, func(s *Step) bool { return s.Name == name }); i >= 0 {
		return r.Steps[i]
	}
	return nil
}

// Clone returns a copy of the revision in which the fields of each step, and the entries
// of its Placements, may be replaced. Everything else is shared with the original.
func (r *Revision) Clone() *Revision {
	clone := *r
	clone.Steps = nil
	for _, original := range r.Steps {
		step := *original
		step.Placements = cloneMap(step.Placements)
		clone.Steps = append(clone.Steps, &step)
	}
	return &clone
}

func (r *Revision) hasProblems() bool { return slices.ContainsFunc(r.Steps, (*Step).hasProblems) }

// mayMissClusters reports whether any step may not have selected all the clusters that it should.
func (r *Revision) mayMissClusters() bool {
	return slices.ContainsFunc(r.Steps, (*Step).mayMissClusters)
}

// hasChart reports whether the component with the given name is a Helm chart.
func (r *Revision) hasChart(component string) bool {
	return slices.ContainsFunc(r.Steps, func(s *Step) bool { return slices.Contains(s.Charts, component) })
}

// mayMissClusters reports whether the step has a problem that belongs to no single cluster, such as an empty
// set. It may then not have selected all the clusters that it should.
func (s *Step) mayMissClusters() bool {
	return slices.ContainsFunc(s.Problems, func(p input.Problem) bool { return len(p.Clusters) == 0 })
}

func (s *Step) selects(cluster string) bool {
	_, selected := s.Placements[cluster]
	return selected
}

// coversComponent reports whether some step is still responsible for a component on a cluster, whether it
// deploys the component there or excludes it.
func (r *Revision) coversComponent(cluster string, existing v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(r.Steps, func(s *Step) bool {
		return slices.Contains(s.Components, existing.Name) && r.selectsNamespaceOf(s, cluster, existing)
	})
}

// selectsNamespaceOf reports whether a step selects a cluster for the namespace of an existing component, or
// moves the component to another namespace.
func (r *Revision) selectsNamespaceOf(s *Step, cluster string, existing v1alpha1.InventoryComponent) bool {
	p, selected := s.Placements[cluster]
	if !selected || slices.Contains(p.Namespaces, existing.Namespace) {
		return selected
	}
	inUse := slices.ContainsFunc(r.Steps, func(other *Step) bool { return slices.Contains(other.Namespaces, existing.Namespace) })
	return !inUse && !existing.Departed && (existing.Step == "" || r.Step(existing.Step) != nil)
}

func (r *Revision) selects(cluster string) bool {
	return slices.ContainsFunc(r.Steps, func(s *Step) bool { return s.selects(cluster) })
}

// join returns the placement combined with a later step's placement on the same cluster.
func (p Placement) join(later Placement) Placement {
	earlier := slices.DeleteFunc(slices.Clone(p.Components), func(c v1alpha1.InventoryComponent) bool {
		return hasID(later.Components, c.ID())
	})
	return Placement{
		Components: append(earlier, later.Components...),
		Names:      append(without(p.Names, later.Names), later.Names...),
		Namespaces: append(without(p.Namespaces, later.Namespaces), later.Namespaces...),
		Content:    p.Content + later.Content,
		Inputs:     later.Inputs,
		Problems:   slices.Concat(p.Problems, later.Problems),
		Waiting:    cmp.Or(p.Waiting, later.Waiting),
	}
}

// placement returns what all steps of the revision together deploy to a cluster.
func (r *Revision) placement(cluster string) (joined Placement) {
	for _, s := range r.Steps {
		if p, selected := s.Placements[cluster]; selected {
			joined = joined.join(p)
		}
	}
	return joined
}

func (s *Step) hasProblems() bool { return len(s.Problems) > 0 }

func (s *Step) deploys(cluster string, existing v1alpha1.InventoryComponent) bool {
	p := s.Placements[cluster]
	return slices.Contains(p.Names, existing.Name) && slices.Contains(p.Namespaces, existing.Namespace)
}
