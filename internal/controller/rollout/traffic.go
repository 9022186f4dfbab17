package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// reroutes reports whether a change of traffic orders asks delivery to do something. Every turn without
// traffic steps orders a release, and that must not cause a sync where nothing is pinned.
func reroutes(before, after map[string]rollout.TrafficOrder, seen rollout.Observation) bool {
	for _, orders := range []map[string]rollout.TrafficOrder{before, after} {
		for id, order := range orders {
			if before[id] != after[id] && (order.Pin || order.Percent != 0 || seen.Components[id].Traffic.Split) {
				return true
			}
		}
	}
	return false
}

// routeIsChanging reports whether a component's requests are not yet routed as ordered.
func routeIsChanging(orders map[string]rollout.TrafficOrder, seen rollout.Observation) bool {
	for id, health := range seen.Components {
		if order := orders[id]; health.Traffic.Split && (order.Release || health.Traffic.Percent != order.Percent) {
			return true
		}
	}
	return false
}

// reroute gives the cluster's job an order's traffic ahead of the rest. It reports whether the target must be queued as urgent.
func (t *target) reroute(order rollout.Order) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job == nil || !reroutes(t.job.Traffic, order.Traffic, t.observation) {
		return false
	}
	next := *t.job
	next.Traffic = order.Traffic
	// The turns that have ended go too. Within a turn, a Service counts as not ready while its route changes.
	next.Apply = slices.DeleteFunc(slices.Clone(next.Apply), func(id string) bool { return !slices.Contains(order.Apply, id) })
	t.job = &next
	t.syncNow()
	return true
}
