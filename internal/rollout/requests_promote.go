package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// promote ends the current wait of the clusters in flight or, for a full promotion, every wait that the revision has left.
func (d *decision) promote(r Request) answer {
	if refusal := d.checkPromotion(r.Full); refusal.Answer != "" {
		return refusal
	}
	if r.Full {
		d.Record.Run.Promoted = true
		return accept("revision %s skips its remaining traffic steps and soaks; checks, approvals and deployment windows still apply", d.Latest.Name)
	}
	var promoted []string
	for _, s := range d.steps {
		promoted = append(promoted, s.endWaits(r.Precondition)...)
	}
	if len(promoted) == 0 {
		return outdated("the waits that the promotion was for have ended, and it skips no later one")
	}
	return accept("skipped the current wait of %s; any checks must still pass", input.AbbreviateList(sortedSet(promoted)))
}

// checkPromotion returns the refusal of a promotion, or an empty answer if there is something to promote.
func (d *decision) checkPromotion(full bool) answer {
	switch {
	case d.Record.hasRollback():
		return refuse("revision %s has been rolled back, so there is nothing to promote; to try it again, run %s", d.Latest.Name, d.retryCommand())
	case d.isHalted():
		return refuse("revision %s has halted, and a promotion skips no failure; fix the cause, and run %s", d.Latest.Name, d.retryCommand())
	case d.Record.paused():
		return refuse("the rollout cannot be promoted: %s", d.pauseMessage())
	case !slices.ContainsFunc(d.steps, (*stepRollout).hasWaits):
		return refuse("revision %s has no traffic steps and no minSuccessTime, so there is no wait to skip", d.Latest.Name)
	case d.Record.Run.Completed && !anyValue(d.Record.Run.Steps, func(step StepProgress) bool { return anyValue(step.Turns, inFlight) }):
		return refuse("revision %s has completed, so there is nothing to promote", d.Latest.Name)
	case !full && !slices.ContainsFunc(d.steps, func(s *stepRollout) bool { return anyValue(s.Record.Run.Steps[s.Name].Turns, s.isWaiting) }):
		return refuse("no cluster is waiting at a traffic step or in its soak, and a promotion skips no check, approval or deployment window; see flotilla status %s", d.Application.Name)
	}
	return answer{}
}

func (s *stepRollout) hasWaits() bool { return s.Schedule.Soak > 0 || len(s.Traffic.Percents) > 0 }

// isWaiting reports whether a turn is waiting at a traffic step or in its soak.
func (s *stepRollout) isWaiting(turn Turn) bool {
	return inFlight(turn) && !turn.HealthySince.IsZero() && s.Now.Before(s.Schedule.SoakEnd(turn))
}

// endWaits ends the step's current waits that a precondition allows, and returns their clusters.
func (s *stepRollout) endWaits(p *v1alpha1.Precondition) (clusters []string) {
	state := s.Record.Run.Steps[s.Name]
	state.Turns = maps.Clone(state.Turns)
	for cluster, turn := range state.Turns {
		if s.isWaiting(turn) && allowsWait(p, turn) {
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
