// Package prune says what pruning an Application's departed clusters would
// delete, and what it would leave. It reads and writes nothing.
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

// The fates.
const (
	PruneDeleted PruneAction = "delete"
	// PruneRetained is for an object that holds data, or that a garbage-collect policy keeps.
	PruneRetained PruneAction = "retain"
	// PruneKept is for an object that is still needed, as one on the hub may be for other clusters.
	PruneKept PruneAction = "keep"
	// PruneForgotten is for an object on a cluster that is no longer registered, where it stays.
	PruneForgotten PruneAction = "forget"
)

// A ClusterPrune is what pruning would do on one departed cluster.
type ClusterPrune struct {
	Name string
	// StillSelected says that another step selects it, whose components stay.
	StillSelected bool
	// Changes says that there is something to ask the controller for.
	Changes bool
	Items   []PruneItem
}

// An PruneItem is an object, or a delegated component with all of its objects.
type PruneItem struct {
	Name string
	Fate PruneAction
}

// PreviewPrune returns what pruning some of the departed clusters of a report would do, by cluster.
func PreviewPrune(report Status, clusters []string, inventories []v1alpha1.ClusterInventory, policy velav1alpha1.GarbageCollectPolicySpec) []ClusterPrune {
	departures := map[string]Departure{}
	for _, d := range report.Departed {
		if slices.Contains(clusters, d.Cluster) {
			departures[d.Cluster] = d
		}
	}
	p := preview{policy: policy, needed: map[string]rollout.ObjectIndex[bool]{}}
	leaving, dropped := map[string][]v1alpha1.InventoryComponent{}, map[string][]v1alpha1.InventoryComponent{}
	for _, inventory := range inventories {
		cluster := inventory.Spec.Cluster
		dropped[cluster] = inventory.Spec.Dropped
		for _, c := range inventory.Spec.Components {
			if slices.Contains(clusters, cluster) && (c.Departed || !report.Selects(cluster)) {
				leaving[cluster] = append(leaving[cluster], c)
			} else {
				p.need(cluster, c)
			}
		}
	}
	var previews []ClusterPrune
	for _, name := range clusters {
		c, components := ClusterPrune{Name: name, StillSelected: report.Selects(name)}, leaving[name]
		if !c.StillSelected {
			// On a selected cluster these go when their revision completes, with no prune.
			components = slices.Concat(components, dropped[name])
		}
		c.Items = p.items(departures[name], components)
		c.Changes = len(leaving[name]) > 0 || slices.ContainsFunc(c.Items, func(item PruneItem) bool { return item.Fate != PruneRetained })
		previews = append(previews, c)
	}
	return previews
}

type preview struct {
	policy velav1alpha1.GarbageCollectPolicySpec
	// needed has the objects of the components that stay, by the cluster that they are on.
	needed map[string]rollout.ObjectIndex[bool]
}

// locate returns the cluster that has an object, and the object as it is known there.
func locate(cluster string, ref v1alpha1.ObjectReference) (string, v1alpha1.ObjectReference) {
	if ref.OnHub {
		cluster, ref.OnHub = fleet.Hub, false
	}
	return cluster, ref
}

func (p preview) need(cluster string, c v1alpha1.InventoryComponent) {
	for _, o := range c.Objects {
		home, ref := locate(cluster, o.ObjectReference)
		if p.needed[home] == nil {
			p.needed[home] = rollout.ObjectIndex[bool]{}
		}
		p.needed[home].Add(ref, true)
	}
}

func (p preview) items(d Departure, components []v1alpha1.InventoryComponent) []PruneItem {
	var items []PruneItem
	listed := map[string]bool{}
	add := func(name string, fate PruneAction) {
		if !listed[name] {
			listed[name], items = true, append(items, PruneItem{name, fate})
		}
	}
	for _, c := range components {
		if c.Delegated {
			add("the objects of component "+c.ID()+", which is delegated to KubeVela", p.delegatedFate(d))
		}
		for _, o := range c.Objects {
			name := o.String()
			if o.OnHub {
				name += ", on the hub"
			}
			add(name, p.fate(d, c, o))
		}
	}
	return items
}

func (p preview) fate(d Departure, c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject) PruneAction {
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

func (p preview) delegatedFate(d Departure) PruneAction {
	switch {
	case d.Detached:
		return PruneForgotten
	case p.policy.KeepLegacyResource:
		return PruneRetained
	}
	return PruneDeleted
}
