package rollout

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// maxSilentTries is how often a task may fail for a cause that can pass, before that is reported as a fault.
const maxSilentTries = 4

// A task gets something that a plan needs from a server that may be slow. It runs
// beside the reconciles, and tries until it succeeds or is stopped.
type task[T any] struct {
	stop context.CancelFunc

	mu    sync.Mutex
	value T
	// err is a helmchart.Pending at first, and nil at last.
	err       error
	hasFailed bool
}

// taskSpec says what a task does.
type taskSpec[T any] struct {
	// message is the message while it is under way.
	message string
	// ready says as whom to make a try. It returns nil while none is worth making.
	ready func() *access
	try   func(context.Context, access) (T, error)
	// isTemporary reports whether an error may go away by itself.
	isTemporary func(error) bool
	// changed is called whenever the result has.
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

// set reports whether the result is news.
func (t *task[T]) set(value T, err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	news := err == nil || err.Error() != t.err.Error()
	t.value, t.err, t.hasFailed = value, err, t.hasFailed || err != nil && !helmchart.IsPending(err)
	return news
}

func (t *task[T]) result() (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.value, t.err
}

// failed reports whether the task has ever had a fault for its result.
func (t *task[T]) failed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.hasFailed
}

// failing reports whether it has one now.
func (t *task[T]) failing() bool {
	_, err := t.result()
	return err != nil && !helmchart.IsPending(err)
}
