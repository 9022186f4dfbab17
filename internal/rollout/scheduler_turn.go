package rollout

import "time"

// updateTurn returns a cluster's turn, updated from the latest facts. It returns a turn without a phase if
// the cluster must wait for a new one.
func (s *scheduler) updateTurn(turn Turn, c clusterFacts) Turn {
	if turn.Content == "" {
		turn.Content = c.Content // A turn that records no content is for whatever is planned now.
	}
	if s.isObsolete(turn, c) {
		turn = Turn{}
	}
	if turn.Paused && !c.Paused {
		turn = s.resumeTurn(turn, c)
	}
	switch {
	case c.Invalid:
		return Turn{Content: c.Content, Checks: c.Stages.Digest, Phase: TurnFailed, FailureIgnored: s.Completed()}
	case c.Paused && (turn.Phase == "" || turn.Phase == TurnRunning && !c.HasContent):
		return Turn{}
	case c.Paused:
		turn.Paused, turn.HealthySince, turn.JobRunningSince = true, time.Time{}, time.Time{}
		return turn
	case turn.Phase == "" && c.HasContent && c.Verified && (c.Health == turnHealthy || c.Asleep && !c.WasUnhealthy):
		// The revision changes nothing on this cluster, so it passes without taking a slot, or being woken.
		return passedTurn(c)
	case turn.Phase == "" || turn.Phase == TurnPassed:
		return turn
	case c.Asleep && c.Health == turnHealthUnknown:
		return s.updateTurnAsleep(turn, c)
	}
	if turn.Phase == TurnRunning && turn.StartedAt.Before(c.WokeAt) {
		turn.Due = laterOf(turn.Due, c.WokeAt.Add(s.schedule.Deadline))
	}
	turn = s.judgeChecks(turn, c.Stages)
	if turn.Stage.FailedCheck != "" || c.Health == turnHealthUnknown {
		turn.Stage.WatchedSince = time.Time{}
		return turn
	}
	return s.updateActiveTurn(turn, c)
}

func passedTurn(c clusterFacts) Turn {
	return Turn{Content: c.Content, Checks: c.Stages.Digest, Phase: TurnPassed}
}

// isObsolete reports whether a turn no longer counts, so that the cluster needs a new one. That is so if the
// turn was for other content or checks, or if a cluster that passed has lost the content or, before the step has
// completed, its health.
func (s *scheduler) isObsolete(turn Turn, c clusterFacts) bool {
	if turn.Content != c.Content || turn.Checks != c.Stages.Digest {
		return true
	}
	lostHealth := (c.Health == turnUnhealthy || c.Health == turnUnreachable) && !c.Paused && !turn.Paused
	return turn.Phase == TurnPassed && (!c.HasContent || lostHealth && !s.Completed())
}

// updateActiveTurn decides whether a running or failed turn passes, fails or continues.
func (s *scheduler) updateActiveTurn(turn Turn, c clusterFacts) Turn {
	// The deadline does not run while a Job does.
	switch jobWasRunning := !turn.JobRunningSince.IsZero(); {
	case c.JobRunning && !jobWasRunning:
		turn.JobRunningSince = s.now
	case !c.JobRunning && jobWasRunning:
		turn.Due, turn.JobRunningSince = turn.Due.Add(s.now.Sub(turn.JobRunningSince)), time.Time{}
	}
	turn.Missed = !c.HasContent && (turn.Missed || turn.Phase == TurnRunning && c.Health == turnUnreachable)

	if c.HasContent && c.Health == turnHealthy {
		if turn = s.chooseStage(turn, c); s.routesAsOrdered(turn, c) {
			return s.updateStage(turn, c)
		}
	}

	turn = s.interruptWait(turn)
	checkedDuringTurn := !c.CheckedAt.Before(turn.StartedAt)
	if turn.Phase == TurnRunning && c.HasContent && c.Broken && checkedDuringTurn {
		turn.Phase, turn.Broken = TurnFailed, true
	}
	overdue := !s.now.Before(turn.Due) && !c.JobRunning
	if overdue || turn.Missed && s.Completed() {
		turn.Phase = TurnFailed
	}
	return turn
}

// resumeTurn starts a paused turn again, even one that had passed, because the manual changes are now being undone.
func (s *scheduler) resumeTurn(turn Turn, c clusterFacts) Turn {
	turn.Paused = false
	if turn.Stage.FailedCheck == "" {
		turn.Stage = s.repeatedStage(turn, c.Stages)
	}
	if turn.Phase != TurnFailed {
		turn.Phase, turn.StartedAt, turn.Due = TurnRunning, s.now, s.now.Add(s.schedule.Deadline)
	}
	return turn
}

func (s *scheduler) soaked(turn Turn) bool {
	return !turn.HealthySince.IsZero() && !s.now.Before(s.schedule.SoakEnd(turn))
}

// newTurn returns a turn that starts now.
func (s *scheduler) newTurn(c clusterFacts) Turn {
	var stage Stage
	if c.HasContent && c.Stages.Holding && c.Stages.hasTrafficSteps() {
		stage = Stage{Percent: allTraffic, OrderedAt: s.now} // Its users have the content already.
	}
	return s.updateTurn(Turn{
		Content:   c.Content,
		Checks:    c.Stages.Digest,
		Stage:     stage,
		Phase:     TurnRunning,
		StartedAt: s.now,
		Due:       s.now.Add(s.schedule.Deadline),
		// A cluster that joins after the step has completed must not stop others by failing.
		FailureIgnored: s.Completed() && c.Empty,
	}, c)
}
