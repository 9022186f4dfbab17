package rollout

import (
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// awaitsTrafficReturn reports whether a deleted Application must still manage a cluster, because a Knative
// Service will stay there and may be in the middle of its traffic steps. Nobody would end them later.
func (d *decision) awaitsTrafficReturn(cluster string) bool {
	c := d.Clusters[cluster]
	if d.Record.DeletedAt.IsZero() || d.abandons(cluster) {
		return false
	}
	return slices.ContainsFunc(c.Inventory.Components, func(component v1alpha1.InventoryComponent) bool {
		stays := slices.ContainsFunc(component.Objects, func(o v1alpha1.InventoryObject) bool {
			return isKnativeService(o) &&
				(d.Application.Orphaning || hasStrategy(d.Application.GarbageCollect, component, o, velav1alpha1.GarbageCollectStrategyNever))
		})
		// A route that is changing has its new order already, and Knative finishes it without Flotilla.
		seen := c.Observation.Components[component.ID()].Traffic
		unchecked := seen.Split && seen.Percent > 0 && !d.Record.isHolding(cluster, component)
		return stays && (unchecked || c.Observation.At.Before(d.Record.DeletedAt))
	})
}

// noteDeletion sets Record.DeletedAt.
func (d *decision) noteDeletion() {
	if d.Application.Deleting && d.Record.UsesTrafficSteps && d.Record.DeletedAt.IsZero() {
		d.Record.DeletedAt = d.Now
	}
}
