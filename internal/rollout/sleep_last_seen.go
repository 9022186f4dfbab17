package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// LastSeen is what the record keeps of a component's last observation on a vCluster, because nothing can be
// observed during a sleep. The zero value, which is not stored, is that of a component at rest.
type LastSeen struct {
	// Unhealthy is true from a failure outside a turn until the component is seen to be healthy.
	Unhealthy bool `json:"unhealthy,omitempty"`
	// Split is that of ObservedTraffic. ServesNew is true if the new revision also had some of the traffic.
	Split     bool `json:"split,omitempty"`
	ServesNew bool `json:"servesNew,omitempty"`
}

// recordLastSeen updates Record.LastSeen, and gives each vCluster its part.
func (d *decision) recordLastSeen() {
	all := map[string]map[string]LastSeen{}
	for name, c := range d.Clusters {
		if !c.Sleep.Possible {
			continue
		}
		seen := map[string]LastSeen{}
		for _, component := range c.Inventory.Components {
			if last := c.lastSeenAfter(d.Record.LastSeen[name][component.ID()], component, d.Record.Run.hasRunningTurn(name)); last != (LastSeen{}) {
				seen[component.ID()] = last
			}
		}
		if len(seen) > 0 {
			all[name], c.Sleep.lastSeen = seen, seen
			d.Clusters[name] = c
		}
	}
	if d.Record.LastSeen = nil; len(all) > 0 {
		d.Record.LastSeen = all
	}
}

// lastSeenAfter returns last, updated from the cluster's observation if it has one.
func (c Cluster) lastSeenAfter(last LastSeen, component v1alpha1.InventoryComponent, inTurn bool) LastSeen {
	health := c.healthOf(component)
	switch {
	case component.Pending():
		return LastSeen{}
	case health.State == Unknown:
		return last
	case health.State == Healthy:
		last.Unhealthy = false
	case !inTurn && !c.isStarting([]v1alpha1.InventoryComponent{component}):
		last.Unhealthy = true
	}
	last.Split, last.ServesNew = health.Traffic.Split, health.Traffic.share() > 0
	return last
}

func (r Run) hasRunningTurn(cluster string) bool {
	return r.LastGood[cluster].Phase == TurnRunning ||
		anyValue(r.Steps, func(step StepProgress) bool { return step.Turns[cluster].Phase == TurnRunning })
}

// wasUnhealthy reports whether any of the components has failed on a vCluster, and has not been seen healthy since.
func (c Cluster) wasUnhealthy(existing []v1alpha1.InventoryComponent) bool {
	return slices.ContainsFunc(existing, func(component v1alpha1.InventoryComponent) bool { return c.Sleep.lastSeen[component.ID()].Unhealthy })
}
