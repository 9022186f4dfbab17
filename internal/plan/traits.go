package plan

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// TraitTypes returns, by cluster, the types of the traits that a component has in clusterset-deploy steps after all
// overrides. It renders nothing.
func TraitTypes(app *v1beta1.Application, f fleet.Fleet, component string) map[string][]string {
	types := map[string][]string{}
	for _, s := range Steps(app) {
		i := slices.Index(s.Components(), component)
		if i < 0 {
			continue
		}
		written := writtenComponent(s.components[i])
		targets, _ := s.Select(f) // The plan reports the problems. A missing cluster gets nothing.
		for _, t := range targets {
			variation, problems := t.overrides.Vary(component, written)
			if len(problems) > 0 || t.overrides.Excludes(component) {
				continue
			}
			for _, trait := range variation.Result().Traits {
				types[t.Cluster.Name] = append(types[t.Cluster.Name], trait.Type)
			}
		}
	}
	return types
}

// MayHaveTraits reports whether a component of the step has a trait on any cluster.
func (s *Step) MayHaveTraits(component string) bool {
	i := slices.Index(s.Components(), component)
	return i >= 0 && len(s.components[i].Traits)+len(traitsIn(s.componentRules()[component])) > 0
}
