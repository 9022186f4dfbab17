package rollout

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/delivery/checks"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

var (
	shop    = types.NamespacedName{Namespace: "team", Name: "shop"}
	homeRun = runKey{"a", "home/1"}
	passing = rollout.Measurement{Verdict: rollout.WithinLimit, Value: "status 200"}
	failing = rollout.Measurement{Verdict: rollout.OutsideLimit, Value: "status 500"}
)

// A runnerFixture is a checkRunner on synctest's clock. It logs what the runner does, with the second in which it happens.
type runnerFixture struct {
	*checkRunner
	t     *testing.T
	began time.Time

	logging sync.Mutex
	log     []string
	// answers are the measurements to come. After them, each measurement hangs.
	answers []rollout.Measurement
}

func withRunner(t *testing.T, answers []rollout.Measurement, test func(*runnerFixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &runnerFixture{t: t, began: time.Now(), answers: answers}
		f.checkRunner = newCheckRunner(func(rollout.CheckOrder, access) (checks.Measurer, error) { return f, nil })
		f.wake = func(_ types.NamespacedName, delay time.Duration) {
			if delay == 0 {
				f.note("wake")
			}
		}
		test(f)
	})
}

func (f *runnerFixture) note(what string) {
	f.logging.Lock()
	defer f.logging.Unlock()
	f.log = append(f.log, fmt.Sprintf("%d %s", int(time.Since(f.began).Seconds()), what))
}

func (f *runnerFixture) Measure(ctx context.Context) rollout.Measurement {
	f.note("measure")
	if len(f.answers) == 0 {
		<-ctx.Done()
		return rollout.Measurement{Message: "no answer"}
	}
	next := f.answers[0]
	f.answers = f.answers[1:]
	return next
}

func (f *runnerFixture) Cleanup(context.Context) error {
	f.note("cleanup")
	return nil
}

// after advances the clock, and returns what was logged meanwhile.
func (f *runnerFixture) after(d time.Duration) []string {
	<-time.After(d)
	synctest.Wait()
	f.logging.Lock()
	defer f.logging.Unlock()
	log := f.log
	f.log = nil
	return log
}

func (f *runnerFixture) expectAfter(d time.Duration, want ...string) {
	f.t.Helper()
	if diff := cmp.Diff(want, f.after(d)); diff != "" {
		f.t.Errorf("the runner acted differently (-want +got):\n%s", diff)
	}
}

func (f *runnerFixture) order(task checkTask) {
	f.assign(f.t.Context(), shop, map[runKey]checkTask{homeRun: task})
}

func (f *runnerFixture) result() rollout.CheckResult {
	return f.results(shop)[homeRun.cluster][homeRun.id]
}

func homeTask() checkTask {
	return checkTask{
		CheckOrder: rollout.CheckOrder{Check: rollout.Check{Name: "home", Interval: 10 * time.Second, Count: 2, FailureLimit: 1}, ID: homeRun.id},
		mask:       masking.Masker{"correct-horse-battery"}.Mask,
	}
}

func TestACheckIsMeasuredUntilItFails(t *testing.T) {
	withRunner(t, []rollout.Measurement{passing, passing, passing, failing, failing}, func(f *runnerFixture) {
		f.order(homeTask())
		f.expectAfter(25*time.Second, "0 measure", "10 measure", "10 wake", "20 measure")
		f.order(homeTask())
		f.expectAfter(75*time.Second, "30 measure", "30 wake", "40 measure", "40 wake")
		if got := f.result(); got.Passes != 3 || got.Failures != 2 {
			f.t.Errorf("want 3 passes and 2 failures, got %+v", got)
		}
		f.forget(f.t.Context(), shop)
		f.expectAfter(time.Minute, "100 cleanup")
		if len(f.apps) != 0 || f.running.Load() != 0 {
			f.t.Errorf("the runner still has %v", f.apps)
		}
	})
}

func TestARestartKeepsTheResultAndTheInterval(t *testing.T) {
	withRunner(t, []rollout.Measurement{passing}, func(f *runnerFixture) {
		task := homeTask()
		task.Result = task.Result.With(passing, time.Now().Add(-3*time.Second))
		f.order(task)
		f.expectAfter(9*time.Second, "7 measure", "7 wake")
		if got := f.result(); got.Passes != 2 {
			f.t.Errorf("want 2 passes, got %+v", got)
		}
	})
}

func TestAStoppingControllerLeavesTheRunToTheNext(t *testing.T) {
	withRunner(t, nil, func(f *runnerFixture) {
		ctx, stop := context.WithCancel(f.t.Context())
		f.assign(ctx, shop, map[runKey]checkTask{homeRun: homeTask()})
		f.expectAfter(time.Second, "0 measure")
		stop()
		f.expectAfter(time.Minute)
	})
}

func TestAnOrderThatReturnsWaitsForTheCleanup(t *testing.T) {
	withRunner(t, nil, func(f *runnerFixture) {
		f.order(homeTask())
		f.expectAfter(time.Second, "0 measure")
		f.forget(f.t.Context(), shop)
		f.order(homeTask())
		f.expectAfter(time.Second, "1 cleanup", "1 measure")
		if got := f.result(); !reflect.ValueOf(got).IsZero() {
			f.t.Errorf("the interrupted measurement was recorded: %+v", got)
		}
	})
}

func TestAnAwaitedPassWakesTheReconciler(t *testing.T) {
	withRunner(t, []rollout.Measurement{passing, passing, passing, passing}, func(f *runnerFixture) {
		task := homeTask()
		f.order(task)
		f.after(15 * time.Second)
		f.result()
		f.expectAfter(10*time.Second, "20 measure")
		task.Awaited = true
		f.order(task) // This decision did not see the last measurement.
		f.result()
		f.order(task)
		f.expectAfter(10*time.Second, "25 wake", "30 measure", "30 wake")
	})
}

func TestSecretValuesAreMasked(t *testing.T) {
	withRunner(t, []rollout.Measurement{{Verdict: rollout.OutsideLimit, Value: "exit code 1", Message: "bad password correct-horse-battery"}}, func(f *runnerFixture) {
		f.order(homeTask())
		f.after(time.Second)
		if got := f.result().Message; got != "bad password "+masking.Masked {
			f.t.Errorf("got the message %q", got)
		}
	})
}

func TestNothingIsMeasuredWithoutAnIdentity(t *testing.T) {
	withRunner(t, nil, func(f *runnerFixture) {
		task := homeTask()
		task.blocked = whyNotMeasured(task.Check, rollout.Order{}, access{denied: errors.New("no identity")})
		f.order(task)
		f.expectAfter(time.Minute)
		if got := f.result(); got.Message != "no identity" || got.Verdict != rollout.Inconclusive {
			f.t.Errorf("got %+v", got)
		}
	})
}

func TestHangingChecksDoNotHoldUpOtherApplications(t *testing.T) {
	withRunner(t, nil, func(f *runnerFixture) {
		tasks := map[runKey]checkTask{}
		for i := range 2 * concurrentMeasurements {
			tasks[runKey{fmt.Sprint("c", i), homeRun.id}] = homeTask()
		}
		f.assign(f.t.Context(), types.NamespacedName{Name: "slow"}, tasks)
		if got := len(f.after(5 * time.Second)); got != concurrentMeasurementsPerApp {
			f.t.Errorf("%d measurements run at once, want %d", got, concurrentMeasurementsPerApp)
		}
		f.order(homeTask())
		f.expectAfter(time.Second, "5 measure")
	})
}

type pendingMeasurer struct{ *runnerFixture }

func (m pendingMeasurer) Pending() bool { return slices.Contains(m.answers, failing) }

func TestAPendingVerdictIsPolled(t *testing.T) {
	withRunner(t, []rollout.Measurement{{}, {}, failing}, func(f *runnerFixture) {
		f.newMeasurer = func(rollout.CheckOrder, access) (checks.Measurer, error) { return pendingMeasurer{f}, nil }
		f.order(homeTask())
		f.expectAfter(13*time.Second, "0 measure", "1 measure", "2 measure", "12 measure")
	})
}

func TestRoutineResultsOfALargeFleetShareAReconcile(t *testing.T) {
	order := homeTask().CheckOrder
	before := rollout.CheckResult{Passes: 5, Verdict: rollout.WithinLimit, Value: "1"}
	after := before.With(rollout.Measurement{Verdict: rollout.WithinLimit, Value: "2"}, time.Now())
	if few, many := wakeDelay(order, before, after, 2), wakeDelay(order, before, after, 200); few != time.Second || many != 10*time.Second {
		t.Errorf("want delays of 1s and 10s, got %s and %s", few, many)
	}
}
