package rollout

import (
	"context"
	"sync"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"golang.org/x/sync/errgroup"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// concurrentWrites limits the inventories that one reconcile writes at the same time.
const concurrentWrites = 16

// soakIntervalPerCluster limits the health checks of all the clusters of an Application that are running
// checks. A stage may last for hours, and its checks watch the workloads too.
const soakIntervalPerCluster = 75 * time.Millisecond

// execute writes a result's inventories and gives the workers and the check runner their orders. It returns the write
// errors by cluster. A cluster whose inventory was not written gets no new order.
func (r *Reconciler) execute(ctx context.Context, state *appState, access access, result rollout.Result, interval time.Duration) map[string]error {
	r.checks.assign(ctx, state.key, checkTasks(state, access, result))
	r.moveTraffic(ctx, state, result)
	checked := 0
	for _, order := range result.Orders {
		if len(order.Checks) > 0 {
			checked++
		}
	}
	assign := func(t *target, order rollout.Order) {
		own := access
		own.Cluster = t.cluster
		connect := func() (*delivery.Syncer, error) { return r.newSyncer(state, own.Target, result.Record.Key) }
		next := job{Order: order, access: own, interval: interval}
		if len(order.Checks) > 0 {
			next.soakInterval = min(time.Duration(checked)*soakIntervalPerCluster, interval)
		}
		if queue, urgent := t.assign(next, connect); urgent {
			r.workers.urgent.Add(t)
		} else if queue {
			r.workers.queue.Add(t)
		}
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(concurrentWrites)
	unwritten := map[string]error{}
	for cluster, inventory := range result.Inventories {
		group.Go(func() error {
			t := state.target(cluster)
			if err := t.replace(ctx, r.hub, inventory); err != nil {
				mu.Lock()
				defer mu.Unlock()
				unwritten[cluster] = err
			} else if order, has := result.Orders[cluster]; has {
				assign(t, order)
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are collected in unwritten.
	for cluster, order := range result.Orders {
		if _, written := result.Inventories[cluster]; !written {
			assign(state.target(cluster), order)
		}
	}
	for cluster, t := range state.allTargets() {
		if _, has := result.Orders[cluster]; !has {
			t.stop()
		}
	}
	return unwritten
}

const (
	// maxInterval is how often KubeVela reconciles any other Application. minInterval is the shortest
	// interval that it accepts.
	maxInterval = 5 * time.Minute
	minInterval = 10 * time.Second
)

// checkInterval returns how often an Application's clusters are checked while no turn is running. It grows
// with the number of clusters, so that a large idle fleet costs little.
func (r *Reconciler) checkInterval(app *v1beta1.Application, clusters int) time.Duration {
	if own, err := time.ParseDuration(app.Annotations[oam.AnnotationReconcileInterval]); err == nil && own >= minInterval {
		return own
	}
	return max(r.options.HealthInterval, min(maxInterval, time.Duration(clusters/100)*time.Minute))
}
