package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/override"
	"github.com/flotilla-oam/flotilla/internal/problem"
)

// A Target is a cluster that a step selects.
type Target struct {
	Cluster clusterset.Cluster
	// Namespace is the topology's, or empty.
	Namespace string
	// Components names what the cluster gets.
	Components []string

	overrides override.Overrides
}

// Select returns the step's targets, by name, without rendering anything. It
// returns those that it finds even when it also reports problems with the fleet.
func (s *Step) Select(fleet clusterset.Fleet) ([]Target, problem.List) {
	if len(s.Problems) > 0 {
		return nil, s.Problems
	}
	var problems problem.List
	var mentioned []string
	targets := map[string]Target{}
	for _, t := range s.topologies {
		mentioned = append(mentioned, t.Sets...)
		clusters, found := t.Select(fleet)
		for _, cluster := range clusters {
			earlier, taken := targets[cluster.Name]
			if !taken {
				targets[cluster.Name] = s.target(cluster, t.Namespace)
			} else if a, b := s.namespaceOf(earlier), cmp.Or(t.Namespace, s.app.Namespace); a != b {
				p := problem.At(s.path.Child("policies"), "selected for namespace %q and also for %q, but a cluster gets each component once; exclude it from one topology", a, b)
				p.Clusters = []string{cluster.Name}
				found = append(found, p)
			}
		}
		problems = append(problems, found.InPolicy(t.policy)...)
	}
	for _, policy := range s.overrides {
		problems = append(problems, policy.CheckSets(fleet, mentioned)...)
	}
	if len(problems) == 0 {
		problems = s.checkCanaries(slices.Sorted(maps.Keys(targets)))
	}
	return slices.SortedFunc(maps.Values(targets), func(a, b Target) int { return cmp.Compare(a.Cluster.Name, b.Cluster.Name) }), problems
}

func (s *Step) target(cluster clusterset.Cluster, namespace string) Target {
	t := Target{Cluster: cluster, Namespace: namespace, overrides: override.For(cluster, s.overrides)}
	t.Components = slices.DeleteFunc(componentNames(s.components), t.overrides.Excludes)
	return t
}

func (s *Step) namespaceOf(t Target) string { return cmp.Or(t.Namespace, s.app.Namespace) }
