package rollout

import (
	"maps"
	"slices"
	"time"
)

// A turnDecision is the result of scheduleTurns: the new progress of a step, and what it waits for.
type turnDecision struct {
	StepProgress
	// NeedCheck lists the clusters whose soak time is over, and that need one more health check to pass.
	NeedCheck []string
	// AwaitedSets lists the sets whose approval the next wave waits for.
	AwaitedSets []string
	// Stopped is true if failures prevent the waiting clusters from starting.
	Stopped bool
}

// A scheduler is the working state of one call of scheduleTurns. It decides when each cluster's turn starts,
// passes or fails. It knows nothing about Kubernetes objects, so deployments, rollbacks and restarts all use
// it.
type scheduler struct {
	turnDecision
	schedule Schedule
	clusters map[string]clusterFacts
	controls turnControls
	now      time.Time
}

// scheduleTurns updates the existing turns and starts new ones. It does not modify its arguments.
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

// updateTimeout starts the step's timeout, and extends it by any time spent on hold.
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

// clockStopped reports whether the rollout is waiting for a person. It must not time out meanwhile.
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

// tooManyFailures reports whether the failed turns that match counts exceed what the schedule tolerates.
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

// revisionFailed reports whether the failures suggest that the content itself is bad. A cluster that never
// got the content does not count, so it may still catch up after it has caused a halt.
func (a *scheduler) revisionFailed() bool {
	return a.Halt == HaltTimedOut || a.tooManyFailures(func(turn Turn) bool { return !turn.Missed })
}

func (a *scheduler) onHold() bool { return a.controls.Held || a.controls.Uncertain }

// withdrawUnusedTurns cancels the turns that have changed nothing yet, if the rollout is on hold or the
// revision has failed.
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
