package rollout

import (
	"context"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// concurrentClusters is high because a cluster that hangs blocks a worker until its probe has failed.
	concurrentClusters = 64
	// slowSync is how long a sync may take before its cluster is probed.
	slowSync = time.Second
	// maxUnclearResults prevents an occasional lost request from counting against a cluster.
	maxUnclearResults = 3
	// driftReportDelay lets the repairs on many clusters share one write of the status.
	driftReportDelay = time.Second
)

// workers execute the jobs of all Applications' clusters concurrently.
type workers struct {
	queue workqueue.TypedDelayingInterface[*target]
	// urgent has the clusters whose traffic must move. It has its own workers, so they wait for no other cluster.
	urgent workqueue.TypedInterface[*target]
	hub    client.Client
	prober *gateway.Prober
	// notify queues an Application for a reconcile, and notifyAfter does so no later than after a delay.
	notify      func(types.NamespacedName)
	notifyAfter func(types.NamespacedName, time.Duration)
	reportDrift func(*target, delivery.Drift)
	// dryRuns has the UIDs of the requests whose dry run is in progress.
	dryRuns sync.Map
}

func newWorkers(hub client.Client, prober *gateway.Prober, reportDrift func(*target, delivery.Drift)) *workers {
	queue := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[*target]{Name: "delivery"})
	urgent := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[*target]{Name: "traffic"})
	return &workers{queue: queue, urgent: urgent, hub: hub, prober: prober, reportDrift: reportDrift}
}

// Start runs on the leader, until the context ends.
func (w *workers) Start(ctx context.Context) error {
	var running sync.WaitGroup
	start := func(queue workqueue.TypedInterface[*target], do work) {
		context.AfterFunc(ctx, queue.ShutDown)
		for range concurrentClusters {
			running.Go(func() {
				for t, ended := queue.Get(); !ended; t, ended = queue.Get() {
					w.run(ctx, t, do)
					queue.Done(t)
				}
			})
		}
	}
	start(w.queue, w.process)
	start(w.urgent, w.route)
	running.Wait()
	return nil
}

// A work function sends its requests to the cluster with interruptible, which a newer job cancels.
type work func(ctx, interruptible context.Context, t *target)

// run lets one worker at a time work on a cluster, and probes the cluster if that is slow.
func (w *workers) run(ctx context.Context, t *target, do work) {
	t.working.Lock()
	defer t.working.Unlock()
	interruptible, interrupt := context.WithCancel(ctx)
	defer interrupt()
	t.mu.Lock()
	t.interrupt = interrupt
	t.mu.Unlock()
	defer time.AfterFunc(slowSync, func() { w.prober.Probe(t.cluster) }).Stop()
	do(ctx, interruptible, t)
}

// checkNow queues a cluster for an immediate sync.
func (w *workers) checkNow(t *target) {
	t.mu.Lock()
	t.nextCheck = time.Time{}
	t.mu.Unlock()
	w.queue.Add(t)
}

// route moves a cluster's traffic, and leaves the rest of its sync to the ordinary queue. Otherwise, in a fleet with
// more clusters than workers, users would stay on a bad release while other clusters are rolled back.
func (w *workers) route(_, interruptible context.Context, t *target) {
	t.mu.Lock()
	j, inventory, returned := t.job, t.inventory.Spec, t.returned
	t.returned = nil
	t.mu.Unlock()
	if j != nil && j.access.denied == nil {
		w.reportRepairs(t, j.syncer.Route(interruptible, inventory, j.Order))
	}
	if returned != nil {
		returned <- struct{}{} // It has room for every cluster.
	}
	if interruptible.Err() != nil {
		w.urgent.Add(t) // A newer job has interrupted it, and the traffic may not have moved yet.
	} else if returned == nil {
		w.queue.Add(t)
	}
}

func (w *workers) reportRepairs(t *target, repairs []delivery.Drift) {
	for _, drift := range repairs {
		w.reportDrift(t, drift)
		w.notifyAfter(t.app, driftReportDelay)
	}
}

// process runs the preflights and the sync that are due on a cluster, and queues it again for its next check.
func (w *workers) process(ctx, interruptible context.Context, t *target) {
	t.mu.Lock()
	j, inventory, answered, due := t.job, t.inventory.Spec, t.observation.Preflights, !time.Now().Before(t.nextCheck)
	if j != nil && due {
		t.nextCheck = time.Now().Add(j.interval) // Anything that needs an earlier check from now on resets this.
	}
	t.mu.Unlock()
	if j == nil {
		return
	}
	for _, preflight := range j.Preflights {
		if _, done := answered[preflight.ID]; !done {
			w.preflight(interruptible, t, j, inventory, preflight)
		}
	}
	if due && !inventory.Empty() {
		w.sync(ctx, interruptible, t, j, inventory)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.inventory.Spec.Empty() {
		w.queue.AddAfter(t, time.Until(t.nextCheck))
	}
}

func (w *workers) preflight(ctx context.Context, t *target, j *job, inventory v1alpha1.ClusterInventorySpec, preflight rollout.Preflight) {
	var refusals []string
	var err error
	if denied := j.access.deployError(); denied != nil {
		refusals = []string{denied.Error()}
	} else {
		refusals, err = j.syncer.Preflight(ctx, inventory, preflight.Components)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// Try again after an unclear result. If it stays unclear, the cluster passes and its turn decides, as for
	// an unreachable cluster.
	if ctx.Err() != nil || len(refusals) == 0 && t.retryUnclear(err != nil) {
		w.prober.Probe(t.cluster)
		w.queue.AddAfter(t, retrySoon)
		return
	}
	answers := map[string]string{preflight.ID: input.AbbreviateList(refusals)}
	for _, other := range j.Preflights {
		if answer, has := t.observation.Preflights[other.ID]; has {
			answers[other.ID] = answer
		}
	}
	t.observation.Preflights = answers
	w.notify(t.app)
}

// retryUnclear counts consecutive unclear results, and reports whether to try again before accepting this
// one. The caller must have locked mu.
func (t *target) retryUnclear(unclear bool) bool {
	t.unclearResults++
	if !unclear {
		t.unclearResults = 0
	}
	return unclear && t.unclearResults < maxUnclearResults
}

// sync executes a job's order, and records the receipts in the inventory.
func (w *workers) sync(ctx, interruptible context.Context, t *target, j *job, inventory v1alpha1.ClusterInventorySpec) {
	report := deniedReport(inventory, j.access.denied)
	if j.access.denied == nil {
		report = j.syncer.Sync(interruptible, inventory, j.Order)
	}
	w.reportRepairs(t, report.Drift)
	// Record what was done, even if the sync was interrupted afterwards.
	err := t.update(ctx, w.hub, func(now v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
		if report.Receipts.Empty() {
			return now
		}
		return rollout.Acknowledge(now, report.Receipts)
	})
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot record what was delivered", "application", t.app.String(), "cluster", t.cluster)
	}
	w.finishSync(interruptible, t, j, report, err == nil)
}

// finishSync stores the observation of a sync, schedules the next check, and triggers a reconcile if the decision may
// change. It keeps the old observation if the sync was interrupted, had no clear result, or could not be recorded.
func (w *workers) finishSync(interruptible context.Context, t *target, j *job, report delivery.Report, recorded bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, seen := t.observation, report.Observation
	seen.PausedAt, seen.Restart = j.PausedAt, j.Restart
	next := time.Now().Add(nextCheckDelay(*j, report, time.Since(t.waitingSince), rand.Float64()))
	switch {
	case interruptible.Err() != nil:
		seen, next = before, time.Time{}
	case t.retryUnclear(report.Inconclusive) || !recorded:
		w.prober.Probe(t.cluster)
		seen, next = before, time.Now().Add(retrySoon)
	case j.HubOnly:
		seen.At, seen.Components, seen.Restart = before.At, before.Components, before.Restart
		if !before.PausedAt.IsZero() {
			seen.Components = nil // It may be the health of a manual fix.
		}
	}
	if t.job != nil && t.job.CheckAfter.After(report.Observation.At) && t.job.CheckAfter.Before(next) {
		next = t.job.CheckAfter
	}
	seen.Preflights = before.Preflights
	if next.Before(t.nextCheck) {
		t.nextCheck = next
	}
	changed := !maps.Equal(before.Components, seen.Components) || before.Removing != seen.Removing ||
		!before.PausedAt.Equal(seen.PausedAt) || before.PauseProblem != seen.PauseProblem || !reflect.DeepEqual(before.Restart, seen.Restart)
	t.observation = seen
	if changed && allHealthy(before) {
		t.waitingSince = time.Now()
	}
	if changed || !report.Receipts.Empty() || t.job != nil && before.At.Before(t.job.CheckAfter) {
		w.notify(t.app)
	}
}

// deniedReport returns the report for a cluster that cannot be accessed, because there is no identity to act as.
func deniedReport(inventory v1alpha1.ClusterInventorySpec, denied error) delivery.Report {
	if denied == nil {
		return delivery.Report{}
	}
	seen := rollout.Observation{At: time.Now(), Components: map[string]rollout.ComponentHealth{}, Removing: denied.Error()}
	for _, c := range inventory.Components {
		seen.Components[c.ID()] = rollout.ComponentHealth{ChangedAt: rollout.ChangedAt(c), State: rollout.Refused, Message: denied.Error()}
		if c.Delegated {
			seen.PauseProblem = denied.Error()
		}
	}
	return delivery.Report{Observation: seen}
}

func allHealthy(seen rollout.Observation) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(seen.Components)), func(c rollout.ComponentHealth) bool {
		return c.State != rollout.Healthy
	})
}

// nextCheckDelay returns the time until a cluster's next check, given how long its order has waited. The
// delay adds at most a fifth to that wait. chance is a random number from 0 to 1 that spreads out routine
// checks.
func nextCheckDelay(j job, report delivery.Report, waited time.Duration, chance float64) time.Duration {
	// A slow check, as with hundreds of objects, must not keep the cluster busy all the time.
	soon := max(waited/5, 50*time.Millisecond, time.Since(report.Observation.At))
	switch healthy := allHealthy(report.Observation); {
	case j.HubOnly && !report.Unfinished:
	case routeIsChanging(j.Traffic, report.Observation) && !j.ReadOnly && j.PausedAt.IsZero():
		return min(soon, max(2*time.Second, waited/60), j.interval)
	case j.Soaks && healthy:
		return max(time.Second, j.soakInterval, min(soon, 5*time.Second))
	case healthy && !report.Unfinished: // If a turn is running, the next reconcile ends it.
	case j.InFlight || report.Unfinished:
		return min(soon, max(2*time.Second, waited/60), j.interval)
	case !healthy:
		return min(max(soon, time.Second), j.interval)
	}
	return j.interval - time.Duration(chance*float64(j.interval)/4)
}
