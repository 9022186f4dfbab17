package rollout

import "time"

// judge returns what has become of a cluster's turn, or the zero Turn if it must wait for one.
func (a *advance) judge(turn Turn, c ClusterObservation) Turn {
	if turn.Content == "" {
		turn.Content = c.Content // A turn that names no content is for whatever is planned.
	}
	broke := (c.Health == TurnUnhealthy || c.Health == TurnUnreachable) && !c.Paused && !turn.Paused
	if turn.Content != c.Content || turn.Phase == TurnPassed && (!c.Carried || broke && !a.Completed()) {
		turn = Turn{}
	}
	if turn.Paused && !c.Paused {
		turn = a.resume(turn)
	}
	switch {
	case c.Invalid:
		return Turn{Content: c.Content, Phase: TurnFailed, Excused: a.Completed()}
	case c.Paused && (turn.Phase == "" || turn.Phase == TurnRunning && !c.Carried):
		return Turn{}
	case c.Paused:
		turn.Paused, turn.HealthySince, turn.JobRunningSince = true, time.Time{}, time.Time{}
		return turn
	case turn.Phase == "" && c.Carried && c.Proven && c.Health == TurnHealthy:
		return Turn{Content: c.Content, Phase: TurnPassed}
	case turn.Phase == "" || turn.Phase == TurnPassed || c.Health == TurnHealthUnknown:
		return turn
	}

	switch stopped := !turn.JobRunningSince.IsZero(); {
	case c.JobRunning && !stopped:
		turn.JobRunningSince = a.now
	case !c.JobRunning && stopped:
		turn.Due, turn.JobRunningSince = turn.Due.Add(a.now.Sub(turn.JobRunningSince)), time.Time{}
	}
	turn.Missed = !c.Carried && (turn.Missed || turn.Phase == TurnRunning && c.Health == TurnUnreachable)
	if c.Carried && c.Health == TurnHealthy {
		if turn.HealthySince.IsZero() {
			turn.HealthySince = a.now
		}
		if a.soaked(turn) && (a.schedule.Soak == 0 || !c.LookedAt.Before(a.schedule.SoakEnd(turn))) {
			return Turn{Content: c.Content, Phase: TurnPassed}
		}
		return turn
	}
	if !turn.HealthySince.IsZero() {
		turn.Due, turn.HealthySince = turn.Due.Add(a.now.Sub(turn.HealthySince)), time.Time{}
	}
	if turn.Phase == TurnRunning && c.Carried && c.Broken && !c.LookedAt.Before(turn.StartedAt) {
		turn.Phase, turn.Broken = TurnFailed, true
	}
	if !a.now.Before(turn.Due) && !c.JobRunning || turn.Missed && a.Completed() {
		turn.Phase = TurnFailed
	}
	return turn
}

// resume starts a paused turn afresh, even one that had passed, since what was done by hand is now undone.
func (a *advance) resume(turn Turn) Turn {
	if turn.Paused = false; turn.Phase != TurnFailed {
		turn.Phase, turn.StartedAt, turn.Due = TurnRunning, a.now, a.now.Add(a.schedule.Deadline)
	}
	return turn
}

func (a *advance) soaked(turn Turn) bool {
	return !turn.HealthySince.IsZero() && !a.now.Before(a.schedule.SoakEnd(turn))
}

// SoakEnd returns when a cluster will have been healthy for long enough.
func (s Schedule) SoakEnd(turn Turn) time.Time { return turn.HealthySince.Add(s.Soak) }

// begin returns a new turn.
func (a *advance) begin(c ClusterObservation) Turn {
	turn := Turn{Content: c.Content, Phase: TurnRunning, StartedAt: a.now, Due: a.now.Add(a.schedule.Deadline), Excused: a.Completed() && c.New}
	return a.judge(turn, c)
}
