package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// stageFactsFor returns the facts about the stages of a cluster's turn, except for their digest.
func (s *stepRollout) stageFactsFor(cluster string, existing []v1alpha1.InventoryComponent) stageFacts {
	c, p := s.Clusters[cluster], s.Placements[cluster]
	existing = slices.DeleteFunc(slices.Clone(existing), p.withholds) // The turn must not wait for their traffic.
	f := stageFacts{Step: s.Name, Checks: p.Checks, Measured: c.CheckResults, Traffic: s.Traffic, Observed: c.trafficOf(existing)}
	isHolding := func(component v1alpha1.InventoryComponent) bool { return s.Record.isHolding(cluster, component) }
	f.Holding = slices.ContainsFunc(existing, isHolding) && !c.awaitsRestart(existing) &&
		!c.trafficOf(slices.DeleteFunc(slices.Clone(existing), isHolding)).Split
	return f
}

// earlierContent identifies what the earlier steps give a cluster, because this step's checks may judge that too.
func (s *stepRollout) earlierContent(cluster string) (content string) {
	for _, earlier := range s.steps[:max(0, slices.Index(s.steps, s))] {
		content += earlier.observed[cluster].Content
	}
	return content
}

// hasPassedStages reports whether a cluster's content needs no turn for the sake of its checks or its traffic.
func (s *stepRollout) hasPassedStages(cluster string, f stageFacts) bool {
	return (f.Digest == "" || f.Digest == s.Record.Checked[s.Name][cluster]) && (!f.Observed.Split || f.Holding)
}

// recordChecked notes which clusters have passed the step's checks. A cluster that is waiting for its turn
// keeps its entry.
func (s *stepRollout) recordChecked() {
	checked := cloneMap(s.Record.Checked[s.Name])
	maps.DeleteFunc(checked, func(cluster, _ string) bool { return s.Clusters[cluster].Inventory.Empty() })
	for cluster, turn := range s.Turns {
		if delete(checked, cluster); turn.Phase == TurnPassed && turn.Checks != "" {
			checked[cluster] = turn.Checks
		}
	}
	if delete(s.Record.Checked, s.Name); len(checked) > 0 {
		s.Record.Checked[s.Name] = checked
	}
}

// isHalted reports whether any step of the latest revision has halted.
func (d *decision) isHalted() bool {
	return anyValue(d.Record.Run.Steps, func(step StepProgress) bool { return step.Halt != "" })
}

// abandonStages takes the turns that have lost their traffic back to before their first step. A turn that a
// check has failed keeps its stage, to show why.
func (s *stepRollout) abandonStages() {
	halted := s.isHalted()
	for cluster, turn := range s.Turns {
		if turn.Stage.isOrdered() && turn.Stage.FailedCheck == "" && (halted || turn.Phase == TurnFailed) {
			turn.Stage = Stage{}
			s.Turns[cluster] = turn
		}
	}
}

// dropClosedPassedTurns is for the end of a halt, which gives the clusters that had passed their traffic again.
// That is a release, so those outside their deployment windows wait for a new turn instead.
func (s *stepRollout) dropClosedPassedTurns(turns map[string]Turn) {
	maps.DeleteFunc(turns, func(cluster string, turn Turn) bool {
		return s.losesTrafficInHalt(cluster, turn) && s.closedWindow(cluster) != ""
	})
}

// losesTrafficInHalt reports whether a turn has passed, but gives the new revision no traffic while a step is halted.
func (s *stepRollout) losesTrafficInHalt(cluster string, turn Turn) bool {
	_, touched := s.Record.Touched[cluster]
	return turn.Phase == TurnPassed && len(s.Traffic.Percents) > 0 && touched
}

// addStageTo adds to a cluster's order what the stage of its turn needs.
func (s *stepRollout) addStageTo(o *Order, cluster string) {
	turn, f := s.Turns[cluster], s.observed[cluster].Stages
	held := turn.Stage.WatchedSince.IsZero()
	checks := f.checkOrders(turn, !held && !s.Now.Before(s.Schedule.SoakEnd(turn)))
	o.Checks = append(o.Checks, checks...)
	o.Soaks = o.Soaks || turn.Phase == TurnRunning && (len(checks) > 0 || turn.Stage.isOrdered())
	o.CheckAfter = laterOf(o.CheckAfter, turn.Stage.OrderedAt)
}
