package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// WasLost reports whether the record is empty although Flotilla has delivered to some cluster.
func (r Record) WasLost(clusters map[string]Cluster) bool {
	if r.Run.Revision != "" || r.Lost {
		return false
	}
	for _, c := range clusters {
		if slices.ContainsFunc(c.Inventory.Components, func(existing v1alpha1.InventoryComponent) bool { return existing.Content != nil }) {
			return true
		}
	}
	return false
}

// A CompletedRevision is a revision whose workflow succeeded, according to KubeVela.
type CompletedRevision struct {
	KeptRevision
	Name string
	At   time.Time
}

// Rebuilt returns a record reconstructed from the inventories and from the completed revisions that KubeVela
// still has, oldest first. Pauses, approvals and rollbacks cannot be reconstructed, so the record is marked
// Lost, and nothing changes until a user resumes.
func (r Record) Rebuilt(clusters map[string]Cluster, completed []CompletedRevision) Record {
	r = r.clone()
	r.Lost = true
	var lastGood string
	for _, c := range lastN(completed, maxKept) {
		r.Kept, lastGood = append(r.Kept, c.KeptRevision), c.Name
		r.History = append(r.History, v1alpha1.RevisionRecord{
			Revision:  c.Name,
			Outcome:   v1alpha1.OutcomeCompleted,
			StartedAt: apiTime(c.At),
			EndedAt:   new(apiTime(c.At)),
		})
	}
	for name, c := range clusters {
		if changed := c.componentsWhere(func(existing v1alpha1.InventoryComponent) bool {
			return existing.Revision != lastGood && len(completed) > 0 && ChangedAt(existing).After(completed[len(completed)-1].At)
		}); len(changed) > 0 {
			r.Touched[name] = namesOf(c.Inventory.Components)
		}
	}
	return r
}

// reencrypt replaces the encrypted content in the inventories wherever a plan has the same component, because
// the old key was lost with the record.
func (d *decision) reencrypt() {
	for cluster, c := range d.Clusters {
		planned := d.Latest.placement(cluster).Components
		if d.LastGood != nil {
			planned = slices.Concat(planned, d.LastGood.placement(cluster).Components)
		}
		inventory := c.Inventory
		inventory.Components = slices.Clone(inventory.Components)
		for i, existing := range inventory.Components {
			for _, p := range planned {
				if p.Digest == existing.Digest && !slices.Equal(p.Content, existing.Content) {
					inventory.Components[i].Content = p.Content
					d.setInventory(cluster, inventory)
				}
			}
		}
	}
}

// WithPauses returns a rebuilt record with the pauses that a status still lists, so that no repair undoes a manual fix.
func (r Record) WithPauses(paused []v1alpha1.PausedCluster) Record {
	r = r.clone()
	for _, p := range paused {
		r.PausedClusters[p.Name] = ClusterPause{By: p.User, Since: p.Since.UTC()}
	}
	return r
}
