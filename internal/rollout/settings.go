package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A SettingChange records that a workload's ConfigMap or Secret is about to change, while its pod template
// has no digest of it.
type SettingChange struct {
	Workload v1alpha1.ObjectReference
	// Setting has the format of an entry in InventoryObject.ChangedSettings.
	Setting string
}

// withSettingChanges returns the object with the changes that concern it added to its ChangedSettings.
func withSettingChanges(o v1alpha1.InventoryObject, changes []SettingChange) v1alpha1.InventoryObject {
	for _, change := range changes {
		if change.Workload == o.ObjectReference && !slices.Contains(o.ChangedSettings, change.Setting) {
			o.ChangedSettings = append(slices.Clip(o.ChangedSettings), change.Setting)
		}
	}
	return o
}

// awaitsRestart reports whether the components need a turn although their content is as planned. That happens
// when the turn that changed a setting ended before their restart, or left the restart to a later step.
func (c Cluster) awaitsRestart(existing []v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(existing, func(h v1alpha1.InventoryComponent) bool { return c.healthOf(h).AwaitsRestart })
}

// changedLater returns the IDs of a cluster's components that the steps after this one will change.
func (s *stepRollout) changedLater(cluster string) []string {
	if s.isLastGood() {
		return nil
	}
	var ids []string
	for _, later := range s.laterSteps() {
		for _, c := range s.Clusters[cluster].missing(later.Placements[cluster].Components) {
			ids = append(ids, c.ID())
		}
	}
	return ids
}
