package rollout

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// returnPatience allows for a busy hub, where a whole round of the workers' writes may end at about the same time.
const returnPatience = 3 * time.Second

// moveTraffic gives the workers a result's changes of traffic, ahead of everything else. It waits for those that take
// requests from a new revision, because the rest of a rollback goes through the same API server, and would slow them.
func (r *Reconciler) moveTraffic(ctx context.Context, state *appState, result rollout.Result) {
	returned, returning := make(chan struct{}, len(result.Orders)), 0
	for cluster, order := range result.Orders {
		t := state.target(cluster)
		if next, changes := result.Inventories[cluster]; changes {
			order.Traffic = t.trafficBeforeChange(order, next)
		}
		moves, returns := t.reroute(order, returned)
		if moves {
			r.workers.urgent.Add(t)
		}
		if returns {
			returning++
		}
	}
	awaitReturns(ctx, returned, returning, returnPatience)
}

// awaitReturns waits for some number of signals. It gives up when none has come for as long as patience, so
// that a cluster which hangs does not hold up the others' rollback.
func awaitReturns(ctx context.Context, returned <-chan struct{}, count int, patience time.Duration) {
	for range count {
		select {
		case <-returned:
		case <-time.After(patience):
			return
		case <-ctx.Done():
			return
		}
	}
}

// trafficBeforeChange returns the traffic orders that hold until a cluster's next inventory is written. An order refers
// to that inventory, so they are the current ones, except that what a rollback is about to replace loses its traffic.
func (t *target) trafficBeforeChange(order rollout.Order, next v1alpha1.ClusterInventorySpec) map[string]rollout.TrafficOrder {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job == nil {
		return nil
	}
	orders := maps.Clone(t.job.Traffic)
	for _, c := range t.inventory.Spec.Components {
		stays := slices.ContainsFunc(next.Components, func(n v1alpha1.InventoryComponent) bool { return n.ID() == c.ID() && n.Digest == c.Digest })
		if order.RollingBack && !stays && orders[c.ID()].Percent > 0 {
			orders[c.ID()] = rollout.TrafficOrder{}
		}
	}
	return orders
}
