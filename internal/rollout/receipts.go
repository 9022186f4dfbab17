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
	// HandedOver lists objects, of any kind, that one of KubeVela's built-in steps has taken over.
	HandedOver []v1alpha1.InventoryObject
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
	return len(r.Objects)+len(r.Gone)+len(r.HandedOver)+len(r.Delegated)+len(r.Undelegated)+len(r.Retained)+len(r.CompletedJobs)+len(r.SettingChanges) == 0
}

// Acknowledge returns the inventory with the receipts recorded. The inventory may have changed since delivery read it.
func Acknowledge(inventory v1alpha1.ClusterInventorySpec, receipts Receipts) v1alpha1.ClusterInventorySpec {
	finished := finishedJobs(v1alpha1.InventoryComponent{Objects: receipts.Objects})
	inventory.CompletedJobs = rememberJobs(inventory.CompletedJobs, append(finished, receipts.CompletedJobs...))

	handedOver := IndexObjects([]v1alpha1.InventoryComponent{{Objects: receipts.HandedOver}})
	inventory.Components = withoutObjects(receipts.update(inventory.Components), func(o v1alpha1.InventoryObject) bool {
		was, found := handedOver.Get(o.ObjectReference)
		return found && was.Digest == o.Digest && was.Applied == o.Applied
	})

	gone := ObjectIndex[bool]{}
	for _, ref := range receipts.Gone {
		gone.Add(ref, true)
	}
	inventory.Dropped = withoutObjects(receipts.update(inventory.Dropped), func(o v1alpha1.InventoryObject) bool {
		return gone.Has(o.ObjectReference)
	})
	inventory.Dropped = slices.DeleteFunc(inventory.Dropped, func(c v1alpha1.InventoryComponent) bool {
		return c.Delegated && slices.Contains(receipts.Undelegated, c.ID())
	})

	listed := IndexObjects(inventory.Components, inventory.Dropped)
	newlyRetained := withoutObjects(receipts.Retained, func(o v1alpha1.InventoryObject) bool { return listed.Has(o.ObjectReference) })
	inventory.Dropped = append(inventory.Dropped, newlyRetained...)
	if isEmptied(inventory) {
		inventory.CompletedJobs = nil
	}
	return inventory
}

// update returns a copy of the components with the entries, delegations and setting changes that the receipts report.
func (r Receipts) update(components []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	entries := IndexObjects([]v1alpha1.InventoryComponent{{Objects: r.Objects}})
	components = slices.Clone(components)
	for i := range components {
		c := &components[i]
		c.Applied = c.Applied || c.Delegated && slices.Contains(r.Delegated, c.Digest)
		c.Objects = slices.Clone(c.Objects)
		for j, o := range c.Objects {
			entry, found := entries.Get(o.ObjectReference)
			if found && entry.Digest == o.Digest && entry.Attempt == o.Attempt && entry.DueAt == o.DueAt {
				entry.ChangedSettings = o.ChangedSettings
				o = entry
			}
			c.Objects[j] = withSettingChanges(o, r.SettingChanges)
		}
	}
	return components
}
