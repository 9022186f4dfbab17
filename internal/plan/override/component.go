package override

import (
	"encoding/json"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Component is as much of a component as componentOverrides can change.
// Components share what they have in common, so none is ever changed.
type Component struct {
	Properties map[string]any
	Traits     []Trait
	// Chart says that the property values holds a Helm chart's values.
	Chart bool
}

// ComponentOf decodes a component, with every digit of its integers.
func ComponentOf(spec common.ApplicationComponent) Component {
	decode := func(raw *runtime.RawExtension) (properties map[string]any) {
		if raw != nil {
			_ = kjson.Unmarshal(raw.Raw, &properties) // Rendering refuses what is no map.
		}
		return properties
	}
	c := Component{Properties: decode(spec.Properties)}
	for _, trait := range spec.Traits {
		c.Traits = append(c.Traits, Trait{Type: trait.Type, Properties: decode(trait.Properties)})
	}
	return c
}

// In returns a spec with the component's properties and traits in place of its own.
func (c Component) In(spec common.ApplicationComponent) common.ApplicationComponent {
	encode := func(properties map[string]any) *runtime.RawExtension {
		if properties == nil {
			return nil
		}
		raw, _ := json.Marshal(properties) // They were decoded from JSON.
		return &runtime.RawExtension{Raw: raw}
	}
	spec.Properties, spec.Traits = encode(c.Properties), nil
	for _, trait := range c.Traits {
		spec.Traits = append(spec.Traits, common.ApplicationTrait{Type: trait.Type, Properties: encode(trait.Properties)})
	}
	return spec
}

// An Origin is where something is written in a policy.
type Origin struct {
	Policy, Set string
	Path        *field.Path
}

// Blame says of problems which policy and set they are in.
func (o Origin) Blame(problems ...input.Problem) input.Problems {
	for i := range problems {
		problems[i].Policy, problems[i].Set = o.Policy, o.Set
	}
	return problems
}

// A ComponentRule is one componentOverrides item, with where it came from.
type ComponentRule struct {
	ComponentOverride
	Origin
}

func (r ComponentRule) patch() Component {
	return Component{Properties: r.Properties, Traits: r.Traits}
}

// addComponentRules adds, by component, the rules of the entries that an entry extends, and then its own.
func (p Policy) addComponentRules(rules map[string][]ComponentRule, matched *entry) {
	for _, e := range matched.lineage {
		for i, c := range e.ComponentOverrides {
			rules[c.Component] = append(rules[c.Component], ComponentRule{c, Origin{p.name, matched.ClusterSetName, e.path.Child("componentOverrides").Index(i)}})
		}
	}
}

// ComponentRules returns, by component, the rules of each entry that can match a cluster.
func (p Policy) ComponentRules() map[string][][]ComponentRule {
	entries := map[string][][]ComponentRule{}
	for _, e := range p.entries {
		rules := map[string][]ComponentRule{}
		if !e.isFragment() {
			p.addComponentRules(rules, e)
		}
		for name, own := range rules {
			entries[name] = append(entries[name], own)
		}
	}
	return entries
}

// Varies reports whether any of the cluster's componentOverrides is for a component.
func (o Overrides) Varies(component string) bool { return len(o.components[component]) > 0 }

// A Variation is what componentOverrides make of a component.
type Variation struct {
	// rules have no placeholders left.
	rules []ComponentRule
	// states has the component as it was written, and then as each rule left it.
	states []Component
}

// Result is the component after the last rule.
func (v Variation) Result() Component { return v.states[len(v.states)-1] }

// Vary applies the cluster's componentOverrides to the component of some name.
func (o Overrides) Vary(name string, written Component) (Variation, input.Problems) {
	return Vary(written, o.components[name], o.cluster)
}

// Vary applies some rules to a component, for a cluster.
func Vary(written Component, rules []ComponentRule, cluster fleet.Cluster) (Variation, input.Problems) {
	v := Variation{rules: slices.Clone(rules), states: []Component{written}}
	var problems input.Problems
	for i, r := range rules {
		s, m := substitution{cluster: cluster}, propertyMerge{}
		v.rules[i].ComponentOverride = s.componentOverride(r.ComponentOverride, r.Path)
		v.states = append(v.states, m.component(v.Result(), v.rules[i], written))
		sortByPath(m.problems)
		problems = append(problems, r.Blame(append(s.problems, m.problems...)...)...)
	}
	return v, problems
}
