package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Receipts are what delivery has done or found on a cluster, for the inventory to record.
type Receipts struct {
	// Objects are updated inventory entries. An entry is ignored unless its digest, attempt and hook event
	// match the inventory's.
	Objects []v1alpha1.InventoryObject
	// Gone lists dropped objects that no longer exist, or no longer belong to the Application.
	Gone []v1alpha1.ObjectReference
	// Ceded lists objects, of any kind, that one of KubeVela's built-in steps has taken over.
	Ceded []v1alpha1.InventoryObject
	// Delegated has the digests of the components that were given to KubeVela. Undelegated has the IDs of the
	// dropped components that KubeVela no longer has.
	Delegated, Undelegated []string
	// Retained has the objects that delegated components have lost, and that KubeVela must not delete.
	Retained []v1alpha1.InventoryComponent
	// CompletedJobs has the JobDigest of live Jobs that have completed, whichever version the inventory lists.
	CompletedJobs  []string
	SettingChanges []SettingChange
}

// Empty reports whether there is nothing to record.
func (r Receipts) Empty() bool {
	return len(r.Objects)+len(r.Gone)+len(r.Ceded)+len(r.Delegated)+len(r.Undelegated)+len(r.Retained)+len(r.CompletedJobs)+len(r.SettingChanges) == 0
}

// Acknowledge returns the inventory with the receipts recorded. The inventory may have changed since delivery read it.
func Acknowledge(inventory v1alpha1.ClusterInventorySpec, receipts Receipts) v1alpha1.ClusterInventorySpec {
	entries := v1alpha1.InventoryComponent{Objects: receipts.Objects}
	inventory.CompletedJobs = rememberJobs(inventory.CompletedJobs, append(finishedJobs(entries), receipts.CompletedJobs...))
	updated := IndexObjects([]v1alpha1.InventoryComponent{entries})
	ceded := IndexObjects([]v1alpha1.InventoryComponent{{Objects: receipts.Ceded}})
	gone := ObjectIndex[bool]{}
	for _, ref := range receipts.Gone {
		gone.Add(ref, true)
	}
	update := func(components []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
		components = slices.Clone(components)
		for i, c := range components {
			c.Objects, c.Applied = slices.Clone(c.Objects), c.Applied || c.Delegated && slices.Contains(receipts.Delegated, c.Digest)
			for j, o := range c.Objects {
				if now, found := updated.Get(o.ObjectReference); found && now.Digest == o.Digest && now.Attempt == o.Attempt && now.DueAt == o.DueAt {
					now.ChangedSettings = o.ChangedSettings
					o = now
				}
				c.Objects[j] = withSettingChanges(o, receipts.SettingChanges)
			}
			components[i] = c
		}
		return components
	}
	inventory.Components = withoutObjects(update(inventory.Components), func(o v1alpha1.InventoryObject) bool {
		was, found := ceded.Get(o.ObjectReference)
		return found && was.Digest == o.Digest && was.Applied == o.Applied
	})
	inventory.Dropped = slices.DeleteFunc(
		withoutObjects(update(inventory.Dropped), func(o v1alpha1.InventoryObject) bool { return gone.Has(o.ObjectReference) }),
		func(c v1alpha1.InventoryComponent) bool {
			return c.Delegated && slices.Contains(receipts.Undelegated, c.ID())
		})
	listed := IndexObjects(inventory.Components, inventory.Dropped)
	inventory.Dropped = append(inventory.Dropped, withoutObjects(receipts.Retained, func(o v1alpha1.InventoryObject) bool { return listed.Has(o.ObjectReference) })...)
	if isEmptied(inventory) {
		inventory.CompletedJobs = nil
	}
	return inventory
}
