package diff

import (
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// WithKept marks what an edit takes out of the plan, but is sure to leave on the clusters:
// the workloads of departed clusters, and retained objects. Nothing is kept on a deleted cluster.
func (r Report) WithKept(before, after *v1beta1.Application, deletedClusters []string) Report {
	if len(plan.StockStepNames(before))+len(plan.StockStepNames(after)) > 0 {
		return r // KubeVela's own steps delete what they no longer apply.
	}
	departs := keepsDeparted(plan.Steps(before), plan.Steps(after))
	retains := !hasGarbageCollect(before) && !hasGarbageCollect(after)
	var groups []Group
	for _, g := range r.Groups {
		deleted := g
		deleted.Clusters = slices.DeleteFunc(slices.Clone(g.Clusters), func(name string) bool { return !slices.Contains(deletedClusters, name) })
		g.Clusters = slices.DeleteFunc(slices.Clone(g.Clusters), func(name string) bool { return slices.Contains(deletedClusters, name) })
		g.Kept, g.Objects = g.Action == Removed && departs, slices.Clone(g.Objects)
		for i, o := range g.Objects {
			protected := slices.Contains(rollout.ProtectedKinds, schema.GroupKind{Group: o.Group, Kind: o.Kind})
			g.Objects[i].Kept = g.Kept || o.Action == Removed && protected && retains
		}
		groups = append(groups, deleted, g)
	}
	r.Groups = append([]Group{}, slices.DeleteFunc(groups, func(g Group) bool { return len(g.Clusters) == 0 })...)
	return r
}

// keepsDeparted reports whether every step stays, and none prunes.
func keepsDeparted(before, after []*plan.Step) bool {
	isGone := func(old *plan.Step) bool {
		return !slices.ContainsFunc(after, func(s *plan.Step) bool { return s.Name == old.Name })
	}
	return !slices.ContainsFunc(before, isGone) && !slices.ContainsFunc(after, func(s *plan.Step) bool { return s.Prune })
}

func hasGarbageCollect(app *v1beta1.Application) bool {
	return slices.ContainsFunc(app.Spec.Policies, func(p v1beta1.AppPolicy) bool { return p.Type == velav1alpha1.GarbageCollectPolicyType })
}
