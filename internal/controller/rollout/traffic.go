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

// shifts reports whether a change of traffic orders gives some new revision another share, and whether it takes
// all requests from one. A pin or a release alone moves no request until the rest of the sync has been done.
func shifts(before, after map[string]rollout.TrafficOrder) (moves, returns bool) {
	for id, order := range after {
		returns = returns || order.Return && !before[id].Return
		moves = moves || order.Percent != before[id].Percent
	}
	for id, order := range before {
		returns = returns || order.Percent > 0 && after[id].Percent == 0 && !after[id].Release
	}
	return moves || returns, returns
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

// reroute gives the cluster's job an order's traffic ahead of the rest. If that moves requests, the target must be
// queued as urgent. If it returns them, the worker then sends to returned, and the caller must queue the next sync.
func (t *target) reroute(order rollout.Order, returned chan<- struct{}) (moves, returns bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job == nil {
		return false, false
	}
	if moves, returns = shifts(t.job.Traffic, order.Traffic); !moves {
		return false, false
	}
	if returns {
		t.returned = returned
	}
	next := *t.job
	next.Traffic = order.Traffic
	if !order.PausedAt.IsZero() {
		next.Order = order // A pause orders no traffic, which the job would take for a return.
	}
	// The turns that have ended go too. Within a turn, a Service counts as not ready while its route changes.
	next.Apply = slices.DeleteFunc(slices.Clone(next.Apply), func(id string) bool { return !slices.Contains(order.Apply, id) })
	t.job = &next
	t.syncNow()
	return moves, returns
}
