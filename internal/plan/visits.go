package plan

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Visit is what one step deploys to one cluster.
type Visit struct {
	Step string
	// Policies has the names of the policies that the step lists.
	Policies []string
	// Components includes those that an override excludes from the cluster, and Excluded has only those.
	Components, Excluded []string
	// Namespaces lists the target namespaces. An empty string means the Application's.
	Namespaces []string
}

// Visits returns the enabled steps that deploy to a cluster, in order, whether they are Flotilla's or KubeVela's. It
// renders nothing, and ignores the problems of other clusters.
func Visits(app *v1beta1.Application, f fleet.Fleet, cluster string) ([]Visit, input.Problems) {
	var visits []Visit
	var problems input.Problems
	for _, s := range everyStep(app) {
		problems = append(problems, s.Problems...)
		targets, _ := s.Select(f)
		i := slices.IndexFunc(targets, func(t Target) bool { return t.Cluster.Name == cluster })
		if i < 0 || s.Disabled {
			continue
		}
		excluded := slices.DeleteFunc(s.Components(), func(name string) bool { return slices.Contains(targets[i].Components, name) })
		visits = append(visits, Visit{s.Name, s.policies, s.Components(), excluded, targets[i].Namespaces})
	}
	return visits, problems
}
