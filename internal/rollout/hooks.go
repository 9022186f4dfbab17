package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// isInstalled reports whether a cluster has, or had until now, any version of a component. Hooks do not
// count, and neither do objects that an earlier installation may have left behind.
func (prior priorInventory) isInstalled(planned v1alpha1.InventoryComponent) bool {
	delegated := func(c v1alpha1.InventoryComponent) bool { return c.ID() == planned.ID() && c.Delegated && c.Applied }
	return slices.ContainsFunc(slices.Concat(prior.inventory.Components, prior.inventory.Dropped), delegated) ||
		slices.ContainsFunc(planned.Objects, func(o v1alpha1.InventoryObject) bool {
			before, _ := prior.known.Get(o.ObjectReference)
			outlasts := (IsProtected(o.ObjectReference) || before.GarbageCollect != "") && !prior.active.Has(o.ObjectReference)
			return (before.Applied || before.WasApplied) && len(before.Hooks) == 0 && !IsContainerKind(o.ObjectReference) && !outlasts
		})
}

// scheduleHooks decides which of a component's hooks run for this change. It modifies objects, which must
// come from inherit.
func (prior priorInventory) scheduleHooks(planned v1alpha1.InventoryComponent, objects []v1alpha1.InventoryObject) {
	if !slices.ContainsFunc(objects, func(o v1alpha1.InventoryObject) bool { return len(o.Hooks) > 0 }) {
		return
	}
	installed, running := prior.isInstalled(planned), map[v1alpha1.HookEvent]bool{}
	for i := range objects {
		o := &objects[i]
		if len(o.Hooks) == 0 || planned.Objects[i].Applied {
			continue
		}
		before, _ := prior.known.Get(o.ObjectReference)
		if o.JobDigest == "" {
			o.Finished = before.Finished && before.Digest == o.Digest
		} else if !installed && !prior.rollingBack {
			// The component was removed since the hook last ran, and the hook's effects went with it.
			o.Finished = before.Finished && before.JobDigest == o.JobDigest
		}
		o.DueAt = prior.eventFor(*o, before, installed)
		running[o.DueAt] = running[o.DueAt] || !o.Finished
	}
	for i := range objects {
		o := &objects[i]
		if len(o.Hooks) == 0 {
			continue
		}
		// A Job that is about to run may need an unchanged hook, such as its ServiceAccount, that was deleted
		// after the last run.
		if o.JobDigest == "" && o.DueAt != "" && running[o.DueAt] {
			o.Finished = false
		}
		if o.Finished {
			o.DueAt = ""
		}
		o.Applied = o.IsIdleHook()
	}
}

// eventFor returns the event at which a hook should run, or "" if it should not run.
func (prior priorInventory) eventFor(o, before v1alpha1.InventoryObject, installed bool) v1alpha1.HookEvent {
	events := []v1alpha1.HookEvent{v1alpha1.HookPreUpgrade, v1alpha1.HookPostUpgrade}
	switch {
	case !installed:
		events = []v1alpha1.HookEvent{v1alpha1.HookPreInstall, v1alpha1.HookPostInstall}
	case prior.rollingBack && o.Kind != "ConfigMap" && o.Kind != "Secret":
		return "" // A rollback runs no hooks. ConfigMaps and Secrets run nothing, and the restored workloads may read them.
	case !prior.rollingBack && before.DueAt != "" && !before.Finished:
		events = append(events, before.DueAt) // An installation that failed half way still needs its hooks.
	}
	for _, event := range events {
		if slices.Contains(o.Hooks, event) {
			return event
		}
	}
	return ""
}
