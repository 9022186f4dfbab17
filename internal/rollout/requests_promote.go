package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// promote ends the current wait of the clusters in flight or, if full is true, every wait that the revision has left.
func (d *decision) promote(full bool) answer {
	switch app := d.Application.Name; {
	case d.Record.hasRollback():
		return refuse("revision %s has been rolled back, so there is nothing to promote; to try it again, run flotilla retry %s", d.Latest.Name, app)
	case d.isHalted():
		return refuse("revision %s has halted, and a promotion skips no failure; fix the cause, and run flotilla retry %s", d.Latest.Name, app)
	case d.Record.paused():
		return refuse("the rollout cannot be promoted: %s", d.pauseMessage())
	case !slices.ContainsFunc(d.steps, (*stepRollout).hasWaits):
		return refuse("revision %s has no traffic steps and no minSuccessTime, so there is no wait to skip", d.Latest.Name)
	case d.Record.Run.Completed && !anyValue(d.Record.Run.Steps, func(step StepProgress) bool { return anyValue(step.Turns, inFlight) }):
		return refuse("revision %s has completed, so there is nothing to promote", d.Latest.Name)
	case full:
		d.Record.Run.Promoted = true
		return accept("revision %s skips its remaining traffic steps and soaks; checks, approvals and deployment windows still apply", d.Latest.Name)
	}
	var promoted []string
	for _, s := range d.steps {
		promoted = append(promoted, s.endWaits()...)
	}
	if len(promoted) == 0 {
		return refuse("no cluster is waiting at a traffic step or in its soak, and a promotion skips no check, approval or deployment window; see flotilla status %s", d.Application.Name)
	}
	slices.Sort(promoted)
	return accept("skipped the current wait of %s; any checks must still pass", input.AbbreviateList(slices.Compact(promoted)))
}

func (s *stepRollout) hasWaits() bool { return s.Schedule.Soak > 0 || len(s.Traffic.Percents) > 0 }

// endWaits ends the wait of each of the step's turns that is in one, and returns their clusters.
func (s *stepRollout) endWaits() (clusters []string) {
	state := s.Record.Run.Steps[s.Name]
	state.Turns = maps.Clone(state.Turns)
	for cluster, turn := range state.Turns {
		if inFlight(turn) && !turn.HealthySince.IsZero() && s.Now.Before(s.Schedule.SoakEnd(turn)) {
			turn.Stage.PromotedAt = s.Now
			state.Turns[cluster], clusters = turn, append(clusters, cluster)
		}
	}
	if len(clusters) > 0 {
		s.Record.Run.Steps[s.Name] = state
	}
	return clusters
}

// endPromotion ends a full promotion once the revision has completed, so that clusters that join later get every step.
func (d *decision) endPromotion() {
	run := &d.Record.Run
	if run.Promoted && run.Completed {
		run.Promoted = anyValue(run.Steps, func(step StepProgress) bool { return anyValue(step.Turns, inFlight) })
	}
}
