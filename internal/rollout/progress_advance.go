package rollout

import (
	"maps"
	"slices"
	"time"
)

// A turnDecision is the new state of a rollout, and what follows from it.
type turnDecision struct {
	StepProgress
	// NeedCheck names the clusters whose soak is over but for a fresh look at their health.
	NeedCheck []string
	// AwaitedSets are the sets whose approval the next wave waits for.
	AwaitedSets []string
	// Stopped says that failures keep the waiting clusters from starting.
	Stopped bool
}

// An scheduler is one call of Advance at work.
type scheduler struct {
	turnDecision
	schedule Schedule
	clusters map[string]clusterFacts
	controls turnControls
	now      time.Time
}

// scheduleTurns decides what happens next. It changes none of its arguments.
func scheduleTurns(schedule Schedule, state StepProgress, clusters map[string]clusterFacts, controls turnControls, now time.Time) turnDecision {
	a := &scheduler{turnDecision: turnDecision{StepProgress: state}, schedule: schedule, clusters: clusters, controls: controls, now: now}
	a.updateTimeout()
	a.Turns = map[string]Turn{}
	for _, wave := range schedule.Waves {
		for _, name := range wave.Clusters {
			if turn := a.updateTurn(state.Turns[name], clusters[name]); turn.Phase != "" {
				a.Turns[name] = turn
			}
		}
	}
	if !a.Completed() {
		a.haltIfDue()
	}
	a.Stopped = a.Halt != "" || a.Completed() && a.revisionFailed()
	a.withdrawUnusedTurns()
	a.startTurns()
	if !a.Completed() && a.mayComplete() {
		a.complete()
	}
	for _, name := range slices.Sorted(maps.Keys(a.Turns)) {
		if a.soaked(a.Turns[name]) && clusters[name].Health == turnHealthy {
			a.NeedCheck = append(a.NeedCheck, name)
		}
	}
	return a.turnDecision
}

func (a *scheduler) updateTimeout() {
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
func (a *scheduler) clockStopped() bool {
	for _, c := range a.clusters {
		if c.Paused {
			return true
		}
	}
	return a.controls.Held
}

func (a *scheduler) haltIfDue() {
	switch {
	case a.Halt != "":
	case a.tooManyFailures(anyTurn):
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

// tooManyFailures reports whether the failed turns that count are too many to go on.
func (a *scheduler) tooManyFailures(counts func(Turn) bool) bool {
	failures := 0
	for _, wave := range a.schedule.Waves {
		for _, name := range wave.Clusters {
			if turn := a.Turns[name]; turn.Phase == TurnFailed && !turn.FailureIgnored && counts(turn) {
				if a.allowsNoFailure(wave) {
					return true
				}
				failures++
			}
		}
	}
	return failures > a.schedule.MaxFailures
}

func (a *scheduler) allowsNoFailure(wave Wave) bool { return wave.Canary && !a.Completed() }

// revisionFailed reports whether the content itself is under suspicion. A cluster
// that never got it is no evidence, and so may catch up after causing a halt.
func (a *scheduler) revisionFailed() bool {
	return a.Halt == HaltTimedOut || a.tooManyFailures(func(turn Turn) bool { return !turn.Missed })
}

func (a *scheduler) onHold() bool { return a.controls.Held || a.controls.Uncertain }

// withdrawUnusedTurns takes back the turns that have changed nothing yet, once nothing more may change.
func (a *scheduler) withdrawUnusedTurns() {
	held, condemned := a.onHold(), a.revisionFailed()
	maps.DeleteFunc(a.Turns, func(name string, turn Turn) bool {
		return turn.Phase == TurnRunning && !a.clusters[name].HasContent && (held || condemned && !turn.FailureIgnored)
	})
}

func (a *scheduler) waveFinished(wave Wave) bool {
	return !slices.ContainsFunc(wave.Clusters, func(name string) bool {
		turn := a.Turns[name]
		return turn.Phase == "" || turn.Phase == TurnRunning || turn.Phase == TurnPassed && turn.Paused
	})
}

func (a *scheduler) allFinished() bool {
	return !slices.ContainsFunc(a.schedule.Waves, func(wave Wave) bool { return !a.waveFinished(wave) })
}

func (a *scheduler) mayComplete() bool {
	return a.allFinished() && !a.controls.Uncertain && (a.Halt == "" || len(a.Failed()) == 0)
}

func (a *scheduler) complete() {
	a.StepProgress = StepProgress{StartedAt: a.StartedAt, CompletedAt: a.now, Turns: a.Turns}
	a.Stopped = false
	for name, turn := range a.Turns {
		turn.FailureIgnored = turn.Phase == TurnFailed
		a.Turns[name] = turn
	}
}
