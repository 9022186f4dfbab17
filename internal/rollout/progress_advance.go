package rollout

import (
	"maps"
	"slices"
	"time"
)

// A ProgressDecision is the new state of a rollout, and what follows from it.
type ProgressDecision struct {
	Progress
	// Look names the clusters whose soak is over but for a fresh look at their health.
	Look []string
	// Awaited are the sets whose approval the next wave waits for.
	Awaited []string
	// Stopped says that failures keep the waiting clusters from starting.
	Stopped bool
}

// An advance is one call of Advance at work.
type advance struct {
	ProgressDecision
	schedule Schedule
	clusters map[string]ClusterObservation
	controls Controls
	now      time.Time
}

// Advance decides what happens next. It changes none of its arguments.
func Advance(schedule Schedule, state Progress, clusters map[string]ClusterObservation, controls Controls, now time.Time) ProgressDecision {
	a := &advance{ProgressDecision: ProgressDecision{Progress: state}, schedule: schedule, clusters: clusters, controls: controls, now: now}
	a.keepTime()
	a.Turns = map[string]Turn{}
	for _, wave := range schedule.Waves {
		for _, name := range wave.Clusters {
			if turn := a.judge(state.Turns[name], clusters[name]); turn.Phase != "" {
				a.Turns[name] = turn
			}
		}
	}
	if !a.Completed() {
		a.haltIfDue()
	}
	a.Stopped = a.Halt != "" || a.Completed() && a.condemned()
	a.withdraw()
	a.start()
	if !a.Completed() && a.mayComplete() {
		a.complete()
	}
	for _, name := range slices.Sorted(maps.Keys(a.Turns)) {
		if a.soaked(a.Turns[name]) && clusters[name].Health == TurnHealthy {
			a.Look = append(a.Look, name)
		}
	}
	return a.ProgressDecision
}

func (a *advance) keepTime() {
	if a.StartedAt.IsZero() {
		a.StartedAt = a.now
	}
	if a.schedule.Timeout == 0 || a.Completed() {
		return
	}
	if a.Due.IsZero() {
		a.Due = a.now.Add(a.schedule.Timeout)
	}
	switch stopped, wasStopped := a.clockStopped(), !a.HeldSince.IsZero(); {
	case stopped && !wasStopped:
		a.HeldSince = a.now
	case !stopped && wasStopped:
		a.Due, a.HeldSince = a.Due.Add(a.now.Sub(a.HeldSince)), time.Time{}
	}
}

// clockStopped reports whether a person is what the rollout waits for, so that it must not time out.
func (a *advance) clockStopped() bool {
	for _, c := range a.clusters {
		if c.Paused {
			return true
		}
	}
	return a.controls.Held
}

func (a *advance) haltIfDue() {
	switch {
	case a.Halt != "":
	case a.overBudget(anyTurn):
		a.Halt = HaltTooManyFailures
	case !a.Due.IsZero() && !a.now.Before(a.Due) && !a.clockStopped() && !a.allFinished():
		a.Halt = HaltTimedOut
		for name, turn := range a.Turns {
			if turn.Phase == TurnRunning {
				turn.Phase = TurnFailed
				a.Turns[name] = turn
			}
		}
	}
}

func anyTurn(Turn) bool { return true }

// overBudget reports whether the failed turns that count are too many to go on.
func (a *advance) overBudget(counts func(Turn) bool) bool {
	failures := 0
	for _, wave := range a.schedule.Waves {
		for _, name := range wave.Clusters {
			if turn := a.Turns[name]; turn.Phase == TurnFailed && !turn.Excused && counts(turn) {
				if a.intolerable(wave) {
					return true
				}
				failures++
			}
		}
	}
	return failures > a.schedule.MaxFailures
}

func (a *advance) intolerable(wave Wave) bool { return wave.Canary && !a.Completed() }

// condemned reports whether the content itself is under suspicion. A cluster
// that never got it is no evidence, and so may catch up after causing a halt.
func (a *advance) condemned() bool {
	return a.Halt == HaltTimedOut || a.overBudget(func(turn Turn) bool { return !turn.Missed })
}

func (a *advance) held() bool { return a.controls.Held || a.controls.Unsure }

// withdraw takes back the turns that have changed nothing yet, once nothing more may change.
func (a *advance) withdraw() {
	held, condemned := a.held(), a.condemned()
	maps.DeleteFunc(a.Turns, func(name string, turn Turn) bool {
		return turn.Phase == TurnRunning && !a.clusters[name].Carried && (held || condemned && !turn.Excused)
	})
}

func (a *advance) finished(wave Wave) bool {
	return !slices.ContainsFunc(wave.Clusters, func(name string) bool {
		turn := a.Turns[name]
		return turn.Phase == "" || turn.Phase == TurnRunning || turn.Phase == TurnPassed && turn.Paused
	})
}

func (a *advance) allFinished() bool {
	return !slices.ContainsFunc(a.schedule.Waves, func(wave Wave) bool { return !a.finished(wave) })
}

func (a *advance) mayComplete() bool {
	return a.allFinished() && !a.controls.Unsure && (a.Halt == "" || len(a.Failed()) == 0)
}

func (a *advance) complete() {
	a.Progress = Progress{StartedAt: a.StartedAt, CompletedAt: a.now, Turns: a.Turns}
	a.Stopped = false
	for name, turn := range a.Turns {
		turn.Excused = turn.Phase == TurnFailed
		a.Turns[name] = turn
	}
}
