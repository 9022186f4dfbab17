package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// The functions in this file return a new inventory, and never modify the one that they are given.

// Put returns the inventory with the components added or replaced. An object moves to the component that now
// lists it and keeps its history, whatever was renamed or moved. An object that no component lists any more
// is dropped, which does not delete it yet.
func Put(inventory v1alpha1.ClusterInventorySpec, components []v1alpha1.InventoryComponent, now time.Time) v1alpha1.ClusterInventorySpec {
	return putComponents(inventory, components, now, false)
}

// putComponents is like Put, but schedules no upgrade hooks if the cluster is rolling back.
func putComponents(inventory v1alpha1.ClusterInventorySpec, components []v1alpha1.InventoryComponent, now time.Time, rollingBack bool) v1alpha1.ClusterInventorySpec {
	inventory.CompletedJobs = rememberJobs(inventory.CompletedJobs, finishedJobs(slices.Concat(inventory.Dropped, inventory.Components)...))
	prior := priorInventory{inventory, IndexObjects(inventory.Components), IndexObjects(inventory.Dropped, inventory.Components), rollingBack}
	others, dropped := slices.Clone(inventory.Components), slices.Clone(inventory.Dropped)
	components = slices.Clone(components)
	for i, c := range components {
		var existing v1alpha1.InventoryComponent
		if j := indexOf(others, c.ID()); j >= 0 {
			existing = others[j]
			others = slices.Delete(others, j, j+1)
		}
		if existing.Digest == c.Digest && c.Digest != "" {
			c.Objects, c.Applied, c.ChangedAt = existing.Objects, existing.Applied, existing.ChangedAt
		} else {
			c.Objects, c.ChangedAt = prior.inherit(c), new(metav1.NewMicroTime(now.Truncate(time.Microsecond)))
			dropped = append(dropped, asDropped(existing))
		}
		components[i] = c
	}
	taken := IndexObjects(components)
	others = withoutObjects(others, func(o v1alpha1.InventoryObject) bool {
		// A component that is deployed to two namespaces may share an object between them, if both have the
		// same content for it.
		now, isTaken := taken.Get(o.ObjectReference)
		return isTaken && (now.Digest != o.Digest || o.Digest == "")
	})
	inventory.Components, inventory.Dropped = append(others, components...), dropped
	return dedupeDropped(inventory)
}

// A priorInventory is an inventory as it was before a Put, indexed by object.
type priorInventory struct {
	inventory v1alpha1.ClusterInventorySpec
	// active has the objects of the components. known also has the dropped objects.
	active, known ObjectIndex[v1alpha1.InventoryObject]
	rollingBack   bool
}

// inherit returns the objects of a planned component, with the state that the inventory had recorded for them.
func (prior priorInventory) inherit(planned v1alpha1.InventoryComponent) []v1alpha1.InventoryObject {
	objects := slices.Clone(planned.Objects)
	for i, o := range objects {
		o.Since, o.Finished = planned.Revision, o.JobDigest != "" && slices.Contains(prior.inventory.CompletedJobs, o.JobDigest)
		if before, found := prior.known.Get(o.ObjectReference); found {
			active := prior.active.Has(o.ObjectReference)
			o.Namespace, o.Since, o.Images = before.Namespace, before.Since, before.Images
			o.RestartHashes, o.ChangedSettings = before.RestartHashes, before.ChangedSettings
			o.Applied = o.Applied || before.Digest == o.Digest && before.Applied && active && !before.IsIdleHook()
			// A Job that was dropped and is now wanted again gets a new attempt.
			if o.JobDigest == "" || active && (before.JobDigest == o.JobDigest || before.Digest == o.Digest) {
				o.Attempt, o.WasApplied = before.Attempt, (before.Applied || before.WasApplied) && !before.IsIdleHook()
			}
		}
		objects[i] = o
	}
	prior.scheduleHooks(planned, objects)
	for i, o := range objects {
		objects[i].WasApplied = o.WasApplied && !o.Applied
	}
	return objects
}

// drop returns the inventory with the unwanted components moved to its Dropped list.
func drop(inventory v1alpha1.ClusterInventorySpec, unwanted []v1alpha1.InventoryComponent) v1alpha1.ClusterInventorySpec {
	if len(unwanted) == 0 {
		return inventory
	}
	components, dropped := inventory.Components, slices.Clone(inventory.Dropped)
	inventory.Components = nil
	for _, c := range components {
		if !hasID(unwanted, c.ID()) {
			inventory.Components = append(inventory.Components, c)
		} else {
			dropped = append(dropped, asDropped(c))
		}
	}
	inventory.Dropped = dropped
	return dedupeDropped(inventory)
}

// asDropped returns a component as the Dropped list stores it. Only a delegated component keeps its content,
// because KubeVela must still be given that until the component is removed.
func asDropped(c v1alpha1.InventoryComponent) v1alpha1.InventoryComponent {
	c.Delegated = c.Delegated && c.Content != nil
	if !c.Delegated {
		c.Content = nil
	}
	c.Digest, c.PreviousRevision, c.ChangedAt = "", "", nil
	return c
}

// dedupeDropped removes from the Dropped list the objects that a component has, or that are listed twice.
func dedupeDropped(inventory v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
	wanted := IndexObjects(inventory.Components)
	dropped := withoutObjects(inventory.Dropped, func(o v1alpha1.InventoryObject) bool {
		listed := wanted.Has(o.ObjectReference)
		wanted.Add(o.ObjectReference, o)
		return listed
	})
	inventory.Dropped = nil
	for _, c := range dropped {
		i := indexOf(inventory.Components, c.ID())
		if len(c.Objects) > 0 || c.Delegated && (i < 0 || !inventory.Components[i].Delegated) {
			inventory.Dropped = append(inventory.Dropped, c)
		}
	}
	return inventory
}

// withoutObjects removes the matching objects from the components. A component that loses some objects loses
// its digest, because it no longer matches its plan. A component that loses all of them is removed.
func withoutObjects(components []v1alpha1.InventoryComponent, matches func(v1alpha1.InventoryObject) bool) []v1alpha1.InventoryComponent {
	var left []v1alpha1.InventoryComponent
	for _, c := range components {
		if objects := slices.DeleteFunc(slices.Clone(c.Objects), matches); len(objects) < len(c.Objects) {
			c.Objects, c.Digest = objects, ""
			if len(objects) == 0 {
				continue
			}
		}
		left = append(left, c)
	}
	return left
}
