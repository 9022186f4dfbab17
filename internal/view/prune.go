package view

import (
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A PruneAction is what pruning does to an object.
type PruneAction string

// The actions.
const (
	PruneDeleted PruneAction = "delete"
	// PruneRetained is for an object that holds data, or that a garbage-collect policy keeps.
	PruneRetained PruneAction = "retain"
	// PruneKept is for an object that is still needed, such as an object on the hub that other clusters share.
	PruneKept PruneAction = "keep"
	// PruneForgotten is for an object on a cluster that is no longer registered. It is only removed from the
	// inventory.
	PruneForgotten PruneAction = "forget"
)

// A ClusterPrune is what pruning would do on one departed cluster.
type ClusterPrune struct {
	Name string
	// StillSelected is true if another step still selects the cluster. That step's components stay.
	StillSelected bool
	// Changes is true if a prune would change anything, so that a request is needed.
	Changes bool
	Items   []PruneItem
}

// A PruneItem is an object, or a delegated component with all of its objects.
type PruneItem struct {
	Name   string
	Action PruneAction
}

// PreviewPrune returns what pruning would do on each of the given departed clusters.
func PreviewPrune(status Status, clusters []string, inventories []v1alpha1.ClusterInventory, policy velav1alpha1.GarbageCollectPolicySpec) []ClusterPrune {
	departures := map[string]Departure{}
	for _, d := range status.Departed {
		if slices.Contains(clusters, d.Cluster) {
			departures[d.Cluster] = d
		}
	}
	p := prunePreview{policy: policy, needed: map[string]rollout.ObjectIndex[bool]{}}
	leaving, dropped := map[string][]v1alpha1.InventoryComponent{}, map[string][]v1alpha1.InventoryComponent{}
	for _, inventory := range inventories {
		cluster := inventory.Spec.Cluster
		dropped[cluster] = inventory.Spec.Dropped
		for _, c := range inventory.Spec.Components {
			if slices.Contains(clusters, cluster) && (c.Departed || !status.Selects(cluster)) {
				leaving[cluster] = append(leaving[cluster], c)
			} else {
				p.need(cluster, c)
			}
		}
	}
	var previews []ClusterPrune
	for _, name := range clusters {
		c, components := ClusterPrune{Name: name, StillSelected: status.Selects(name)}, leaving[name]
		if !c.StillSelected {
			// On a selected cluster, dropped components are deleted when their revision completes, without a
			// prune.
			components = slices.Concat(components, dropped[name])
		}
		c.Items = p.items(departures[name], components)
		c.Changes = len(leaving[name]) > 0 || slices.ContainsFunc(c.Items, func(item PruneItem) bool { return item.Action != PruneRetained })
		previews = append(previews, c)
	}
	return previews
}

type prunePreview struct {
	policy velav1alpha1.GarbageCollectPolicySpec
	// needed has the objects of the components that stay, by the cluster that they are on.
	needed map[string]rollout.ObjectIndex[bool]
}

// locate returns the cluster that an object is on, which may be the hub, and the object's reference there.
func locate(cluster string, ref v1alpha1.ObjectReference) (string, v1alpha1.ObjectReference) {
	if ref.OnHub {
		cluster, ref.OnHub = fleet.Hub, false
	}
	return cluster, ref
}

func (p prunePreview) need(cluster string, c v1alpha1.InventoryComponent) {
	for _, o := range c.Objects {
		home, ref := locate(cluster, o.ObjectReference)
		if p.needed[home] == nil {
			p.needed[home] = rollout.ObjectIndex[bool]{}
		}
		p.needed[home].Add(ref, true)
	}
}

func (p prunePreview) items(d Departure, components []v1alpha1.InventoryComponent) []PruneItem {
	var items []PruneItem
	listed := map[string]bool{}
	add := func(name string, action PruneAction) {
		if !listed[name] {
			listed[name], items = true, append(items, PruneItem{name, action})
		}
	}
	for _, c := range components {
		if c.Delegated {
			add("the objects of component "+c.ID()+", which is delegated to KubeVela", p.delegatedAction(d))
		}
		for _, o := range c.Objects {
			name := o.String()
			if o.OnHub {
				name += ", on the hub"
			}
			add(name, p.action(d, c, o))
		}
	}
	return items
}

func (p prunePreview) action(d Departure, c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject) PruneAction {
	switch home, ref := locate(d.Cluster, o.ObjectReference); {
	case p.needed[home].Has(ref):
		return PruneKept
	case d.Detached && !o.OnHub:
		return PruneForgotten
	case rollout.IsRetained(p.policy, c, o):
		return PruneRetained
	}
	return PruneDeleted
}

func (p prunePreview) delegatedAction(d Departure) PruneAction {
	switch {
	case d.Detached:
		return PruneForgotten
	case p.policy.KeepLegacyResource:
		return PruneRetained
	}
	return PruneDeleted
}
