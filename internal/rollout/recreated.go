package rollout

import (
	"maps"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// resetRecreatedClusters treats a cluster that was recreated under its old name like a new cluster. Otherwise
// drift repair would restore its workloads in no particular order, and without running their Jobs and hooks.
func (d *decision) resetRecreatedClusters() {
	for cluster, c := range d.Clusters {
		inventory := c.Inventory
		if c.UID == "" || c.UID == inventory.ClusterUID || inventory.Empty() || c.Blocked != "" {
			continue
		}
		if inventory.ClusterUID != "" {
			inventory = resetInventory(inventory)
			d.Record.Run.forgetPassedTurns(cluster)
		}
		inventory.ClusterUID = c.UID
		d.setInventory(cluster, inventory)
	}
}

// resetInventory returns an inventory in which nothing counts as applied. It still lists the objects, because
// they may have been restored from a backup. KubeVela restores delegated components itself.
func resetInventory(inventory v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
	inventory = *inventory.DeepCopy()
	inventory.CompletedJobs = nil
	for _, components := range [][]v1alpha1.InventoryComponent{inventory.Components, inventory.Dropped} {
		for i := range components {
			c := &components[i]
			if !c.Delegated {
				c.Digest, c.PreviousRevision = "", ""
			}
			for j := range c.Objects {
				o := &c.Objects[j]
				o.Applied, o.WasApplied, o.Finished, o.Images = false, false, o.Finished && o.OnHub, nil
			}
		}
	}
	return inventory
}

func (r *Run) forgetPassedTurns(cluster string) {
	forget := func(turns map[string]Turn) map[string]Turn {
		if turns[cluster].Phase == TurnPassed {
			turns = maps.Clone(turns)
			delete(turns, cluster)
		}
		return turns
	}
	for step, state := range r.Steps {
		state.Turns = forget(state.Turns)
		r.Steps[step] = state
	}
	r.LastGood = forget(r.LastGood)
}
