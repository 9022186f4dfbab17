package plan

import (
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// componentRules returns the componentOverrides of the step's policies, by component and then by policy entry.
func (s *Step) componentRules() map[string][][]override.ComponentRule {
	entries := map[string][][]override.ComponentRule{}
	for _, policy := range s.overrides {
		for name, own := range policy.ComponentRules() {
			entries[name] = append(entries[name], own...)
		}
	}
	return entries
}

// An overriddenTrait is a trait in a componentOverrides item. Its Path points at the trait's type.
type overriddenTrait struct {
	override.Trait
	override.Origin
}

// traitsIn returns the traits in some entries. A trait that several entries inherit is listed once.
func traitsIn(entries [][]override.ComponentRule) []overriddenTrait {
	var traits []overriddenTrait
	seen := map[string]bool{}
	for _, r := range slices.Concat(entries...) {
		for i, trait := range r.Traits {
			origin := r.Origin
			if origin.Path = r.Path.Child("traits").Index(i).Child("type"); !seen[origin.Path.String()] {
				seen[origin.Path.String()], traits = true, append(traits, overriddenTrait{trait, origin})
			}
		}
	}
	return traits
}

// addedTraits returns the traits that componentOverrides may add to the step's components.
func (s *Step) addedTraits() []overriddenTrait {
	var traits []overriddenTrait
	entries := s.componentRules()
	for _, c := range s.components {
		traits = append(traits, traitsIn(entries[c.Name])...)
	}
	return slices.DeleteFunc(traits, func(t overriddenTrait) bool { return t.Disable })
}

// checkComponentOverrides checks each of the step's components against its componentOverrides. It refuses to disable a
// trait that the component does not have, and refuses a placeholder outside an override, where nothing would replace it.
func checkComponentOverrides(s *Step) input.Problems {
	var problems input.Problems
	entries := s.componentRules()
	for _, c := range s.components {
		problems = append(problems, checkDisabled(c, traitsIn(entries[c.Name]))...)
		if !mentionsCluster(c) {
			continue
		}
		for _, found := range override.ComponentOf(c).Placeholders(nil) {
			problems = append(problems, s.placeholderProblem(c.Name, found))
		}
	}
	return problems
}

// unescapeComponents turns each escaped placeholder in the components' own properties into its literal text.
func (s *Step) unescapeComponents() {
	for i, c := range s.components {
		if mentionsCluster(c) {
			s.components[i] = override.ComponentOf(c).Unescaped().In(c)
		}
	}
}

// mentionsCluster reports whether a component or one of its traits may contain a placeholder, escaped or not.
func mentionsCluster(c common.ApplicationComponent) bool {
	return override.MentionsCluster(kubevela.RawProperties(c.Properties)) ||
		slices.ContainsFunc(c.Traits, func(t common.ApplicationTrait) bool {
			return override.MentionsCluster(kubevela.RawProperties(t.Properties))
		})
}

// checkDisabled refuses to disable a trait that the component has on no cluster,
// because its type is probably misspelled.
func checkDisabled(c common.ApplicationComponent, traits []overriddenTrait) input.Problems {
	if len(traits) == 0 {
		return nil
	}
	var problems input.Problems
	var known []string
	for _, trait := range c.Traits {
		known = append(known, override.Trait{Type: trait.Type}.Definition())
	}
	for _, trait := range traits {
		if !trait.Disable {
			known = append(known, trait.Definition())
		}
	}
	for _, trait := range traits {
		if trait.Type != "" && !slices.Contains(known, trait.Definition()) {
			problems = append(problems, trait.Attribute(input.ProblemAt(trait.Path,
				"component %q has no trait %q to disable%s", c.Name, trait.Type, input.Suggest(trait.Type, known)))...)
		}
	}
	return problems
}

// placeholderProblem adds the full message and path to a problem that Component.Placeholders returned.
func (s *Step) placeholderProblem(component string, found input.Problem) input.Problem {
	written := found.Message
	found.Message = fmt.Sprintf("component %q: nothing replaces %s in a component's own properties; "+
		"set this value in the componentOverrides of a %s policy, or write $%[2]s for the text itself", component, written, TypeOverride)
	if i := slices.Index(componentNames(s.app.Spec.Components), component); i >= 0 {
		own := override.ComponentOf(s.app.Spec.Components[i]).Placeholders(nil)
		if slices.ContainsFunc(own, func(p input.Problem) bool { return p.Path == found.Path }) {
			found.Path = s.componentPath(component).String() + "." + found.Path
			return found
		}
	}
	// The placeholder comes from one of KubeVela's override policies.
	found.Path = s.componentPath(component).String()
	for i, policy := range s.app.Spec.Policies {
		if policy.Type == v1alpha1.OverridePolicyType && slices.Contains(s.policies, policy.Name) && override.MentionsCluster(kubevela.RawProperties(policy.Properties)) {
			found.Path, found.Policy = field.NewPath("spec", "policies").Index(i).Child("properties").String(), policy.Name
		}
	}
	return found
}

// checkAddedKnativeTraits runs CheckKnativeTraits on the traits that componentOverrides add to the step's components.
func (s *Step) checkAddedKnativeTraits(types []string) input.Problems {
	var problems input.Problems
	entries := s.componentRules()
	for _, c := range s.components {
		for _, trait := range traitsIn(entries[c.Name]) {
			// A trait that the component already has is checked with the component, which may
			// set the properties that make it work.
			has := slices.ContainsFunc(c.Traits, func(own common.ApplicationTrait) bool { return trait.SameType(override.Trait{Type: own.Type}) })
			if trait.Disable || has || !slices.Contains(types, c.Type) {
				continue
			}
			for _, refused := range render.CheckKnativeTraits(override.Component{Traits: []override.Trait{trait.Trait}}.In(c)) {
				problems = append(problems, trait.Attribute(input.ProblemAt(trait.Path, "component %q: %s", c.Name, refused.Message))...)
			}
		}
	}
	return problems
}
