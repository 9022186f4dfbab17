package rollout

import (
	"slices"
	"time"
)

// judgeChecks stores the new results of a turn's checks, and fails the turn if a check has failed too often.
func (s *scheduler) judgeChecks(turn Turn, f stageFacts) Turn {
	if turn.Stage.ChecksSince.IsZero() || turn.Stage.FailedCheck != "" {
		return turn
	}
	for _, check := range f.checksAt(turn.Stage) {
		stored, result := turn.Stage.Results[check.Name], f.resultOf(turn.Stage, check)
		if check.Failed(result) {
			return failByCheck(turn, f, check)
		}
		// Storing every measurement would rewrite the record all the time. Jobs are named by their number, so all of them count.
		counts := result.Passes > stored.Passes && (stored.Passes < check.Count || check.Job != nil)
		if counts || result.Failures != stored.Failures || result.Verdict != stored.Verdict {
			result.Message, result.Samples = "", nil
			turn.Stage.Results = cloneMap(turn.Stage.Results)
			turn.Stage.Results[check.Name] = result
		}
	}
	return turn
}

// failByCheck fails a turn until it is retried, and keeps the last results to show why.
func failByCheck(turn Turn, f stageFacts, failed Check) Turn {
	results := map[string]CheckResult{}
	for _, check := range f.checksAt(turn.Stage) {
		result := f.resultOf(turn.Stage, check)
		if check.Name != failed.Name && !check.Failed(result) {
			result.Message, result.Samples = "", nil
		}
		result.Samples = lastN(result.Samples, 1)
		results[check.Name] = result
	}
	turn.Stage.Results, turn.Stage.FailedCheck, turn.Stage.WatchedSince = results, failed.Name, time.Time{}
	turn.Phase, turn.HealthySince = TurnFailed, time.Time{}
	return turn
}

// chooseStage orders the first traffic step of a healthy cluster, or leaves the steps out if there is no
// traffic to split. Until then the new revision gets nothing, so no user meets content that is partly applied.
func (s *scheduler) chooseStage(turn Turn, c clusterFacts) Turn {
	f, stage := c.Stages, turn.Stage
	if !f.hasTrafficSteps() || c.CheckedAt.Before(laterOf(turn.StartedAt, stage.OrderedAt)) {
		return turn
	}
	if stage.Unsplit && f.Observed.Split {
		turn = s.withStage(turn, Stage{})
	}
	switch waiting := f.awaitsFirstStep(turn.Stage); {
	case !f.Observed.Split && (waiting || stage.isTrafficStep()):
		return s.withStage(turn, Stage{Unsplit: true})
	case waiting && !s.withholdsTraffic(turn):
		return s.withStage(turn, s.stageAbove(-1, f.Traffic))
	}
	return turn
}

// withholdsTraffic reports whether a turn may not begin its first traffic step.
func (s *scheduler) withholdsTraffic(turn Turn) bool {
	return turn.Phase == TurnFailed || s.controls.TrafficReturned || s.onHold()
}

// stageAbove returns the stage that follows a percentage, ordered now.
func (s *scheduler) stageAbove(percent int, steps TrafficSteps) Stage {
	i := slices.IndexFunc(steps.Percents, func(step int) bool { return step > percent })
	if i < 0 || s.controls.Promoted {
		return Stage{Percent: allTraffic, OrderedAt: s.now}
	}
	return Stage{Percent: steps.Percents[i], OrderedAt: s.now, Interval: steps.Interval}
}

// withStage moves a turn to another stage. A new share of the traffic has the whole deadline to take effect.
func (s *scheduler) withStage(turn Turn, stage Stage) Turn {
	turn = s.interruptWait(turn)
	if turn.Stage = stage; stage.isOrdered() {
		turn.Due = s.now.Add(s.schedule.Deadline)
	}
	return turn
}

// interruptWait makes a turn's wait start again. The time spent in it does not count against the deadline.
func (s *scheduler) interruptWait(turn Turn) Turn {
	if !turn.HealthySince.IsZero() {
		turn.Due, turn.HealthySince = turn.Due.Add(s.now.Sub(turn.HealthySince)), time.Time{}
	}
	turn.Stage.WatchedSince = time.Time{}
	return turn
}

// routesAsOrdered reports whether a healthy cluster is known to route its traffic as the turn's stage requires.
func (s *scheduler) routesAsOrdered(turn Turn, c clusterFacts) bool {
	f, stage := c.Stages, turn.Stage
	switch {
	case f.awaitsFirstStep(stage):
		return s.withholdsTraffic(turn)
	case c.CheckedAt.Before(stage.OrderedAt):
		return false
	case stage.isTrafficStep():
		return f.Observed.Split && f.Observed.Percent == stage.Percent
	}
	return f.Observed.servesLatest()
}

// updateStage continues the stage of a cluster that is healthy and routes as ordered. If the stage is over,
// it orders the next one or passes the turn.
func (s *scheduler) updateStage(turn Turn, c clusterFacts) Turn {
	f, stage := c.Stages, &turn.Stage
	if turn.HealthySince.IsZero() {
		turn.HealthySince = s.now
	}
	if f.awaitsFirstStep(*stage) {
		return turn
	}
	checks := f.checksAt(*stage)
	if len(checks) > 0 && stage.ChecksSince.IsZero() {
		stage.ChecksSince = s.now
	}
	if s.controls.Promoted && stage.PromotedAt.IsZero() {
		stage.PromotedAt = s.now
	}
	if stage.isTrafficStep() && s.onHold() {
		stage.WatchedSince = time.Time{}
		return turn
	}
	if len(checks) > 0 && stage.WatchedSince.IsZero() {
		stage.WatchedSince = s.now
	}
	for _, check := range checks {
		if !s.now.Before(f.checkDue(*stage, check, s.schedule.Deadline)) {
			return failByCheck(turn, f, check)
		}
	}

	end := s.schedule.SoakEnd(turn)
	checkedAfterWait := end.Equal(turn.HealthySince) || !c.CheckedAt.Before(end)
	if !s.soaked(turn) || !checkedAfterWait || !f.checksPassed(*stage, end) {
		return turn
	}
	if len(checks) > 0 {
		s.PassedStages = append(s.PassedStages, passedStage{c.Name, *stage})
	}
	if stage.isTrafficStep() {
		return s.withStage(turn, s.stageAbove(stage.Percent, f.Traffic))
	}
	return passedTurn(c)
}

// A passedStage is a stage with checks that has just ended. The turn keeps nothing of it.
type passedStage struct {
	cluster string
	stage   Stage
}

// repeatedStage returns the stage of a turn whose cluster is resumed. It has the same share of the traffic, and new checks.
func (s *scheduler) repeatedStage(turn Turn, f stageFacts) Stage {
	switch {
	case turn.Phase == TurnPassed && f.hasTrafficSteps():
		return Stage{Percent: allTraffic, OrderedAt: s.now}
	case turn.Stage.isOrdered():
		return Stage{Percent: turn.Stage.Percent, OrderedAt: s.now, Interval: turn.Stage.Interval}
	}
	return Stage{}
}
