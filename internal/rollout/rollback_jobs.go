package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// rollbackEffects reports whether a turn takes a cluster back to an older revision. It also returns the
// components whose Jobs are obsolete there. Those Jobs must not run after the Jobs of a later revision, even
// if the cluster joined too late to run them, or has no record of them.
func (s *stepRollout) rollbackEffects(cluster string, inventory v1alpha1.ClusterInventorySpec, put []v1alpha1.InventoryComponent) (rollingBack bool, obsolete []string) {
	if _, touched := s.Record.Touched[cluster]; !touched || !s.isLastGood() {
		return false, nil
	}
	switch has, target := s.Record.lastEntry(revisionReached(inventory)), s.Record.lastEntry(s.revision.Name); {
	case has < 0 || has == target:
		return true, nil
	case has < target:
		return false, nil // For a cluster that missed the revision, this is an upgrade.
	}
	return true, without(namesOf(put), neededByNewWorkloads(inventory, put))
}

// revisionReached returns the last revision that was fully applied to a cluster, including its Jobs.
func revisionReached(inventory v1alpha1.ClusterInventorySpec) string {
	for _, c := range slices.Backward(inventory.Components) {
		if slices.ContainsFunc(c.Objects, isUnfinishedJob) {
			return c.PreviousRevision
		}
	}
	return Cluster{Inventory: inventory}.recordedRevision(nil)
}

// neededByNewWorkloads returns the names of the components that add a new workload to a cluster, and of all
// their dependencies.
func neededByNewWorkloads(inventory v1alpha1.ClusterInventorySpec, put []v1alpha1.InventoryComponent) []string {
	known := IndexObjects(inventory.Components, inventory.Dropped)
	isNew := func(o v1alpha1.InventoryObject) bool {
		return IsRestartable(o.ObjectReference) && !known.Has(o.ObjectReference)
	}
	var needed []string
	for _, c := range put {
		if c.Delegated && !hasID(inventory.Components, c.ID()) || slices.ContainsFunc(c.Objects, isNew) {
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
