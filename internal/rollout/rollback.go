package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const noLastGood = "there is no earlier revision that completed to roll back to"

// rollBackIfDue starts an automatic rollback if a step that asks for one has halted, or if its dry run was
// refused after earlier steps had changed clusters.
func (d *decision) rollBackIfDue() {
	for _, s := range d.steps {
		refusedLate := len(d.Record.Run.Refused[s.Name]) > 0 && len(d.Record.Touched) > 0 && len(d.Record.Run.Steps) > 0
		if s.RollsBack && d.LastGood != nil && (s.Halt != "" || refusedLate) {
			d.Record.Run.Rollback = new(s.failure())
			for _, s := range d.steps {
				*s = stepRollout{decision: d, Step: s.Step, revision: s.revision}
			}
			return
		}
	}
}

// placement returns what all steps of the revision together deploy to a cluster.
func (r *Revision) placement(cluster string) (joined Placement) {
	for _, s := range r.Steps {
		if p, selected := s.Placements[cluster]; selected {
			joined = joined.join(p)
		}
	}
	return joined
}

// advanceLastGood decides whose turn it is to get the last good revision.
func (d *decision) advanceLastGood() *stepRollout {
	run := &d.Record.Run
	s := &stepRollout{decision: d, Step: d.lastGoodStep(), revision: d.LastGood, changes: map[string]change{}, observed: map[string]clusterFacts{}}
	// That revision has already completed, so these turns need no approval and cannot halt.
	before := StepProgress{StartedAt: d.Now, CompletedAt: d.Now, Turns: run.LastGood}
	var broken, rest []string
	for _, cluster := range slices.Sorted(maps.Keys(s.Placements)) {
		c, put := d.Clusters[cluster], s.Placements[cluster].Components
		s.observe(cluster, change{put: put, drop: c.componentsWhere(func(held v1alpha1.InventoryComponent) bool { return d.dropsForLastGood(cluster, held, put) })}, before)
		switch _, hasTurn := run.LastGood[cluster]; {
		case s.observed[cluster].HasContent && !hasTurn:
		case c.worstHealth(c.Inventory.Components).State > Unknown:
			broken = append(broken, cluster)
		default:
			rest = append(rest, cluster)
		}
	}
	s.Schedule.Waves = []Wave{{Clusters: append(broken, rest...), MaxConcurrency: s.Schedule.Limit}}
	s.turnDecision = scheduleTurns(s.Schedule, before, s.observed, turnControls{Held: d.Record.paused() && run.Rollback == nil}, d.Now)
	run.LastGood = s.Turns
	return s
}

// dropsForLastGood reports whether a component is dropped when a cluster gets the last good revision. The
// cluster keeps what it had from a step that it has departed from, or that was skipped, even if the component
// was renamed.
func (d *decision) dropsForLastGood(cluster string, held v1alpha1.InventoryComponent, restored []v1alpha1.InventoryComponent) bool {
	if indexOf(restored, held.ID()) >= 0 || d.leavesToBuiltInStep(cluster, held) {
		return false
	}
	had, touched := d.Record.Touched[cluster]
	// In a rollback over several revisions, a revision in between may have added the component.
	addedSince := d.Record.Run.Rollback != nil && !held.Departed && !slices.Contains(d.LastGood.Components, held.Name)
	if !d.LastGood.coversComponent(cluster, held) && (!touched || slices.Contains(had, held.Name) && !addedSince) {
		return false
	}
	objects := IndexObjects(restored)
	return !slices.ContainsFunc(held.Objects, func(o v1alpha1.InventoryObject) bool {
		return !objects.Has(o.ObjectReference) && !d.isNewSinceLastGood(o) && !IsRetained(d.Application.GarbageCollect, held, o)
	})
}

// isNewSinceLastGood reports whether a cluster first got an object after the last good revision.
func (d *decision) isNewSinceLastGood(o v1alpha1.InventoryObject) bool {
	return d.followsLastGood(o.Since)
}

func (d *decision) followsLastGood(revision string) bool {
	return slices.ContainsFunc(d.Record.entriesAfter(d.LastGood.Name), func(entry v1alpha1.RevisionRecord) bool { return entry.Revision == revision })
}

// markAddedAt marks the objects that the last good revision adds to a cluster as added at the latest
// revision. A later rollback to any other revision then treats them as new.
func markAddedAt(latest string, before, after v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
	known := IndexObjects(before.Dropped, before.Components)
	after.Components = slices.Clone(after.Components)
	for i, c := range after.Components {
		after.Components[i].Objects = slices.Clone(c.Objects)
		for j, o := range c.Objects {
			if !known.Has(o.ObjectReference) {
				after.Components[i].Objects[j].Since = latest
			}
		}
	}
	return after
}

// leavesToBuiltInStep reports whether KubeVela's built-in steps now deploy a component. Only a rollback takes
// it back from them.
func (d *decision) leavesToBuiltInStep(cluster string, c v1alpha1.InventoryComponent) bool {
	return d.Record.Run.Rollback == nil && slices.Contains(d.Latest.Stock[cluster], c.Name)
}

// lastGoodStep merges the steps of the last good revision into one step, for the clusters that should get
// that revision.
func (d *decision) lastGoodStep() *Step {
	joined := &Step{Placements: map[string]Placement{}, Schedule: strictestSchedule(d.LastGood.Steps)}
	for cluster := range d.Clusters {
		if d.LastGood.selects(cluster) && d.getsLastGood(cluster) {
			p := d.LastGood.placement(cluster)
			held := d.lastGoodComponents(cluster, p)
			if turn := d.Record.Run.LastGood[cluster]; turn.Phase == TurnPassed && d.hasEarlierPlan(cluster, p) {
				p.Content = turn.Content // With other content, the cluster would get another turn.
			}
			p.Components = slices.DeleteFunc(held, func(c v1alpha1.InventoryComponent) bool { return d.leavesToBuiltInStep(cluster, c) })
			joined.Placements[cluster] = p
		}
	}
	if d.Record.Run.Rollback == nil {
		return joined
	}
	for cluster, had := range d.Record.Touched {
		if !joined.selects(cluster) && len(had) == 0 && d.Clusters[cluster].Membership == Registered {
			joined.Placements[cluster] = Placement{Content: "nothing"}
		}
	}
	joined.Schedule = strictestSchedule(d.Latest.Steps)
	joined.Schedule.MaxFailures = len(joined.Placements)
	return joined
}

// getsLastGood reports whether a cluster should have the last good revision now, and not the latest.
func (d *decision) getsLastGood(cluster string) bool {
	if d.Record.Run.Rollback != nil {
		return true
	}
	_, touched := d.Record.Touched[cluster]
	departed := !d.Latest.selects(cluster) && !slices.ContainsFunc(d.Latest.Steps, (*Step).mayMissClusters)
	return !touched && !departed && !slices.ContainsFunc(d.steps, func(s *stepRollout) bool {
		// A step that is about to start will give the cluster the latest revision.
		return s.selects(cluster) && (s.started() && (s.Halt == "" || s.Admits(cluster)) || len(s.preflights) > 0)
	})
}

// strictestSchedule returns a schedule without waves that has the lowest limits and the longest deadline of the steps.
func strictestSchedule(steps []*Step) Schedule {
	var pace Schedule
	for i, s := range steps {
		pace.Deadline = max(pace.Deadline, s.Schedule.Deadline)
		if i == 0 || s.Schedule.MaxFailures < pace.MaxFailures {
			pace.MaxFailures = s.Schedule.MaxFailures
		}
		if limit := s.Schedule.Limit; limit > 0 && (pace.Limit == 0 || limit < pace.Limit) {
			pace.Limit = limit
		}
	}
	return pace
}

// rollbackProgress lists the touched clusters that are not back at the last good revision.
type rollbackProgress struct{ pending, failed []string }

func (p rollbackProgress) done() bool { return len(p.pending)+len(p.failed) == 0 }

func (d *decision) rollbackProgress() rollbackProgress {
	var p rollbackProgress
	for _, cluster := range slices.Sorted(maps.Keys(d.Record.Touched)) {
		c, served := d.lastGoodRollout.observed[cluster]
		switch phase := d.lastGoodRollout.Turns[cluster].Phase; {
		case !served && (d.Clusters[cluster].Inventory.Empty() || d.Clusters[cluster].Membership != Registered):
		case phase == TurnRunning || served && phase == "" && !c.HasContent:
			p.pending = append(p.pending, cluster)
		case phase == TurnFailed || len(d.notRestored(cluster)) > 0:
			p.failed = append(p.failed, cluster)
		}
	}
	return p
}

// notRestored returns the components that a rollback leaves at a later revision, because the last good
// revision did not deploy them to that cluster.
func (d *decision) notRestored(cluster string) []v1alpha1.InventoryComponent {
	ch := d.lastGoodRollout.changes[cluster]
	return d.Clusters[cluster].componentsWhere(func(held v1alpha1.InventoryComponent) bool {
		return indexOf(ch.put, held.ID()) < 0 && indexOf(ch.drop, held.ID()) < 0 &&
			(held.Revision == d.Latest.Name || !held.Departed && d.followsLastGood(held.Revision))
	})
}

func (d *decision) notRestoredMessage(left []v1alpha1.InventoryComponent) string {
	return fmt.Sprintf("%s did not deploy %s here, so that is left as it is", d.LastGood.Name, strings.Join(namesOf(left), ", "))
}
