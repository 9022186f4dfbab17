package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// A Target is a cluster that a step selects.
type Target struct {
	Cluster fleet.Cluster
	// Namespaces lists the namespaces of the topologies that select the cluster, in order. An
	// empty string means the Application's namespace.
	Namespaces []string
	// Components lists the names of the components that the cluster gets.
	Components []string

	overrides override.Overrides
}

// Select returns the step's targets, sorted by name, without rendering anything. If there are problems with the
// fleet, it still returns the targets that it found.
func (s *Step) Select(f fleet.Fleet) ([]Target, input.Problems) {
	if len(s.Problems) > 0 {
		return nil, s.Problems
	}
	var problems input.Problems
	var mentioned []string
	targets := map[string]Target{}
	for _, t := range s.topologies {
		mentioned = append(mentioned, t.Sets...)
		t.SelectsPreviews = s.BuiltIn != nil
		clusters, found := t.Select(f)
		for _, cluster := range clusters {
			target, taken := targets[cluster.Name]
			if !taken {
				target = s.target(cluster)
			}
			if !slices.ContainsFunc(target.Namespaces, func(other string) bool { return s.namespace(other) == s.namespace(t.Namespace) }) {
				target.Namespaces = append(target.Namespaces, t.Namespace)
			}
			targets[cluster.Name] = target
		}
		for i := range found {
			if t.written != nil {
				found[i].Path = t.written.String()
			}
		}
		problems = append(problems, found.InPolicy(t.policy)...)
	}
	for _, policy := range s.overrides {
		// A preview environment is often made before the real clusters are.
		if s.previewEnvironment() == nil {
			problems = append(problems, policy.CheckSets(f, mentioned)...)
		}
	}
	for _, check := range s.checks {
		problems = append(problems, check.CheckSets(f, mentioned)...)
	}
	if len(problems) == 0 {
		problems = s.checkCanaries(slices.Sorted(maps.Keys(targets)))
	}
	return slices.SortedFunc(maps.Values(targets), func(a, b Target) int { return cmp.Compare(a.Cluster.Name, b.Cluster.Name) }), problems
}

func (s *Step) target(cluster fleet.Cluster) Target {
	seenAs := cluster
	if preview := s.previewEnvironment(); preview != nil && preview.Cluster == cluster.Name {
		seenAs = preview.Disguise(cluster)
	}
	t := Target{Cluster: cluster, overrides: override.For(seenAs, s.overrides)}
	t.Components = slices.DeleteFunc(componentNames(s.components), t.overrides.Excludes)
	return t
}

// namespace returns the namespace that a topology sets, or else the Application's.
func (s *Step) namespace(given string) string { return cmp.Or(given, s.app.Namespace) }

// Namespaces returns the target namespaces of all of the step's topologies.
func (s *Step) Namespaces() []string {
	var namespaces []string
	for _, t := range s.topologies {
		namespaces = append(namespaces, s.namespace(t.Namespace))
	}
	return namespaces
}

// ReferredSets returns the names of the sets that the step's overrides and checks are limited to.
func (s *Step) ReferredSets() []string {
	var sets []string
	for _, policy := range s.overrides {
		sets = append(sets, policy.Sets()...)
	}
	for _, check := range s.checks {
		sets = append(sets, check.ClusterSets...)
	}
	return sets
}
