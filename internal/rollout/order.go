package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// An Order tells delivery what it may do on one cluster. With any order, delivery also checks the inventory's
// objects and, unless it is ReadOnly, repairs those that were applied.
type Order struct {
	// Apply has the IDs of the components whose turn it is.
	Apply []string
	// ChangedLater has the IDs of the components that later steps will change.
	ChangedLater []string
	// InFlight is true if a turn is waiting for the cluster to become healthy, so delivery should check often.
	InFlight bool
	// Soaks is true if the turn also requires the cluster to stay healthy for a time.
	Soaks bool
	// RollingBack is true if the Application is rolling back, or has rolled back, to an earlier revision.
	RollingBack bool
	// CheckAfter asks for an observation made at this time or later.
	CheckAfter time.Time
	Preflights []Preflight
	// LeaveAlone lists objects on the hub that are repaired on behalf of another cluster.
	LeaveAlone []v1alpha1.ObjectReference
	Removal    Removal
	Restart    RestartOrder
	// ReadOnly forbids every write, except for TrafficOrder.Return.
	ReadOnly bool
	// PausedAt is when a user paused the cluster, if it is paused. KubeVela must then stop writing too.
	PausedAt time.Time
	// HubOnly forbids requests to the cluster itself, because it is unreachable, sleeps or has left the fleet.
	HubOnly bool
	// Checks are the checks to measure now.
	Checks []CheckOrder
	// Traffic is by component ID.
	Traffic map[string]TrafficOrder
}

// orders returns an order for each cluster that has an inventory, or needs a dry run or a check.
func (d *decision) orders() map[string]Order {
	orders, hub := map[string]Order{}, d.hubObjects()
	for cluster, c := range d.Clusters {
		var o Order
		for _, s := range d.allRollouts() {
			s.addTo(&o, cluster)
		}
		for _, s := range d.restarts {
			s.addTo(&o, cluster)
		}
		o.Traffic = d.trafficOrders(cluster)
		if d.awaitsTrafficReturn(cluster) {
			o.InFlight, o.CheckAfter = true, d.Record.DeletedAt
		}
		if pause, paused := d.Record.PausedClusters[cluster]; paused {
			o = Order{PausedAt: pause.Since, Traffic: d.pausedTrafficOrders(o.Traffic)}
		}
		unprobed := c.Reach == Reachability{} && c.Membership != Detached && !c.asleep()
		if c.Inventory.Empty() && len(o.Preflights)+len(o.Checks) == 0 || unprobed {
			continue
		}
		o.RollingBack = d.Record.hasRollback()
		o.ReadOnly, o.HubOnly = c.Blocked != "", !c.Reach.Reachable() || d.abandons(cluster)
		if len(c.Inventory.Components) > 0 {
			o.LeaveAlone = hub.repairedByOthers(cluster, c.Inventory.Components)
		}
		if !o.ReadOnly && (len(c.Inventory.Dropped) > 0 || c.hasDelegated()) {
			o.Removal = d.removal(cluster, hub)
		}
		// Check again after the workflow has ended, because its other steps may have taken objects over.
		if d.Latest != nil && d.mayCollectGarbage() && !d.Latest.selects(cluster) {
			o.CheckAfter = d.Record.currentEntry().EndedAt.Add(time.Second)
		}
		orders[cluster] = o
	}
	return orders
}

// addTo adds the step's work on a cluster to that cluster's order.
func (s *stepRollout) addTo(o *Order, cluster string) {
	if preflight, waiting := s.preflights[cluster]; waiting && !s.Clusters[cluster].asleep() {
		o.Preflights = append(o.Preflights, preflight)
	}
	turn, ch := s.Turns[cluster], s.changes[cluster]
	if !s.Admits(cluster) || !ch.recorded || turn.Phase == TurnPassed || s.observed[cluster].Invalid {
		return
	}
	for _, c := range ch.put {
		o.Apply = append(o.Apply, c.ID())
	}
	o.ChangedLater = append(o.ChangedLater, s.changedLater(cluster)...)
	o.requestChecks(cluster, s.Schedule, s.turnDecision)
	s.addStageTo(o, cluster)
}

// requestChecks adds to the order the health checks that a cluster's turn needs.
func (o *Order) requestChecks(cluster string, schedule Schedule, decided turnDecision) {
	turn := decided.Turns[cluster]
	o.InFlight = o.InFlight || turn.Phase == TurnRunning
	o.Soaks = o.Soaks || turn.Phase == TurnRunning && schedule.Soak > 0
	after := turn.StartedAt
	if slices.Contains(decided.NeedCheck, cluster) {
		after = schedule.SoakEnd(turn)
	}
	if after.After(o.CheckAfter) {
		o.CheckAfter = after
	}
}
