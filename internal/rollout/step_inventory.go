package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A change is what a turn does to a cluster's inventory.
type change struct {
	put, drop []v1alpha1.InventoryComponent
	// recorded is true if the inventory already has the change.
	recorded bool
}

// changeFor returns what the step's turn does to a cluster. If two steps have the same component, the later
// step owns it from the time it starts.
func (s *stepRollout) changeFor(cluster string) change {
	c, put := s.Clusters[cluster], s.Placements[cluster].Components
	for _, later := range s.laterSteps() {
		if later.selects(cluster) && later.started() {
			claimed := c.versionsOf(later.Placements[cluster].Components)
			put = slices.DeleteFunc(slices.Clone(put), func(p v1alpha1.InventoryComponent) bool { return hasID(claimed, p.ID()) })
		}
	}
	return change{put: put, drop: c.componentsWhere(func(existing v1alpha1.InventoryComponent) bool {
		return !hasID(put, existing.ID()) && s.droppedBy(cluster, existing) == s.Step
	})}
}

// updateInventories changes the inventories of the clusters whose turn it is, and marks those clusters as
// touched and unverified.
func (s *stepRollout) updateInventories() {
	for cluster, turn := range s.Turns {
		ch, p := s.changes[cluster], s.Placements[cluster]
		switch {
		case turn.Phase == TurnPassed:
			s.Record.markVerified(cluster, p.Names)
			s.claimComponents(cluster, ch.put)
		case p.Waiting != "" || ch.recorded || s.observed[cluster].Invalid:
			// There is nothing to write.
		case s.Admits(cluster) && s.Clusters[cluster].writable():
			s.recordChange(cluster)
		}
	}
}

// recordChange writes the step's change to a cluster's inventory, and notes in the record that the cluster has changed.
func (s *stepRollout) recordChange(cluster string) {
	record, c, ch, names := &s.Record, s.Clusters[cluster], s.changes[cluster], s.Placements[cluster].Names
	record.Unverified[cluster] = append(without(record.Unverified[cluster], names), names...)
	if _, touched := record.Touched[cluster]; !touched && !s.isLastGood() && !record.Run.Completed {
		record.Touched[cluster] = namesOf(c.Inventory.Components)
	}
	delete(record.Shielded, cluster)

	inventory := s.afterTurn(cluster, c.Inventory, ch)
	inventory.Sets = c.Sets
	s.setInventory(cluster, inventory)
	ch.recorded = true
	s.changes[cluster] = ch
}

// afterTurn returns a cluster's inventory as the step's turn leaves it.
func (s *stepRollout) afterTurn(cluster string, before v1alpha1.ClusterInventorySpec, ch change) v1alpha1.ClusterInventorySpec {
	previous, put := s.revisionOn(cluster), slices.Clone(ch.put)
	for i := range put {
		put[i].Revision, put[i].PreviousRevision = s.revision.Name, previous
	}
	after := s.applyChange(cluster, before, change{put: put, drop: ch.drop})
	if s.isLastGood() {
		return markAddedAt(s.Latest.Name, before, after)
	}
	return after
}

// claimComponents makes the step the owner of components that it did not need to change, because its prune
// setting now applies to them. A later step that has the same component stays its owner.
func (s *stepRollout) claimComponents(cluster string, put []v1alpha1.InventoryComponent) {
	if s.isLastGood() {
		return
	}
	ownedByLaterStep := func(c v1alpha1.InventoryComponent) bool {
		return slices.ContainsFunc(s.laterSteps(), func(later *stepRollout) bool {
			return later.Name == c.Step && hasID(later.Placements[cluster].Components, c.ID())
		})
	}
	s.updateOrigins(cluster, func(c v1alpha1.InventoryComponent) v1alpha1.InventoryComponent {
		if c.Step != s.Name && hasID(put, c.ID()) && !ownedByLaterStep(c) {
			c.Step = s.Name
		}
		return c
	})
}
