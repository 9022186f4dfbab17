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
)

// workers execute the jobs of all Applications' clusters concurrently.
type workers struct {
	queue  workqueue.TypedDelayingInterface[*target]
	hub    client.Client
	prober *gateway.Prober
	// notify queues an Application for a reconcile.
	notify      func(types.NamespacedName)
	reportDrift func(*target, delivery.Drift)
	// dryRuns has the UIDs of the requests whose dry run is in progress.
	dryRuns sync.Map
}

func newWorkers(hub client.Client, prober *gateway.Prober, reportDrift func(*target, delivery.Drift)) *workers {
	queue := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[*target]{Name: "delivery"})
	return &workers{queue: queue, hub: hub, prober: prober, reportDrift: reportDrift}
}

// Start runs on the leader, until the context ends.
func (w *workers) Start(ctx context.Context) error {
	context.AfterFunc(ctx, w.queue.ShutDown)
	var running sync.WaitGroup
	for range concurrentClusters {
		running.Go(func() {
			for m, ended := w.queue.Get(); !ended; m, ended = w.queue.Get() {
				w.process(ctx, m)
				w.queue.Done(m)
			}
		})
	}
	running.Wait()
	return nil
}

// checkNow queues a cluster for an immediate sync.
func (w *workers) checkNow(m *target) {
	m.mu.Lock()
	m.nextCheck = time.Time{}
	m.mu.Unlock()
	w.queue.Add(m)
}

// process runs the preflights and the sync that are due on a cluster, and queues it again for its next check.
func (w *workers) process(ctx context.Context, m *target) {
	interruptible, interrupt := context.WithCancel(ctx)
	defer interrupt()
	m.mu.Lock()
	j, inventory, answered, due := m.job, m.inventory.Spec, m.observation.Preflights, !time.Now().Before(m.nextCheck)
	if m.interrupt = interrupt; j != nil && due {
		m.nextCheck = time.Now().Add(j.interval) // Anything that needs an earlier check from now on resets this.
	}
	m.mu.Unlock()
	if j == nil {
		return
	}
	defer time.AfterFunc(slowSync, func() { w.prober.Probe(m.cluster) }).Stop()
	for _, preflight := range j.Preflights {
		if _, done := answered[preflight.ID]; !done {
			w.preflight(interruptible, m, j, inventory, preflight)
		}
	}
	if due && !inventory.Empty() {
		w.sync(ctx, interruptible, m, j, inventory)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.inventory.Spec.Empty() {
		w.queue.AddAfter(m, time.Until(m.nextCheck))
	}
}

func (w *workers) preflight(ctx context.Context, m *target, j *job, inventory v1alpha1.ClusterInventorySpec, preflight rollout.Preflight) {
	var refusals []string
	var err error
	if denial := j.access.deployError(); denial != nil {
		refusals = []string{denial.Error()}
	} else {
		refusals, err = j.syncer.Preflight(ctx, inventory, preflight.Components)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// Try again after an unclear result. If it stays unclear, the cluster passes and its turn decides, as for
	// an unreachable cluster.
	if ctx.Err() != nil || len(refusals) == 0 && m.retryUnclear(err != nil) {
		w.prober.Probe(m.cluster)
		w.queue.AddAfter(m, retrySoon)
		return
	}
	answers := map[string]string{preflight.ID: input.SomeNames(refusals)}
	for _, other := range j.Preflights {
		if answer, has := m.observation.Preflights[other.ID]; has {
			answers[other.ID] = answer
		}
	}
	m.observation.Preflights = answers
	w.notify(m.app)
}

// retryUnclear counts consecutive unclear results, and reports whether to try again before accepting this
// one. The caller must have locked mu.
func (m *target) retryUnclear(unclear bool) bool {
	if m.unclearResults++; !unclear {
		m.unclearResults = 0
	}
	return unclear && m.unclearResults < maxUnclearResults
}

// sync executes a job's order, records the receipts in the inventory, and schedules the next check.
func (w *workers) sync(ctx, interruptible context.Context, m *target, j *job, inventory v1alpha1.ClusterInventorySpec) {
	report := deniedReport(inventory, j.access.denied)
	if j.access.denied == nil {
		report = j.syncer.Sync(interruptible, inventory, j.Order)
	}
	for _, drift := range report.Drift {
		w.reportDrift(m, drift)
	}
	// Record what was done, even if the sync was interrupted afterwards.
	err := m.update(ctx, w.hub, func(now v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
		if report.Receipts.Empty() {
			return now
		}
		return rollout.Acknowledge(now, report.Receipts)
	})
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot record what was delivered", "application", m.app.String(), "cluster", m.cluster)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	before, seen := m.observation, report.Observation
	seen.PausedAt, seen.Restart = j.PausedAt, j.Restart
	next := time.Now().Add(nextCheckDelay(*j, report, time.Since(m.waitingSince), rand.Float64()))
	switch {
	case interruptible.Err() != nil:
		seen, next = before, time.Time{}
	case m.retryUnclear(report.Unsure) || err != nil:
		w.prober.Probe(m.cluster)
		seen, next = before, time.Now().Add(retrySoon)
	case j.HubOnly:
		if seen.At, seen.Components, seen.Restart = before.At, before.Components, before.Restart; !before.PausedAt.IsZero() {
			seen.Components = nil // It may be the health of a manual fix.
		}
	}
	if m.job != nil && m.job.LookAfter.After(report.Observation.At) && m.job.LookAfter.Before(next) {
		next = m.job.LookAfter
	}
	if seen.Preflights = before.Preflights; next.Before(m.nextCheck) {
		m.nextCheck = next
	}
	changed := !maps.Equal(before.Components, seen.Components) || before.Removing != seen.Removing ||
		!before.PausedAt.Equal(seen.PausedAt) || before.Unpaused != seen.Unpaused || !reflect.DeepEqual(before.Restart, seen.Restart)
	if m.observation = seen; changed && allHealthy(before) {
		m.waitingSince = time.Now()
	}
	if changed || !report.Receipts.Empty() || m.job != nil && before.At.Before(m.job.LookAfter) {
		w.notify(m.app)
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
			seen.Unpaused = denied.Error()
		}
	}
	return delivery.Report{Observation: seen}
}

func allHealthy(seen rollout.Observation) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(seen.Components)), func(c rollout.ComponentHealth) bool { return c.State != rollout.Healthy })
}

// nextCheckDelay returns the time until a cluster's next check, given how long its order has waited. The
// delay adds at most a fifth to that wait. chance is a random number from 0 to 1 that spreads out routine
// checks.
func nextCheckDelay(j job, report delivery.Report, waited time.Duration, chance float64) time.Duration {
	// A slow check, as with hundreds of objects, must not keep the cluster busy all the time.
	soon := max(waited/5, 50*time.Millisecond, time.Since(report.Observation.At))
	switch healthy := allHealthy(report.Observation); {
	case j.HubOnly && !report.Unfinished:
	case j.Soaks && healthy:
		return max(time.Second, min(soon, 5*time.Second))
	case healthy && !report.Unfinished: // If a turn is running, the next reconcile ends it.
	case j.InFlight || report.Unfinished:
		return min(soon, max(2*time.Second, waited/60), j.interval)
	case !healthy:
		return min(max(soon, time.Second), j.interval)
	}
	return j.interval - time.Duration(chance*float64(j.interval)/4)
}
