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
	// OutsideWindow has the clusters whose wave has come, and that wait for a deployment window.
	OutsideWindow map[string]bool
	// Wake has the sleeping clusters whose turn starts as soon as they are awake.
	Wake map[string]bool
	// PassedStages has the stages with checks that have ended in this call.
	PassedStages []passedStage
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
	s := &scheduler{turnDecision: turnDecision{StepProgress: state}, schedule: schedule, clusters: clusters, controls: controls, now: now}
	s.Turns = map[string]Turn{}
	for _, wave := range schedule.Waves {
		for _, name := range wave.Clusters {
			if turn := s.updateTurn(state.Turns[name], clusters[name]); turn.Phase != "" {
				s.Turns[name] = turn
			}
		}
	}
	s.updateTimeout()
	if !s.Completed() {
		s.haltIfDue()
	}
	s.Stopped = s.Halt != "" || s.Completed() && s.revisionFailed()
	s.withdrawUnusedTurns()
	s.startTurns()
	s.updateTimeout() // The turns that were started or withdrawn may have changed who waits for a window.
	if !s.Completed() && s.mayComplete() {
		s.complete()
	}
	for _, name := range slices.Sorted(maps.Keys(s.Turns)) {
		if s.soaked(s.Turns[name]) && clusters[name].Health == turnHealthy {
			s.NeedCheck = append(s.NeedCheck, name)
		}
	}
	return s.turnDecision
}

// updateTimeout starts the step's timeout, and extends it by any time spent on hold.
func (s *scheduler) updateTimeout() {
	if s.StartedAt.IsZero() {
		s.StartedAt = s.now
	}
	s.OutsideWindow = s.clustersOutsideWindow()
	if s.schedule.Timeout == 0 || s.Completed() {
		return
	}
	if s.Due.IsZero() {
		s.Due = s.now.Add(s.schedule.Timeout)
	}
	switch stopped, wasStopped := s.clockStopped(), !s.HeldSince.IsZero(); {
	case stopped && !wasStopped:
		s.HeldSince = s.now
	case !stopped && wasStopped:
		s.Due, s.HeldSince = s.Due.Add(s.now.Sub(s.HeldSince)), time.Time{}
	}
}

// clockStopped reports whether the rollout is waiting for a person, a deployment window or a cluster that is waking.
// It must not time out meanwhile.
func (s *scheduler) clockStopped() bool {
	return s.controls.Held || len(s.OutsideWindow) > 0 || s.awaitsWaking() ||
		anyValue(s.clusters, func(c clusterFacts) bool { return c.Paused })
}

// clustersOutsideWindow returns turnDecision.OutsideWindow.
func (s *scheduler) clustersOutsideWindow() map[string]bool {
	outside := map[string]bool{}
	for _, wave := range s.schedule.Waves {
		for _, name := range wave.Clusters {
			if s.clusters[name].Closed && !s.Admits(name) {
				outside[name] = true
			}
		}
		if !s.Completed() && !s.waveFinished(wave) {
			break
		}
	}
	return outside
}

// haltIfDue halts the step if too many turns have failed or its timeout has passed. A timeout fails the running turns.
func (s *scheduler) haltIfDue() {
	switch {
	case s.Halt != "":
	case s.tooManyFailures(anyTurn):
		s.Halt = HaltTooManyFailures
	case !s.Due.IsZero() && !s.now.Before(s.Due) && !s.clockStopped() && !s.allFinished():
		s.Halt = HaltTimedOut
		for name, turn := range s.Turns {
			if turn.Phase == TurnRunning {
				turn.Phase = TurnFailed
				s.Turns[name] = turn
			}
		}
	}
}

func anyTurn(Turn) bool { return true }

// tooManyFailures reports whether the failed turns that match counts exceed what the schedule tolerates.
func (s *scheduler) tooManyFailures(counts func(Turn) bool) bool {
	failures := 0
	for _, wave := range s.schedule.Waves {
		for _, name := range wave.Clusters {
			if turn := s.Turns[name]; turn.Phase == TurnFailed && !turn.FailureIgnored && counts(turn) {
				if s.allowsNoFailure(wave) {
					return true
				}
				failures++
			}
		}
	}
	return failures > s.schedule.MaxFailures
}

func (s *scheduler) allowsNoFailure(wave Wave) bool { return wave.Canary && !s.Completed() }

// revisionFailed reports whether the failures suggest that the content itself is bad. A cluster that never
// got the content does not count, so it may still catch up after it has caused a halt.
func (s *scheduler) revisionFailed() bool {
	return s.Halt == HaltTimedOut || s.tooManyFailures(func(turn Turn) bool { return !turn.Missed })
}

func (s *scheduler) onHold() bool { return s.controls.Held || s.controls.Uncertain }

// withdrawUnusedTurns cancels the turns that have changed nothing yet, if the rollout is on hold, the
// cluster's window has closed or the revision has failed.
func (s *scheduler) withdrawUnusedTurns() {
	onHold, revisionFailed := s.onHold(), s.revisionFailed()
	maps.DeleteFunc(s.Turns, func(name string, turn Turn) bool {
		c := s.clusters[name]
		return turn.Phase == TurnRunning && !c.HasContent && (onHold || c.Closed || revisionFailed && !turn.FailureIgnored)
	})
}

func (s *scheduler) waveFinished(wave Wave) bool {
	return !slices.ContainsFunc(wave.Clusters, func(name string) bool {
		turn := s.Turns[name]
		return turn.Phase == "" || turn.Phase == TurnRunning || turn.Phase == TurnPassed && turn.Paused
	})
}

func (s *scheduler) allFinished() bool {
	return !slices.ContainsFunc(s.schedule.Waves, func(wave Wave) bool { return !s.waveFinished(wave) })
}

func (s *scheduler) mayComplete() bool {
	return s.allFinished() && !s.controls.Uncertain && (s.Halt == "" || len(s.Failed()) == 0)
}

// complete marks the step as completed. The failures that it has tolerated no longer count against later turns.
func (s *scheduler) complete() {
	s.StepProgress = StepProgress{StartedAt: s.StartedAt, CompletedAt: s.now, Turns: s.Turns}
	s.Stopped = false
	for name, turn := range s.Turns {
		turn.FailureIgnored = turn.Phase == TurnFailed
		s.Turns[name] = turn
	}
}
