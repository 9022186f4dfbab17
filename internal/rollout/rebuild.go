package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// WasLost reports whether a record is empty though Flotilla has delivered to some cluster.
func (r Record) WasLost(clusters map[string]Cluster) bool {
	if r.Run.Revision != "" || r.Lost {
		return false
	}
	for _, c := range clusters {
		if slices.ContainsFunc(c.Inventory.Components, func(held v1alpha1.InventoryComponent) bool { return held.Content != nil }) {
			return true
		}
	}
	return false
}

// A CompletedRevision revision is one whose workflow KubeVela says has succeeded.
type CompletedRevision struct {
	KeptRevision
	Name string
	At   time.Time
}

// Rebuilt returns a record with what the inventories can tell, and the revisions that
// KubeVela still has, oldest first. Pauses, approvals and rollbacks cannot be told
// from those, so nothing changes until someone resumes.
func (r Record) Rebuilt(clusters map[string]Cluster, completed []CompletedRevision) Record {
	r = r.clone()
	r.Lost = true
	var lastGood string
	for _, c := range lastN(completed, maxKept) {
		r.Kept, lastGood = append(r.Kept, c.KeptRevision), c.Name
		r.History = append(r.History, v1alpha1.RevisionRecord{Revision: c.Name, Outcome: v1alpha1.OutcomeCompleted, StartedAt: apiTime(c.At), EndedAt: new(apiTime(c.At))})
	}
	for name, c := range clusters {
		if changed := c.componentsWhere(func(held v1alpha1.InventoryComponent) bool {
			return held.Revision != lastGood && len(completed) > 0 && ChangedAt(held).After(completed[len(completed)-1].At)
		}); len(changed) > 0 {
			r.Touched[name] = namesOf(c.Inventory.Components)
		}
	}
	return r
}

// reencrypt gives the inventories their content anew where a plan has the same, since the key went with the record.
func (d *decision) reencrypt() {
	for cluster, c := range d.Clusters {
		planned := d.Latest.placement(cluster).Components
		if d.LastGood != nil {
			planned = slices.Concat(planned, d.LastGood.placement(cluster).Components)
		}
		inventory := c.Inventory
		inventory.Components = slices.Clone(inventory.Components)
		for i, held := range inventory.Components {
			for _, p := range planned {
				if p.Digest == held.Digest && !slices.Equal(p.Content, held.Content) {
					inventory.Components[i].Content = p.Content
					d.setInventory(cluster, inventory)
				}
			}
		}
	}
}
