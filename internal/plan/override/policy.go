package override

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Policy is a parsed clusterset-override policy. It has passed the checks that need no cluster.
type Policy struct {
	name    string
	entries []*entry
}

type entry struct {
	Entry
	path     *field.Path
	selector labels.Selector
	// lineage lists the entries that this one extends, directly or not, each once. The entry itself comes last.
	lineage []*entry
}

// isFragment reports whether the entry selects no cluster, and exists only to be extended.
func (e *entry) isFragment() bool { return e.ClusterSetName == "" && e.ClusterSelector == nil }

func (e *entry) appliesTo(c fleet.Cluster) bool {
	return !e.isFragment() && (e.ClusterSetName == "" || c.In(e.ClusterSetName)) && e.selector.Matches(labels.Set(c.Labels))
}

// Parse reads a policy's properties, which are written at path. components lists the
// component names that the policy may use.
func Parse(name string, properties []byte, path *field.Path, components []string) (Policy, input.Problems) {
	var spec Spec
	if problems := input.Decode(properties, &spec, path); len(problems) > 0 {
		return Policy{}, problems.InPolicy(name)
	}
	var problems input.Problems
	policy := Policy{name: name}
	named := map[string]*entry{}
	for i, written := range spec.ClusterSetOverrides {
		e := &entry{Entry: written, path: path.Child("clusterSetOverrides").Index(i), selector: labels.Everything()}
		policy.entries = append(policy.entries, e)
		found := e.check(components)
		if named[e.Name] != nil {
			found = append(found, input.ProblemAt(e.path.Child("name"), "two entries are named %q; rename one", e.Name))
		} else if e.Name != "" {
			named[e.Name] = e
		}
		for _, p := range found {
			p.Set = e.ClusterSetName
			problems = append(problems, p)
		}
	}
	for _, e := range policy.entries {
		problems = append(problems, e.traceLineage(named, nil)...)
	}
	return policy, problems.InPolicy(name)
}

// traceLineage fills in e.lineage. trail lists the entries on the way here, to detect cycles.
func (e *entry) traceLineage(named map[string]*entry, trail []string) input.Problems {
	if e.lineage != nil {
		return nil
	}
	var problems input.Problems
	var lineage []*entry
	trail = append(trail, e.Name)
	for i, name := range e.Extends {
		at, parent := e.path.Child("extends").Index(i), named[name]
		if parent == nil {
			problems = append(problems, input.ProblemAt(at, "no entry of this policy is named %q%s", name, input.Suggest(name, slices.Collect(maps.Keys(named)))))
			continue
		}
		if start := slices.Index(trail, name); start >= 0 {
			problems = append(problems, input.ProblemAt(at, "extends forms a cycle: %s -> %s; remove one link", strings.Join(trail[start:], " -> "), name))
			continue
		}
		problems = append(problems, parent.traceLineage(named, trail)...)
		for _, ancestor := range parent.lineage {
			if !slices.Contains(lineage, ancestor) {
				lineage = append(lineage, ancestor)
			}
		}
	}
	e.lineage = append(lineage, e)
	return problems
}

// CheckSets refuses entries for unknown sets, whose names are probably misspelled. mentioned lists the sets that the
// step's topologies name, which count as known.
func (p Policy) CheckSets(f fleet.Fleet, mentioned []string) input.Problems {
	var problems input.Problems
	for _, e := range p.entries {
		set, at := e.ClusterSetName, e.path.Child("clusterSetName")
		if err := f.SetError(set); err != nil {
			problems = append(problems, input.ProblemAt(at, "ClusterSet %q has a bad selector; correct it: %v", set, err))
		}
		if set != "" && !e.Optional && !f.HasSet(set) && !slices.Contains(mentioned, set) {
			problems = append(problems, input.ProblemAt(at, "set %q has no member and no ClusterSet object, and the entry is not optional%s",
				set, input.Suggest(set, append(f.SetNames(), mentioned...))))
		}
	}
	return problems.InPolicy(p.name)
}

// Overrides holds the overrides that apply to one cluster, in order.
type Overrides struct {
	cluster  fleet.Cluster
	excluded []string
	// components is keyed by component name.
	components map[string][]ComponentRule
	rules      []rule
}

// A rule is one manifestOverrides item, together with where it is written.
type rule struct {
	*ManifestOverride
	policy, set string
	path        *field.Path
}

// For returns the overrides that the policies have for a cluster.
func For(cluster fleet.Cluster, policies []Policy) Overrides {
	o := Overrides{cluster: cluster, components: map[string][]ComponentRule{}}
	for _, policy := range policies {
		for _, matched := range policy.entries {
			if !matched.appliesTo(cluster) {
				continue
			}
			policy.addComponentRules(o.components, matched)
			for _, e := range matched.lineage {
				o.excluded = append(o.excluded, e.ExcludeComponents...)
				for i := range e.ManifestOverrides {
					o.rules = append(o.rules, rule{&e.ManifestOverrides[i], policy.name, matched.ClusterSetName, e.path.Child("manifestOverrides").Index(i)})
				}
			}
		}
	}
	return o
}

// Excludes reports whether a component is excluded from the cluster.
func (o Overrides) Excludes(component string) bool { return slices.Contains(o.excluded, component) }

// ChangesManifests reports whether the policy has any manifestOverrides.
func (p Policy) ChangesManifests() bool {
	return slices.ContainsFunc(p.entries, func(e *entry) bool { return len(e.ManifestOverrides) > 0 })
}

// Sets returns the names of the sets that the policy has entries for.
func (p Policy) Sets() []string {
	var sets []string
	for _, e := range p.entries {
		if e.ClusterSetName != "" {
			sets = append(sets, e.ClusterSetName)
		}
	}
	return sets
}
