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

// A Component holds the parts of a component that componentOverrides can change. Components share their unchanged
// data, so they must not be modified.
type Component struct {
	Properties map[string]any
	Traits     []Trait
	// Chart is set if the property "values" holds a Helm chart's values.
	Chart bool
}

// ComponentOf decodes a component. Large integers keep their exact value.
func ComponentOf(spec common.ApplicationComponent) Component {
	decode := func(raw *runtime.RawExtension) (properties map[string]any) {
		if raw != nil {
			_ = kjson.Unmarshal(raw.Raw, &properties) // Rendering reports properties that are not a map.
		}
		return properties
	}
	c := Component{Properties: decode(spec.Properties)}
	for _, trait := range spec.Traits {
		c.Traits = append(c.Traits, Trait{Type: trait.Type, Properties: decode(trait.Properties)})
	}
	return c
}

// In returns a copy of spec that has this component's properties and traits.
func (c Component) In(spec common.ApplicationComponent) common.ApplicationComponent {
	encode := func(properties map[string]any) *runtime.RawExtension {
		if properties == nil {
			return nil
		}
		raw, _ := json.Marshal(properties) // Decoded JSON can always be encoded.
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

// Attribute sets the origin's policy and set on each problem, and returns the problems.
func (o Origin) Attribute(problems ...input.Problem) input.Problems {
	for i := range problems {
		problems[i].Policy, problems[i].Set = o.Policy, o.Set
	}
	return problems
}

// A ComponentRule is one componentOverrides item, together with where it is written.
type ComponentRule struct {
	ComponentOverride
	Origin
}

func (r ComponentRule) patch() Component {
	return Component{Properties: r.Properties, Traits: r.Traits}
}

// addComponentRules adds an entry's componentOverrides to rules, which is keyed by
// component. Inherited ones come first.
func (p Policy) addComponentRules(rules map[string][]ComponentRule, matched *entry) {
	for _, e := range matched.lineage {
		for i, c := range e.ComponentOverrides {
			rules[c.Component] = append(rules[c.Component], ComponentRule{c, Origin{p.name, matched.ClusterSetName, e.path.Child("componentOverrides").Index(i)}})
		}
	}
}

// ComponentRules returns the rules of the entries that can match a cluster, by component and then by entry.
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

// Varies reports whether any of the cluster's componentOverrides applies to a component.
func (o Overrides) Varies(component string) bool { return len(o.components[component]) > 0 }

// A Variation is the result of applying componentOverrides to a component, with every intermediate state.
type Variation struct {
	// rules have their placeholders already replaced.
	rules []ComponentRule
	// states holds the original component, followed by the result of each rule.
	states []Component
}

// Result returns the component after the last rule.
func (v Variation) Result() Component { return v.states[len(v.states)-1] }

// Vary applies the cluster's componentOverrides to the named component.
func (o Overrides) Vary(name string, written Component) (Variation, input.Problems) {
	return Vary(written, o.components[name], o.cluster)
}

// Vary applies rules to a component, and fills in their placeholders from a cluster.
func Vary(written Component, rules []ComponentRule, cluster fleet.Cluster) (Variation, input.Problems) {
	v := Variation{rules: slices.Clone(rules), states: []Component{written}}
	var problems input.Problems
	for i, r := range rules {
		s, m := substitution{cluster: cluster}, propertyMerge{}
		v.rules[i].ComponentOverride = s.componentOverride(r.ComponentOverride, r.Path)
		v.states = append(v.states, m.component(v.Result(), v.rules[i], written))
		sortByPath(m.problems)
		problems = append(problems, r.Attribute(append(s.problems, m.problems...)...)...)
	}
	return v, problems
}
