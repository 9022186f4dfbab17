package rollout

import "time"

// updateTurn returns a cluster's turn, updated from the latest facts. It returns a turn without a phase if
// the cluster must wait for a new one.
func (a *scheduler) updateTurn(turn Turn, c clusterFacts) Turn {
	if turn.Content == "" {
		turn.Content = c.Content // A turn that records no content is for whatever is planned now.
	}
	broke := (c.Health == turnUnhealthy || c.Health == turnUnreachable) && !c.Paused && !turn.Paused
	if turn.Content != c.Content || turn.Phase == TurnPassed && (!c.HasContent || broke && !a.Completed()) {
		turn = Turn{}
	}
	if turn.Paused && !c.Paused {
		turn = a.resumeTurn(turn)
	}
	switch {
	case c.Invalid:
		return Turn{Content: c.Content, Phase: TurnFailed, FailureIgnored: a.Completed()}
	case c.Paused && (turn.Phase == "" || turn.Phase == TurnRunning && !c.HasContent):
		return Turn{}
	case c.Paused:
		turn.Paused, turn.HealthySince, turn.JobRunningSince = true, time.Time{}, time.Time{}
		return turn
	case turn.Phase == "" && c.HasContent && c.Verified && c.Health == turnHealthy:
		return Turn{Content: c.Content, Phase: TurnPassed}
	case turn.Phase == "" || turn.Phase == TurnPassed || c.Health == turnHealthUnknown:
		return turn
	}

	switch stopped := !turn.JobRunningSince.IsZero(); {
	case c.JobRunning && !stopped:
		turn.JobRunningSince = a.now
	case !c.JobRunning && stopped:
		turn.Due, turn.JobRunningSince = turn.Due.Add(a.now.Sub(turn.JobRunningSince)), time.Time{}
	}
	turn.Missed = !c.HasContent && (turn.Missed || turn.Phase == TurnRunning && c.Health == turnUnreachable)
	if c.HasContent && c.Health == turnHealthy {
		if turn.HealthySince.IsZero() {
			turn.HealthySince = a.now
		}
		if a.soaked(turn) && (a.schedule.Soak == 0 || !c.CheckedAt.Before(a.schedule.SoakEnd(turn))) {
			return Turn{Content: c.Content, Phase: TurnPassed}
		}
		return turn
	}
	if !turn.HealthySince.IsZero() {
		turn.Due, turn.HealthySince = turn.Due.Add(a.now.Sub(turn.HealthySince)), time.Time{}
	}
	if turn.Phase == TurnRunning && c.HasContent && c.Broken && !c.CheckedAt.Before(turn.StartedAt) {
		turn.Phase, turn.Broken = TurnFailed, true
	}
	if !a.now.Before(turn.Due) && !c.JobRunning || turn.Missed && a.Completed() {
		turn.Phase = TurnFailed
	}
	return turn
}

// resumeTurn starts a paused turn again, even one that had passed, because the manual changes are now being undone.
func (a *scheduler) resumeTurn(turn Turn) Turn {
	if turn.Paused = false; turn.Phase != TurnFailed {
		turn.Phase, turn.StartedAt, turn.Due = TurnRunning, a.now, a.now.Add(a.schedule.Deadline)
	}
	return turn
}

func (a *scheduler) soaked(turn Turn) bool {
	return !turn.HealthySince.IsZero() && !a.now.Before(a.schedule.SoakEnd(turn))
}

// SoakEnd returns when a cluster will have been healthy for long enough.
func (s Schedule) SoakEnd(turn Turn) time.Time { return turn.HealthySince.Add(s.Soak) }

// newTurn returns a turn that starts now.
func (a *scheduler) newTurn(c clusterFacts) Turn {
	turn := Turn{Content: c.Content, Phase: TurnRunning, StartedAt: a.now, Due: a.now.Add(a.schedule.Deadline), FailureIgnored: a.Completed() && c.Empty}
	return a.updateTurn(turn, c)
}
