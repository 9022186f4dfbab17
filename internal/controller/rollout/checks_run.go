package rollout

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/delivery/checks"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const measureTimeout = 30 * time.Second

// A checkRun measures one CheckOrder on one cluster.
type checkRun struct {
	runner   *checkRunner
	app      types.NamespacedName
	appSlots *semaphore.Weighted
	// ctx lasts as long as the order. done is closed after the cleanup.
	ctx  context.Context
	end  context.CancelFunc
	done chan struct{}

	// Only the run's goroutine uses the measurer. It is nil before the first measurement, and was made for measuresAs.
	measurer   checks.Measurer
	measuresAs delivery.Target

	mu   sync.Mutex
	task checkTask
	// offered is the result that the last decision got.
	result, offered rollout.CheckResult
}

func (r *checkRun) ended() bool { return r.ctx.Err() != nil }

// update gives the run the latest version of its task. It reports false if the task is for another run with the same ID.
func (r *checkRun) update(task checkTask) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended() || task.Since.Unix() != r.task.Since.Unix() {
		return false
	}
	// A measurement may have ended during the decision that began to wait for it.
	if r.task = task; task.Awaited && isNewPass(r.offered, r.result) {
		r.runner.wake(r.app, 0)
	}
	return true
}

func (r *checkRun) offer() rollout.CheckResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offered = r.result
	return r.result
}

// current returns the task, with the results so far.
func (r *checkRun) current() checkTask {
	r.mu.Lock()
	defer r.mu.Unlock()
	task := r.task
	task.Result = r.result
	return task
}

// measureUntilEnd returns when the run ends. Its first measurement is no earlier than after spread.
func (r *checkRun) measureUntilEnd(spread time.Duration) {
	task := r.current()
	timer := time.NewTimer(max(spread, time.Until(task.Result.JudgedAt.Add(task.Interval))))
	defer timer.Stop()
	var pendingSince time.Time
	for !task.Failed(r.current().Result) {
		select {
		case <-r.ctx.Done():
			return
		case <-timer.C:
		}
		began := time.Now()
		if !r.measureInSlot() {
			return
		}
		if poller, polls := r.measurer.(checks.Poller); polls && poller.Pending() {
			if pendingSince.IsZero() {
				pendingSince = began
			}
			timer.Reset(pollDelay(time.Since(pendingSince), r.runner.running.Load()))
		} else {
			pendingSince = time.Time{}
			timer.Reset(task.Interval - time.Since(began))
		}
	}
	<-r.ctx.Done()
}

// measureInSlot takes a measurement and records it, unless the run ends first.
func (r *checkRun) measureInSlot() bool {
	for _, slots := range []*semaphore.Weighted{r.appSlots, r.runner.slots} {
		if slots.Acquire(r.ctx, 1) != nil {
			return false
		}
		defer slots.Release(1)
	}
	task := r.current()
	measurement := r.measure(task)
	if r.ended() {
		return false
	}
	measurement.Value, measurement.Message = task.mask(measurement.Value), task.mask(measurement.Message)
	measurement.Numbers.Value = task.mask(measurement.Numbers.Value)

	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.result
	r.result = before.With(measurement, time.Now().UTC())
	r.runner.wake(r.app, wakeDelay(r.task.CheckOrder, before, r.result, r.runner.running.Load()))
	return true
}

func (r *checkRun) measure(task checkTask) rollout.Measurement {
	if task.blocked != "" {
		return rollout.Measurement{Message: task.blocked}
	}
	ctx, cancel := context.WithTimeout(r.ctx, measureTimeout)
	defer cancel()
	if r.measurer == nil || r.measuresAs != task.access.Target {
		r.cleanup(ctx)
		if err := r.prepare(task); err != nil {
			return rollout.Measurement{Message: err.Error()}
		}
	}
	return r.measurer.Measure(ctx)
}

func (r *checkRun) prepare(task checkTask) (err error) {
	r.measurer, err = r.runner.newMeasurer(task.CheckOrder, task.access)
	r.measuresAs = task.access.Target
	return err
}

// finish cleans up after a run that has ended, even if only an earlier leader measured it.
func (r *checkRun) finish(ctx context.Context) {
	if task := r.current(); r.measurer == nil && task.blocked == "" && r.prepare(task) != nil {
		return
	}
	r.cleanup(ctx)
}

// cleanup removes what the run's measurer has left, and discards the measurer.
func (r *checkRun) cleanup(ctx context.Context) {
	if r.measurer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	if err := r.measurer.Cleanup(ctx); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot clean up after a check", "cluster", r.measuresAs.Cluster, "check", r.current().Name)
	}
	r.measurer = nil
}

func isNewPass(before, after rollout.CheckResult) bool {
	return after.Passes > before.Passes && after.Verdict == rollout.WithinLimit
}

// wakeDelay returns how long a reconcile may wait after a measurement. A reconcile visits every cluster, and writes
// the record and the status, so one that would only report a result waits for more: the longer, the more runs there are.
func wakeDelay(order rollout.CheckOrder, before, after rollout.CheckResult, runs int64) time.Duration {
	shared := min(time.Duration(runs)*50*time.Millisecond, 30*time.Second)
	switch {
	case order.Passed(before) != order.Passed(after), order.Failed(after), order.Awaited && isNewPass(before, after):
		return 0
	case before.Value != after.Value, before.Message != after.Message, before.Failures != after.Failures:
		return max(shared, time.Second)
	}
	return max(shared, 10*time.Second)
}

// pollDelay returns the time until a pending verdict is looked for again, given how long it has been pending.
func pollDelay(pending time.Duration, runs int64) time.Duration {
	return max(time.Second, min(pending/5, 10*time.Second), min(time.Duration(runs)*25*time.Millisecond, 10*time.Second))
}
