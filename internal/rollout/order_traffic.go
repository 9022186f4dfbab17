package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// trafficOrders returns Order.Traffic for a cluster. It is empty if no Service can be pinned, which saves delivery some reads.
func (d *decision) trafficOrders(cluster string) map[string]TrafficOrder {
	if !d.Record.UsesTrafficSteps {
		return nil
	}
	orders := map[string]TrafficOrder{}
	for _, c := range d.Clusters[cluster].trackedComponents() {
		orders[c.ID()] = d.trafficOrder(cluster, c)
	}
	return orders
}

// pausedTrafficOrders returns what is left of a cluster's traffic orders while it is paused.
func (d *decision) pausedTrafficOrders(orders map[string]TrafficOrder) map[string]TrafficOrder {
	if !d.isHalted() && !d.Record.hasRollback() {
		return nil
	}
	returns := map[string]TrafficOrder{}
	for id, order := range orders {
		if order.Percent == 0 && !order.Release {
			returns[id] = TrafficOrder{Return: true}
		}
	}
	return returns
}

// trackedComponents returns the inventory's components, and those that it has dropped entirely.
func (c Cluster) trackedComponents() []v1alpha1.InventoryComponent {
	dropped := slices.DeleteFunc(slices.Clone(c.Inventory.Dropped), func(dropped v1alpha1.InventoryComponent) bool {
		return hasID(c.Inventory.Components, dropped.ID())
	})
	return slices.Concat(c.Inventory.Components, dropped)
}

// trafficOrder returns how the requests to a component are routed. The turn that gave the component its
// content decides that, if there is one.
func (d *decision) trafficOrder(cluster string, c v1alpha1.InventoryComponent) TrafficOrder {
	for _, s := range slices.Backward(d.allRollouts()) {
		if s.Admits(cluster) && s.hasRecorded(cluster, c) {
			return s.turnTraffic(cluster, c)
		}
	}
	_, touched := d.Record.Touched[cluster]
	isLastGood := d.lastGoodRollout != nil && d.lastGoodRollout.hasRecorded(cluster, c)
	final := d.Latest == nil || d.Record.Run.Completed || isLastGood
	switch health := d.Clusters[cluster].healthOf(c); {
	case !final && touched && (d.Record.hasRollback() || d.isHalted() && c.Revision == d.Latest.Name):
		return TrafficOrder{}
	case d.Record.isHolding(cluster, c):
		return TrafficOrder{Percent: allTraffic, Release: final}
	default:
		// A Service that is pinned to its latest revision can be released, because that moves no request.
		return TrafficOrder{Release: final && health.State == Healthy && !health.Traffic.Split}
	}
}

// hasRecorded reports whether a cluster's inventory has a component as this rollout plans it.
func (s *stepRollout) hasRecorded(cluster string, c v1alpha1.InventoryComponent) bool {
	ch := s.changes[cluster]
	return ch.recorded && hasID(ch.put, c.ID())
}

// turnTraffic returns the order for a component of a cluster's turn.
func (s *stepRollout) turnTraffic(cluster string, c v1alpha1.InventoryComponent) TrafficOrder {
	turn := s.Turns[cluster]
	switch hasSteps := len(s.Traffic.Percents) > 0; {
	case s.Placements[cluster].withholds(c):
		return TrafficOrder{Pin: true}
	case s.losesTrafficInHalt(cluster, turn) && s.isHalted():
		return TrafficOrder{}
	case turn.Phase == TurnPassed:
		return TrafficOrder{Percent: allTraffic, Release: !hasSteps || s.Record.Run.Completed}
	case !hasSteps:
		return TrafficOrder{Release: true}
	case turn.Phase == TurnFailed || s.isHalted():
		return TrafficOrder{Pin: true}
	}
	return TrafficOrder{Pin: true, Percent: turn.Stage.Percent}
}

// noteTrafficSteps sets Record.UsesTrafficSteps. A pinned Service shows it even if the record was lost.
func (d *decision) noteTrafficSteps() {
	planned := d.Latest != nil && slices.ContainsFunc(d.Latest.Steps, func(s *Step) bool { return len(s.Traffic.Percents) > 0 })
	d.Record.UsesTrafficSteps = d.Record.UsesTrafficSteps || planned || anyValue(d.Clusters, func(c Cluster) bool {
		return anyValue(c.Observation.Components, func(health ComponentHealth) bool { return health.Traffic.Split })
	})
}

// recordHolding updates Record.Holding. A component leaves it when it is ordered less traffic, or is no longer split.
func (d *decision) recordHolding() {
	if !d.Record.UsesTrafficSteps {
		return
	}
	holding := map[string][]string{}
	for cluster, c := range d.Clusters {
		for _, component := range c.trackedComponents() {
			order, health := d.trafficOrder(cluster, component), c.healthOf(component)
			mayBeSplit := health.Traffic.Split || health.State != Healthy && d.Record.isHolding(cluster, component) ||
				c.asleep() && c.Sleep.lastSeen[component.ID()].Split
			if order.Percent == allTraffic && !order.Pin && mayBeSplit {
				holding[cluster] = append(holding[cluster], component.ID())
			}
		}
	}
	d.Record.Holding = holding
}

func (r Record) isHolding(cluster string, c v1alpha1.InventoryComponent) bool {
	return slices.Contains(r.Holding[cluster], c.ID())
}
