package rollout

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// maxSilentTries is the attempt at which a temporary error is first reported as a failure.
const maxSilentTries = 4

// A task fetches something that a plan needs from a server that may be slow. It runs in the background, and
// tries until it succeeds or is stopped.
type task[T any] struct {
	stop context.CancelFunc

	mu    sync.Mutex
	value T
	// err starts as a helmchart.Pending, and becomes nil when the task succeeds.
	err       error
	hasFailed bool
}

// taskSpec says what a task does.
type taskSpec[T any] struct {
	// message describes the task while it is pending.
	message string
	// ready returns the identity for the next attempt, or nil if the attempt should wait.
	ready func() *access
	try   func(context.Context, access) (T, error)
	// isTemporary reports whether an error may go away by itself.
	isTemporary func(error) bool
	// changed is called whenever the task's result changes.
	changed func()
}

func startTask[T any](ctx context.Context, spec taskSpec[T]) *task[T] {
	t := &task[T]{err: helmchart.Pending(spec.message)}
	ctx, t.stop = context.WithCancel(ctx)
	go func() {
		defer t.stop()
		backoff := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 5, Jitter: 0.1}
		for tries := 1; ; tries++ {
			var as *access
			isReady := func(context.Context) (bool, error) {
				as = spec.ready()
				return as != nil, nil
			}
			if wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, isReady) != nil {
				return
			}
			value, err := spec.try(ctx, *as)
			if err != nil && spec.isTemporary(err) && tries < maxSilentTries && !t.failed() {
				err = helmchart.Pending(spec.message + ", and trying again: " + err.Error())
			}
			if ctx.Err() == nil && t.set(value, err) {
				spec.changed()
			}
			if err == nil {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(backoff.Step()):
			}
		}
	}()
	return t
}

// set stores the result of an attempt, and reports whether it differs from the previous result.
func (t *task[T]) set(value T, err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	changed := err == nil || err.Error() != t.err.Error()
	t.value, t.err, t.hasFailed = value, err, t.hasFailed || err != nil && !helmchart.IsPending(err)
	return changed
}

func (t *task[T]) result() (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.value, t.err
}

// failed reports whether the task has ever reported a failure.
func (t *task[T]) failed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.hasFailed
}

// failing reports whether the task's current result is a failure.
func (t *task[T]) failing() bool {
	_, err := t.result()
	return err != nil && !helmchart.IsPending(err)
}

// stopFailing stops and removes the tasks that are failing, and reports whether there were any.
func stopFailing[K comparable, T any](tasks map[K]*task[T]) (stopped bool) {
	for key, t := range tasks {
		if t.failing() {
			t.stop()
			delete(tasks, key)
			stopped = true
		}
	}
	return stopped
}
