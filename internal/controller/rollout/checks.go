package rollout

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/delivery/checks"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// One Application's slow checks can take only a part of the slots.
	concurrentMeasurements       = 256
	concurrentMeasurementsPerApp = 64
	// spreadPerRun spreads out the first measurements of runs that begin together, and so all their later ones.
	spreadPerRun = 5 * time.Millisecond
)

// A checkRunner measures the checks in the clusters' orders, each in a goroutine of its own. Only
// reconciles start those, with the controller's context, so they run only on the leader.
type checkRunner struct {
	// newMeasurer returns the measurer for an order on the cluster that an access is for.
	newMeasurer func(rollout.CheckOrder, access) (checks.Measurer, error)
	// wake queues an Application for a reconcile, no later than after a delay.
	wake  func(types.NamespacedName, time.Duration)
	slots *semaphore.Weighted
	// running counts the runs of all Applications.
	running atomic.Int64

	mu   sync.Mutex
	apps map[types.NamespacedName]*appChecks
}

// appChecks are the runs of one Application. A run that has ended stays until it has cleaned up.
type appChecks struct {
	runs  map[runKey]*checkRun
	slots *semaphore.Weighted
}

type runKey struct{ cluster, id string }

// A checkTask is a CheckOrder, together with what is needed to measure it.
type checkTask struct {
	rollout.CheckOrder
	access access
	// blocked is why the check may not be measured now, or "".
	blocked string
	// mask hides the values of the Application's Secrets in a text.
	mask func(string) string
}

func newCheckRunner(newMeasurer func(rollout.CheckOrder, access) (checks.Measurer, error)) *checkRunner {
	return &checkRunner{newMeasurer: newMeasurer, slots: semaphore.NewWeighted(concurrentMeasurements), apps: map[types.NamespacedName]*appChecks{}}
}

// assign makes the tasks an Application's only runs. It does not wait for anything.
func (r *checkRunner) assign(ctx context.Context, app types.NamespacedName, tasks map[runKey]checkTask) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.apps[app]
	if own == nil {
		if len(tasks) == 0 {
			return
		}
		own = &appChecks{runs: map[runKey]*checkRun{}, slots: semaphore.NewWeighted(concurrentMeasurementsPerApp)}
		r.apps[app] = own
	}
	for key, run := range own.runs {
		if task, has := tasks[key]; !has || !run.update(task) {
			run.end()
		}
	}
	for key, task := range tasks {
		if previous := own.runs[key]; previous == nil || previous.ended() {
			spread := rand.N(min(task.Interval, time.Duration(len(tasks))*spreadPerRun) + 1)
			own.runs[key] = r.start(ctx, app, own, key, task, spread)
		}
	}
}

// start begins a run. The caller must have locked mu.
func (r *checkRunner) start(ctx context.Context, app types.NamespacedName, own *appChecks, key runKey, task checkTask, spread time.Duration) *checkRun {
	previous := own.runs[key]
	run := &checkRun{runner: r, app: app, appSlots: own.slots, task: task, result: task.Result, offered: task.Result, done: make(chan struct{})}
	run.ctx, run.end = context.WithCancel(ctx)
	r.running.Add(1)
	go func() {
		if previous != nil {
			<-previous.done // It may be deleting Jobs with the names that this run will use.
		}
		run.measureUntilEnd(spread)
		r.running.Add(-1)
		if ctx.Err() == nil { // Otherwise the next leader continues the run.
			run.finish(ctx)
		}
		close(run.done)

		r.mu.Lock()
		defer r.mu.Unlock()
		if own.runs[key] == run {
			delete(own.runs, key)
		}
		if len(own.runs) == 0 && r.apps[app] == own {
			delete(r.apps, app)
		}
	}()
	return run
}

// forget ends all runs of an Application.
func (r *checkRunner) forget(ctx context.Context, app types.NamespacedName) { r.assign(ctx, app, nil) }

// results returns an Application's results for a decision, by cluster and by CheckOrder.ID.
func (r *checkRunner) results(app types.NamespacedName) map[string]map[string]rollout.CheckResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.apps[app] == nil {
		return nil
	}
	results := map[string]map[string]rollout.CheckResult{}
	for key, run := range r.apps[app].runs {
		if run.ended() {
			continue
		}
		if results[key.cluster] == nil {
			results[key.cluster] = map[string]rollout.CheckResult{}
		}
		results[key.cluster][key.id] = run.offer()
	}
	return results
}
