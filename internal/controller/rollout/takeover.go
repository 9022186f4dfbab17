package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// takeOverFromKubeVela moves into the inventories the objects that KubeVela's built-in steps applied at
// earlier revisions, and that clusterset-deploy steps now manage. KubeVela would otherwise delete them as
// soon as the workflow succeeded.
func (r *Reconciler) takeOverFromKubeVela(ctx context.Context, app *v1beta1.Application, state *appState, latest *rollout.Revision) error {
	if state.takenOver == latest || len(latest.Steps) == 0 {
		return nil
	}
	trackers, err := kubevela.ReadTrackers(ctx, r.live, app)
	if err != nil {
		return err
	}
	taken, byCluster := chooseTracked(trackers.Earlier(), &state.plans.newest.revision.Spec.Application, latest, state.plans.fleet)
	var hashes map[string]map[string]plan.RestartHashes
	if len(byCluster) > 0 {
		hashes = plan.BuiltInRestartHashes(ctx, state.plans.newest.planners, state.plans.fleet)
	}
	for cluster, objects := range byCluster {
		if err := state.target(cluster).update(ctx, r.hub, func(inventory v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
			return withTracked(inventory, objects, hashes[cluster], app.Namespace, latest.Name)
		}); err != nil {
			return err
		}
	}
	if err := trackers.Untrack(ctx, r.hub, taken); err != nil {
		return err
	}
	state.takenOver = latest
	return nil
}

// handBackToKubeVela removes from the inventories the objects that KubeVela's built-in steps have applied
// again. Their labels do not always show that, because an edit that is undone reuses the name of the earlier
// revision.
func (r *Reconciler) handBackToKubeVela(ctx context.Context, app *v1beta1.Application, state *appState, latest *rollout.Revision) error {
	if state.handedBack == latest || !kubevela.WorkflowSucceeded(app) || len(latest.BuiltInDeploys) == 0 {
		return nil
	}
	trackers, err := kubevela.ReadTrackers(ctx, r.live, app)
	if err != nil {
		return err
	}
	byCluster := map[string]rollout.Receipts{}
	for _, o := range trackers.Current() {
		receipts := byCluster[o.Cluster]
		receipts.Gone = append(receipts.Gone, o.ObjectReference)
		receipts.HandedOver = append(receipts.HandedOver, v1alpha1.InventoryObject{ObjectReference: o.ObjectReference, Applied: true})
		byCluster[o.Cluster] = receipts
	}
	for cluster, t := range state.allTargets() {
		if receipts, has := byCluster[cluster]; has {
			if err := t.update(ctx, r.hub, func(inventory v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
				return rollout.Acknowledge(inventory, receipts)
			}); err != nil {
				return err
			}
		}
	}
	state.handedBack = latest
	return nil
}

// chooseTracked returns the objects to take from KubeVela and, by cluster, those of them that go into an inventory.
func chooseTracked(earlier []kubevela.Tracked, app *v1beta1.Application, latest *rollout.Revision, clusters fleet.Fleet) ([]kubevela.Tracked, map[string][]kubevela.Tracked) {
	earlier = slices.DeleteFunc(earlier, func(o kubevela.Tracked) bool {
		_, registered := clusters.Get(o.Cluster)
		return o.Component == "" || o.GroupVersionKind().Group == v1alpha1.GroupVersion.Group || !registered ||
			slices.ContainsFunc(app.Spec.Policies, func(p v1beta1.AppPolicy) bool {
				return p.Name == o.Component && o.Cluster == fleet.Hub && o.Kind == "ConfigMap"
			})
	})
	if len(earlier) == 0 {
		return nil, nil
	}
	planned, onHub, deployed := map[string]rollout.ObjectIndex[v1alpha1.InventoryObject]{}, rollout.ObjectIndex[bool]{}, map[string]bool{}
	for _, step := range latest.Steps {
		for _, name := range step.Components {
			deployed[name] = true
		}
		for cluster, p := range step.Placements {
			if planned[cluster] == nil {
				planned[cluster] = rollout.ObjectIndex[v1alpha1.InventoryObject]{}
			}
			for _, c := range p.Components {
				for _, o := range c.Objects {
					if ref := o.ObjectReference; ref.OnHub {
						ref.OnHub = false
						onHub.Add(ref, true)
					} else {
						planned[cluster].Add(ref, o)
					}
				}
			}
		}
	}
	var taken []kubevela.Tracked
	byCluster, deployedByBuiltIn := map[string][]kubevela.Tracked{}, plan.BuiltInStepsDeploy(app, clusters)
	for _, o := range earlier {
		dropped := !slices.ContainsFunc(app.Spec.Components, func(c common.ApplicationComponent) bool { return c.Name == o.Component })
		// KubeVela may collect a dropped component only on clusters that it still deploys to.
		dropped = dropped && (planned[o.Cluster] != nil || o.Cluster != fleet.Hub && len(latest.BuiltInDeploys[o.Cluster]) == 0)
		switch {
		case o.Cluster == fleet.Hub && onHub.Has(o.ObjectReference):
			taken = append(taken, o) // Each cluster that shares it will list it.
		case planned[o.Cluster].Has(o.ObjectReference) || !deployedByBuiltIn(o.Cluster, o.Component) && (deployed[o.Component] || dropped):
			taken, byCluster[o.Cluster] = append(taken, o), append(byCluster[o.Cluster], o)
		}
	}
	return taken, byCluster
}

// withTracked adds objects to an inventory as they are, without manifests. It skips objects that have already
// received the latest revision.
func withTracked(inventory v1alpha1.ClusterInventorySpec, objects []kubevela.Tracked, hashes map[string]plan.RestartHashes, namespace, latest string) v1alpha1.ClusterInventorySpec {
	listed := rollout.IndexObjects(slices.DeleteFunc(slices.Clone(inventory.Components), func(c v1alpha1.InventoryComponent) bool {
		return c.Revision != latest
	}))
	var components []v1alpha1.InventoryComponent
	for _, o := range slices.Backward(objects) {
		if listed.Has(o.ObjectReference) {
			continue
		}
		i := slices.IndexFunc(components, func(c v1alpha1.InventoryComponent) bool { return c.Name == o.Component })
		if i < 0 {
			i, components = len(components), append(components, v1alpha1.InventoryComponent{Name: o.Component, Namespace: cmp.Or(o.Namespace, namespace)})
		}
		entry := v1alpha1.InventoryObject{ObjectReference: o.ObjectReference, Trait: o.Trait, Applied: true, GarbageCollect: o.Keep}
		if o.Trait == "" {
			entry.RestartHashes = hashes[o.Component]
		}
		components[i].Objects, components[i].Revision = append(components[i].Objects, entry), cmp.Or(components[i].Revision, o.Revision)
		listed.Add(o.ObjectReference, entry)
	}
	if len(components) == 0 {
		return inventory
	}
	return rollout.Put(inventory, components, time.Now())
}
