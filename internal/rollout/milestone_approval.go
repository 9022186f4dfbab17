package rollout

import (
	"fmt"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// newApprovalMilestones returns a milestone for each wave that has just begun to wait for approval.
func (d *decision) newApprovalMilestones() []v1alpha1.Milestone {
	var all []v1alpha1.Milestone
	add := func(action v1alpha1.Action, attempt, step string, schedule Schedule, turns turnDecision) {
		sets := slices.DeleteFunc(slices.Clone(turns.AwaitedSets), func(set string) bool {
			return !d.Record.Run.reach(reachedGate(action, set), attempt)
		})
		if len(sets) == 0 {
			return
		}
		passed, total := 0, 0
		for _, wave := range schedule.Waves {
			for _, cluster := range wave.Clusters {
				if total++; turns.Turns[cluster].Phase == TurnPassed {
					passed++
				}
			}
		}
		all = append(all, v1alpha1.Milestone{
			Event: v1alpha1.EventAwaitingApproval, Action: action, Sets: sets,
			Message: fmt.Sprintf("step %q has completed %d of %d clusters, and approveBefore holds its next wave", step, passed, total),
		})
	}
	for _, s := range d.steps {
		add("", "", s.Name, s.Schedule, s.turnDecision)
	}
	for _, s := range d.restarts {
		add(v1alpha1.ActionRestart, string(d.Record.Run.Restart.Request), s.Name, s.schedule, s.turnDecision)
	}
	return all
}

// statusMilestones returns the milestones, with the approvals that are still needed.
func (d *decision) statusMilestones() []v1alpha1.Milestone {
	milestones, later := slices.Clone(d.Record.Milestones), map[string]bool{}
	for i, m := range slices.Backward(milestones) {
		for _, set := range m.Sets {
			gate := reachedGate(m.Action, set)
			if !later[gate] && d.needsApproval(m.Action, set) {
				milestones[i].Unapproved = append(milestones[i].Unapproved, set)
			}
			later[gate] = true
		}
	}
	return milestones
}

// needsApproval reports whether the run, or its restart, has reached a set's gate and cannot go on without approval.
func (d *decision) needsApproval(action v1alpha1.Action, set string) bool {
	run := d.Record.Run
	attempt, reached := run.Reached[reachedGate(action, set)]
	switch {
	case !reached || d.Latest == nil:
		return false
	case action == v1alpha1.ActionRestart:
		return run.Restart.unfinished() && string(run.Restart.Request) == attempt && !slices.Contains(run.Restart.Approved, set)
	}
	return d.Record.currentEntry().Outcome == v1alpha1.OutcomeInProgress && !slices.Contains(run.Approved, set)
}
