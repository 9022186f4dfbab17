package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// ChangedAt returns when a component got its content, or the zero time.
func ChangedAt(c v1alpha1.InventoryComponent) time.Time {
	if c.ChangedAt == nil {
		return time.Time{}
	}
	return c.ChangedAt.Time
}

func indexOf(components []v1alpha1.InventoryComponent, id string) int {
	return slices.IndexFunc(components, func(c v1alpha1.InventoryComponent) bool { return c.ID() == id })
}

func hasID(components []v1alpha1.InventoryComponent, id string) bool {
	return indexOf(components, id) >= 0
}

func namesOf(components []v1alpha1.InventoryComponent) []string {
	var names []string
	for _, c := range components {
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

func anyPending(components []v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(components, v1alpha1.InventoryComponent.Pending)
}

func partlyApplied(c v1alpha1.InventoryComponent) bool {
	return c.Pending() && slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return o.Applied })
}

// allHaveDigests reports whether every component is still as some plan made it. One that has lost an object is not.
func allHaveDigests(components []v1alpha1.InventoryComponent) bool {
	return !slices.ContainsFunc(components, func(c v1alpha1.InventoryComponent) bool { return c.Digest == "" })
}

func listsAny[T any](index ObjectIndex[T], c v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return index.Has(o.ObjectReference) })
}
