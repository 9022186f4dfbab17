package sleep

import (
	"strings"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestNext(t *testing.T) {
	const (
		awake, falling = v1alpha1.PhaseAwake, v1alpha1.PhaseFallingAsleep
		asleep, waking = v1alpha1.PhaseAsleep, v1alpha1.PhaseWaking
	)
	now := at("2030-01-07T20:00")
	ago := func(d time.Duration) time.Time { return now.Add(-d) }
	in := func(phase v1alpha1.SleepPhase, age time.Duration) v1alpha1.SleepState {
		return v1alpha1.SleepState{Phase: phase, Since: ago(age)}
	}
	night := Wish{Asleep: true, WakesAt: now.Add(time.Hour), ChangesAt: now.Add(time.Hour)}
	for name, c := range map[string]struct {
		reason string
		facts  Facts
		phase  v1alpha1.SleepPhase
		// again is how soon the decision must be made again. Zero is never.
		again time.Duration
	}{
		"NeverSlept":  {"A vCluster that nobody asks to sleep gets no state.", Facts{IdleSince: ago(time.Hour)}, "", 0},
		"Evening":     {"An idle vCluster follows its schedule at once.", Facts{Wish: night, IdleSince: ago(time.Hour)}, falling, pollInterval},
		"NotReady":    {"A new vCluster becomes ready first.", Facts{Wish: night}, "", time.Hour},
		"Lingers":     {"The next step of a rollout may need it.", Facts{State: in(awake, time.Minute), Wish: night, IdleSince: ago(10 * time.Second)}, awake, 20 * time.Second},
		"Asked":       {"A user need not wait for that.", Facts{Wish: Wish{Asleep: true, RequestedAt: now}, IdleSince: ago(time.Second)}, falling, pollInterval},
		"OldRequest":  {"A request from before the rollout does.", Facts{Wish: Wish{Asleep: true, RequestedAt: ago(time.Hour)}, IdleSince: now}, "", linger},
		"PodsLeft":    {"It is not asleep while it has pods.", Facts{State: in(falling, 10*time.Minute), Wish: night, Stopped: true}, falling, pollInterval},
		"NoPods":      {"Then it is.", Facts{State: in(falling, time.Minute), Wish: night, Stopped: true, Empty: true}, asleep, time.Hour},
		"PodsAgain":   {"Nor is it if someone has started its pods.", Facts{State: in(asleep, time.Hour), Wish: night}, falling, pollInterval},
		"Needed":      {"A rollout wakes it.", Facts{State: in(asleep, time.Hour), Wish: night, Needed: true, Stopped: true, Empty: true}, waking, time.Hour},
		"Morning":     {"So does the schedule.", Facts{State: in(asleep, time.Hour), Stopped: true, Empty: true}, waking, 0},
		"StillRuns":   {"Helm may be about to stop the control plane.", Facts{State: in(falling, time.Second), Wish: night, Needed: true}, falling, pollInterval},
		"Halfway":     {"It need not wait for the workloads' pods to stop.", Facts{State: in(falling, time.Second), Needed: true, Stopped: true}, waking, 0},
		"NeverStops":  {"A broken Helm does not keep it from a rollout.", Facts{State: in(falling, stopLimit), Needed: true}, waking, 0},
		"Starting":    {"Waking is not interrupted.", Facts{State: in(waking, time.Minute), Wish: night}, waking, WakeLimit - time.Minute},
		"Started":     {"It is awake once it serves.", Facts{State: in(waking, time.Minute), Serving: true}, awake, 0},
		"NeverStarts": {"A vCluster that cannot wake must be reported as down.", Facts{State: in(waking, WakeLimit)}, awake, 0},
	} {
		t.Run(name, func(t *testing.T) {
			c.facts.Now = now
			want, wantDue := v1alpha1.SleepState{Phase: c.phase, Since: now}, time.Time{}
			if c.phase == c.facts.State.Phase {
				want.Since = c.facts.State.Since
			}
			if c.phase == asleep {
				want.Until = night.WakesAt
			}
			if c.again != 0 {
				wantDue = now.Add(c.again)
			}
			if got, due := Next(c.facts); got != want || !due.Equal(wantDue) {
				t.Errorf("%s\ngot %+v and again at %s, want %+v and %s", c.reason, got, due, want, wantDue)
			}
		})
	}
}

func TestAVClusterThatCannotFallAsleepIsWokenAndBacksOff(t *testing.T) {
	start := at("2030-01-07T20:00")
	for limit, stopped := range map[time.Duration]bool{scaleLimit: false, emptyLimit: true} {
		f := Facts{Now: start.Add(limit), Wish: Wish{Asleep: true, RequestedAt: start}, Stopped: stopped, Obstacle: "no chart"}
		f.State = v1alpha1.SleepState{Phase: v1alpha1.PhaseFallingAsleep, Since: start}
		expect := func(f Facts, phase v1alpha1.SleepPhase, explained bool) v1alpha1.SleepState {
			t.Helper()
			got, _ := Next(f)
			if got.Phase != phase || strings.HasSuffix(got.Problem, " minutes: no chart") != explained {
				t.Fatalf("after %+v, got %+v, want the phase %s", f, got, phase)
			}
			return got
		}
		f.State, f.Serving = expect(f, v1alpha1.PhaseWaking, true), true
		f.State, f.IdleSince = expect(f, v1alpha1.PhaseAwake, true), f.Now
		f.Now = f.Now.Add(time.Minute)
		expect(f, v1alpha1.PhaseAwake, true)

		morning, asked, later := f, f, f
		_, later.Now = Next(f)
		morning.Wish, asked.Wish.RequestedAt = Wish{}, f.Now
		expect(morning, v1alpha1.PhaseAwake, false)
		expect(asked, v1alpha1.PhaseFallingAsleep, false)
		expect(later, v1alpha1.PhaseFallingAsleep, false)
	}
}
