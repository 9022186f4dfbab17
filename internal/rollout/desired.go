package rollout

import (
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// kept is what children may go on carrying under the latest revision.
type kept struct {
	// components are by cluster: those that some step has for it, whether or not
	// its turn has come, and those of steps that it has departed from.
	components map[string][]string
	// all is set while some step cannot tell which clusters it wants.
	all bool
}

func (w world) kept() kept {
	k := kept{components: map[string][]string{}}
	for _, s := range w.latest.steps {
		for _, cluster := range w.departed(s) {
			k.components[cluster] = append(k.components[cluster], w.unclaimed(cluster)...)
		}
		if !w.deploying(s) && len(s.problems) > 0 {
			k.all = true
		}
		for cluster, p := range s.placements {
			k.components[cluster] = append(k.components[cluster], p.components...)
			if len(p.problems) > 0 {
				// The exclusions of a faulty plan count no more than the rest of it.
				k.components[cluster] = append(k.components[cluster], carried(w.children[cluster])...)
			}
		}
	}
	return k
}

// offer returns the parts that a step gives a cluster. Where two steps have one
// component, it is the later one's from when that starts.
func (w world) offer(s *step, cluster string) []child.Part {
	parts := s.placements[cluster].parts
	for _, later := range w.latest.steps[slices.Index(w.latest.steps, s)+1:] {
		if claimed := later.placements[cluster].components; len(claimed) > 0 && w.hasStarted(later) {
			parts = slices.DeleteFunc(slices.Clone(parts), func(p child.Part) bool {
				return slices.Contains(claimed, p.Component.Name) && slices.Contains(carried(w.children[cluster]), p.Component.Name)
			})
		}
	}
	return parts
}

// latestChild returns a cluster's child with some parts of the latest revision.
func (w world) latestChild(cluster string, k kept, parts []child.Part) *v1beta1.Application {
	keeps := func(component string) bool { return k.all || slices.Contains(k.components[cluster], component) }
	return w.childWith(w.parent, w.latest, cluster, keeps, parts)
}

// childWith returns a cluster's child with some parts, of which the last of a name
// counts, and with those that it keeps of its own. That is nil if there are none.
func (w world) childWith(identity *v1beta1.Application, at *revision, cluster string, keeps func(string) bool, parts []child.Part) *v1beta1.Application {
	byName := map[string]child.Part{}
	if existing := w.children[cluster]; existing != nil {
		for _, part := range child.Parts(existing) {
			if keeps(part.Component.Name) {
				byName[part.Component.Name] = part
			}
		}
	}
	for _, part := range parts {
		byName[part.Component.Name] = part
	}
	if len(byName) == 0 {
		return nil
	}
	return child.New(identity, at.app, cluster, slices.SortedFunc(maps.Values(byName), func(a, b child.Part) int {
		return plan.CompareComponents(at.app, a.Component.Name, b.Component.Name)
	}))
}
