package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// rollbackEffects reports whether a turn takes a cluster back, and names the components whose Jobs it has outgrown. Those
// must not run after later ones, though the cluster may have joined too late for them, or have no record of them.
func (s *stepRollout) rollbackEffects(cluster string, inventory v1alpha1.ClusterInventorySpec, put []v1alpha1.InventoryComponent) (goingBack bool, outgrown []string) {
	if _, touched := s.Record.Touched[cluster]; !touched || s != s.lastGoodRollout {
		return false, nil
	}
	switch has, target := s.Record.lastEntry(revisionReached(inventory)), s.Record.lastEntry(s.revision.Name); {
	case has < 0 || has == target:
		return true, nil
	case has < target:
		return false, nil // To a cluster that has missed the revision, it is an upgrade.
	}
	return true, without(namesOf(put), neededByNewWorkloads(inventory, put))
}

// revisionReached returns the last revision that a cluster has got whole, with the runs of its Jobs.
func revisionReached(inventory v1alpha1.ClusterInventorySpec) string {
	for _, c := range slices.Backward(inventory.Components) {
		if slices.ContainsFunc(c.Objects, isUnfinishedJob) {
			return c.PreviousRevision
		}
	}
	return Cluster{Inventory: inventory}.recordedRevision(nil)
}

// neededByNewWorkloads names those of some components that bring a cluster a workload, and all that they depend on.
func neededByNewWorkloads(inventory v1alpha1.ClusterInventorySpec, put []v1alpha1.InventoryComponent) []string {
	known := IndexObjects(inventory.Components, inventory.Dropped)
	isNew := func(o v1alpha1.InventoryObject) bool {
		return IsRestartable(o.ObjectReference) && !known.Has(o.ObjectReference)
	}
	var needed []string
	for _, c := range put {
		if c.Delegated && indexOf(inventory.Components, c.ID()) < 0 || slices.ContainsFunc(c.Objects, isNew) {
			needed = append(needed, c.Name)
		}
	}
	for i := 0; i < len(needed); i++ {
		for _, c := range put {
			if c.Name == needed[i] {
				needed = append(needed, without(c.DependsOn, needed)...)
			}
		}
	}
	return needed
}
