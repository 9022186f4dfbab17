package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// An Edit is the change to an Application that a Report describes.
type Edit struct {
	Before, After Side
	// Leaving has the clusters that the edit takes out of the fleet, each as Destroying or Detaching.
	Leaving map[string]rollout.Membership
}

// A Side is one version of an Application, with the fleet that it is planned for.
type Side struct {
	Application *v1beta1.Application
	Fleet       fleet.Fleet
}

// MarkKept returns the report with Kept set on the removed objects that would stay on their clusters once the edit
// has rolled out, and on the clusters that would be departed. It splits a group whose clusters differ in what they
// keep. The report must come from comparing Planned or Deployed states, or from Live.
//
// The controller's own decisions give the answer: see simulate.
func (r Report) MarkKept(edit Edit) (Report, error) {
	if !slices.ContainsFunc(r.Groups, Group.removesObjects) {
		return r, nil
	}
	removal, err := predictRemoval(edit, r.before, r.after)
	if err != nil {
		return r, err
	}
	groups := []Group{}
	for _, g := range r.Groups {
		first := len(groups)
		for _, cluster := range g.Clusters {
			marked := removal.mark(g, cluster)
			if i := slices.IndexFunc(groups[first:], marked.keepsSame); i >= 0 {
				groups[first+i].Clusters = append(groups[first+i].Clusters, cluster)
			} else {
				groups = append(groups, marked)
			}
		}
	}
	r.Groups = groups
	return r, nil
}

func (g Group) removesObjects() bool {
	return slices.ContainsFunc(g.Objects, func(o Object) bool { return o.Action == Removed })
}

// keepsSame reports whether two parts of one group keep the same objects.
func (g Group) keepsSame(other Group) bool {
	return g.Kept == other.Kept && slices.EqualFunc(g.Objects, other.Objects, func(a, b Object) bool { return a.Kept == b.Kept })
}

// A removal is what an edit deletes, by cluster.
type removal map[string]clusterRemoval

type clusterRemoval struct {
	deleted rollout.ObjectIndex[bool]
	// hasComponents is true if the cluster's inventory still has components after the rollout.
	hasComponents bool
}

// mark returns one cluster's part of a group, with Kept set.
func (r removal) mark(g Group, cluster string) Group {
	g.Clusters, g.Objects = []string{cluster}, slices.Clone(g.Objects)
	g.Kept = g.Action == Removed && r[cluster].hasComponents
	for i, o := range g.Objects {
		if g.ByName {
			o.Namespace, o.Name = strings.ReplaceAll(o.Namespace, ClusterName, cluster), strings.ReplaceAll(o.Name, ClusterName, cluster)
		}
		g.Objects[i].Kept = o.Action == Removed && !r[cluster].deleted.Has(o.reference())
	}
	return g
}

func predictRemoval(edit Edit, before, after State) (removal, error) {
	var policy velav1alpha1.GarbageCollectPolicySpec
	if err := delivery.ReadPolicy(edit.After.Application, &policy); err != nil {
		return nil, err
	}
	deployed, err := deployedComponents(edit.Before, before)
	if err != nil {
		return nil, fmt.Errorf("the old Application: %w", err)
	}
	latest := revisionOf(edit, after)
	clusters, takesOver := map[string]rollout.Cluster{}, takeoverTest(edit.After, latest)
	for _, name := range keysOfBoth(before, after) {
		cluster := rollout.Cluster{Membership: edit.Leaving[name], Reach: rollout.Reachability{Up: true}}
		for _, c := range deployed[name] {
			if !c.byKubeVela || takesOver(name, c.Name) {
				cluster.Inventory.Components = append(cluster.Inventory.Components, c.InventoryComponent)
			}
		}
		clusters[name] = cluster
	}
	result, err := simulate(latest, policy, clusters)
	if err != nil {
		return nil, err
	}
	for name, components := range deployed {
		for _, c := range components {
			leftToKubeVela := c.byKubeVela && !takesOver(name, c.Name)
			for _, o := range c.Objects {
				// No policy keeps an object in a vCluster that is deleted.
				if edit.Leaving[name] == rollout.Destroying && !o.OnHub || leftToKubeVela && kubeVelaDeletes(policy, c.InventoryComponent, o) {
					result[name].deleted.Add(o.ObjectReference, true)
				}
			}
		}
	}
	return result, nil
}

// takeoverTest returns a function that reports whether the controller would move a component from one of KubeVela's
// own steps to a cluster's inventory. It mirrors the controller's choice among KubeVela's tracked objects.
func takeoverTest(after Side, latest *rollout.Revision) func(cluster, component string) bool {
	staysWithKubeVela := plan.BuiltInStepsDeploy(after.Application, after.Fleet)
	return func(cluster, component string) bool {
		if len(latest.Steps) == 0 || staysWithKubeVela(cluster, component) {
			return false
		}
		var deployed, selected bool
		for _, step := range latest.Steps {
			_, selects := step.Placements[cluster]
			deployed, selected = deployed || slices.Contains(step.Components, component), selected || selects
		}
		dropped := !slices.Contains(latest.Components, component)
		return deployed || dropped && (selected || cluster != fleet.Hub && len(latest.BuiltInDeploys[cluster]) == 0)
	}
}

// kubeVelaDeletes reports whether KubeVela deletes an object that one of its own steps no longer applies. It protects
// no kind, and it uses the strategy that the object was applied with.
func kubeVelaDeletes(policy velav1alpha1.GarbageCollectPolicySpec, c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject) bool {
	orphaned, _ := policy.FindDeleteOption(rollout.Selectable(c, o))
	strategy := cmp.Or(velav1alpha1.GarbageCollectStrategy(o.GarbageCollect), velav1alpha1.GarbageCollectStrategyOnAppUpdate)
	return !policy.KeepLegacyResource && !orphaned && strategy == velav1alpha1.GarbageCollectStrategyOnAppUpdate
}
