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
func (dep departure) removable() bool { return len(dep.components) > 0 || dep.hasDroppedObjects }

// departureOf returns a cluster's departure, and false if the cluster has not departed from any step.
func (d *decision) departureOf(cluster string) (departure, bool) {
	c := d.Clusters[cluster]
	var dep departure
	note := func(existing v1alpha1.InventoryComponent) bool {
		from, departed := d.departedFrom(cluster, existing)
		if departed && dep.from == nil {
			dep.from = from
		}
		return departed
	}
	dep.components = c.componentsWhere(note)
	unselected := !c.Inventory.Empty() && !d.Latest.selects(cluster)
	if unselected {
		for _, dropped := range c.Inventory.Dropped {
			note(dropped)
		}
	}
	if n := len(d.Latest.Steps); dep.from == nil && n > 0 {
		dep.from = d.Latest.Steps[n-1]
	}
	dep.hasDroppedObjects = unselected && (c.Membership == Detached && len(c.Inventory.Dropped) > 0 || d.hasRemovable(cluster))
	return dep, len(dep.components) > 0 || unselected
}

// departedFrom reports whether a component is on a cluster only because the cluster was selected for it in
// the past. It also returns the step that the cluster has left, if that step still exists.
func (d *decision) departedFrom(cluster string, existing v1alpha1.InventoryComponent) (*Step, bool) {
	if d.Latest.coversComponent(cluster, existing) {
		return nil, false
	}
	if s := d.Latest.Step(existing.Step); s != nil && !d.Latest.selectsNamespaceOf(s, cluster, existing) {
		return s, true
	}
	for _, s := range slices.Backward(d.Latest.Steps) {
		if slices.Contains(s.Components, existing.Name) {
			return s, true
		}
	}
	// The step and the component may both have been renamed. Only the objects then show that the component
	// still exists, and was not dropped.
	for _, s := range d.Latest.Steps {
		if !s.selects(cluster) && listsAny(d.objectsOf(s), existing) && !listsAny(IndexObjects(d.Latest.placement(cluster).Components), existing) {
			return s, true
		}
	}
	return nil, existing.Departed || !d.Latest.selects(cluster)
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
func (d *decision) droppedBy(cluster string, existing v1alpha1.InventoryComponent) *Step {
	var last *Step
	for _, s := range d.Latest.Steps {
		p, selected := s.Placements[cluster]
		if len(p.Problems) > 0 || s.mayMissClusters() || hasID(p.Components, existing.ID()) {
			return nil
		}
		if selected && (last == nil || last.Name != existing.Step) {
			last = s
		}
	}
	if _, departed := d.departedFrom(cluster, existing); departed {
		return nil
	}
	return last
}

// markDeparted records in the inventories which components have departed, so that no later edit makes them
// look dropped. It does nothing while the plan may be missing clusters.
func (d *decision) markDeparted() {
	if d.Latest.mayMissClusters() {
		return
	}
	for cluster := range d.Clusters {
		d.updateOrigins(cluster, func(existing v1alpha1.InventoryComponent) v1alpha1.InventoryComponent {
			// A rollback may select the cluster again, so the mark is set only after the revision has completed.
			if _, departed := d.departedFrom(cluster, existing); !departed || d.Record.Run.Completed {
				existing.Departed = departed
			}
			return existing
		})
	}
}

// updateOrigins changes the Step and Departed fields of a cluster's components. It never changes their content.
func (d *decision) updateOrigins(cluster string, change func(v1alpha1.InventoryComponent) v1alpha1.InventoryComponent) {
	inventory := d.Clusters[cluster].Inventory
	for i, existing := range inventory.Components {
		if next := change(existing); (next.Step != existing.Step || next.Departed != existing.Departed) && d.Clusters[cluster].Blocked == "" {
			inventory.Components = slices.Clone(inventory.Components)
			inventory.Components[i] = next
			d.setInventory(cluster, inventory)
		}
	}
}
