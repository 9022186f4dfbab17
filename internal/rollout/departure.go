package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A departure is what a cluster still has only because a step selected it in the past.
type departure struct {
	components []v1alpha1.InventoryComponent
	// from is the step that the cluster has left, or the last step if that one no longer exists. It is nil if
	// the revision has no steps.
	from *Step
	// hasDroppedObjects is true if no step selects the cluster, and it has dropped objects that a prune would remove.
	hasDroppedObjects bool
}

// removable reports whether pruning would remove anything. It would not if only retained objects are left.
func (gone departure) removable() bool { return len(gone.components) > 0 || gone.hasDroppedObjects }

// departureOf returns a cluster's departure, and false if the cluster has not departed from any step.
func (d *decision) departureOf(cluster string) (departure, bool) {
	c := d.Clusters[cluster]
	var gone departure
	note := func(held v1alpha1.InventoryComponent) bool {
		from, departed := d.departedFrom(cluster, held)
		if departed && gone.from == nil {
			gone.from = from
		}
		return departed
	}
	gone.components = c.componentsWhere(note)
	unselected := !c.Inventory.Empty() && !d.Latest.selects(cluster)
	if unselected {
		for _, dropped := range c.Inventory.Dropped {
			note(dropped)
		}
	}
	if n := len(d.Latest.Steps); gone.from == nil && n > 0 {
		gone.from = d.Latest.Steps[n-1]
	}
	gone.hasDroppedObjects = unselected && (c.Membership == Detached && len(c.Inventory.Dropped) > 0 || d.hasRemovable(cluster))
	return gone, len(gone.components) > 0 || unselected
}

// departedFrom reports whether a component is on a cluster only because the cluster was selected for it in
// the past. It also returns the step that the cluster has left, if that step still exists.
func (d *decision) departedFrom(cluster string, held v1alpha1.InventoryComponent) (*Step, bool) {
	if d.Latest.coversComponent(cluster, held) {
		return nil, false
	}
	if s := d.Latest.Step(held.Step); s != nil && !d.Latest.selectsNamespaceOf(s, cluster, held) {
		return s, true
	}
	for _, s := range slices.Backward(d.Latest.Steps) {
		if slices.Contains(s.Components, held.Name) {
			return s, true
		}
	}
	// The step and the component may both have been renamed. Only the objects then show that the component
	// still exists, and was not dropped.
	for _, s := range d.Latest.Steps {
		if !s.selects(cluster) && listsAny(d.objectsOf(s), held) && !listsAny(IndexObjects(d.Latest.placement(cluster).Components), held) {
			return s, true
		}
	}
	return nil, held.Departed || !d.Latest.selects(cluster)
}

func listsAny[T any](index ObjectIndex[T], c v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return index.Has(o.ObjectReference) })
}

// objectsOf returns the objects that a step deploys to any cluster.
func (d *decision) objectsOf(s *Step) ObjectIndex[bool] {
	if d.stepObjects[s] == nil {
		index := ObjectIndex[bool]{}
		for _, p := range s.Placements {
			for _, c := range p.Components {
				for _, o := range c.Objects {
					if !index.Has(o.ObjectReference) {
						index.Add(o.ObjectReference, true)
					}
				}
			}
		}
		d.stepObjects[s] = index
	}
	return d.stepObjects[s]
}

// droppedBy returns the step whose turn drops a component from a cluster, or nil if the component stays.
func (d *decision) droppedBy(cluster string, held v1alpha1.InventoryComponent) *Step {
	var last *Step
	for _, s := range d.Latest.Steps {
		p, selected := s.Placements[cluster]
		if len(p.Problems) > 0 || s.mayMissClusters() || indexOf(p.Components, held.ID()) >= 0 {
			return nil
		}
		if selected && (last == nil || last.Name != held.Step) {
			last = s
		}
	}
	if _, departed := d.departedFrom(cluster, held); departed {
		return nil
	}
	return last
}

// markDeparted records in the inventories which components have departed, so that no later edit makes them
// look dropped. It does nothing while the plan may be missing clusters.
func (d *decision) markDeparted() {
	if slices.ContainsFunc(d.Latest.Steps, (*Step).mayMissClusters) {
		return
	}
	for cluster := range d.Clusters {
		d.updateOrigins(cluster, func(held v1alpha1.InventoryComponent) v1alpha1.InventoryComponent {
			// A rollback may select the cluster again, so the mark is set only after the revision has completed.
			if _, departed := d.departedFrom(cluster, held); !departed || d.Record.Run.Completed {
				held.Departed = departed
			}
			return held
		})
	}
}

// updateOrigins changes the Step and Departed fields of a cluster's components. It never changes their content.
func (d *decision) updateOrigins(cluster string, change func(v1alpha1.InventoryComponent) v1alpha1.InventoryComponent) {
	inventory := d.Clusters[cluster].Inventory
	for i, held := range inventory.Components {
		if next := change(held); (next.Step != held.Step || next.Departed != held.Departed) && d.Clusters[cluster].Blocked == "" {
			inventory.Components = slices.Clone(inventory.Components)
			inventory.Components[i] = next
			d.setInventory(cluster, inventory)
		}
	}
}
