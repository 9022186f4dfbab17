package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// advanceLastGood decides whose turn it is to get the last good revision.
func (d *decision) advanceLastGood() *stepRollout {
	run := &d.Record.Run
	s := &stepRollout{
		decision: d,
		Step:     d.lastGoodStep(),
		revision: d.LastGood,
		changes:  map[string]change{},
		observed: map[string]clusterFacts{},
	}
	// That revision has already completed, so these turns need no approval and cannot halt.
	before := StepProgress{StartedAt: d.Now, CompletedAt: d.Now, Turns: run.LastGood}
	var unhealthy, rest []string
	for _, cluster := range slices.Sorted(maps.Keys(s.Placements)) {
		c, put := d.Clusters[cluster], s.Placements[cluster].Components
		dropped := c.componentsWhere(func(existing v1alpha1.InventoryComponent) bool {
			return d.dropsForLastGood(cluster, existing, put)
		})
		s.observe(cluster, change{put: put, drop: dropped}, before)
		switch _, hasTurn := run.LastGood[cluster]; {
		case s.observed[cluster].HasContent && !hasTurn && !s.awaitsRelease(cluster):
			// The cluster already has the revision, and needs no turn.
		case c.worstHealth(c.Inventory.Components).State > Unknown:
			unhealthy = append(unhealthy, cluster)
		default:
			rest = append(rest, cluster)
		}
	}
	// Unhealthy clusters go first, and a pause does not stop a rollback.
	s.Schedule.Waves = []Wave{{Clusters: append(unhealthy, rest...), MaxConcurrency: s.Schedule.Limit}}
	controls := turnControls{Held: d.Record.paused() && !d.Record.hasRollback()}
	s.turnDecision = scheduleTurns(s.Schedule, before, s.observed, controls, d.Now)
	run.LastGood = s.Turns
	return s
}

// awaitsRelease reports whether a rollback needs a turn on a cluster only to send its users to the restored content.
func (s *stepRollout) awaitsRelease(cluster string) bool {
	return s.isRolledBack(cluster) && !s.observed[cluster].Stages.Observed.servesLatest()
}

// lastGoodStep merges the steps of the last good revision into one step, for the clusters that should get
// that revision.
func (d *decision) lastGoodStep() *Step {
	joined := &Step{Placements: map[string]Placement{}, Schedule: strictestSchedule(d.LastGood.Steps)}
	failed := d.failedAtLastGood()
	for cluster := range d.Clusters {
		if d.LastGood.selects(cluster) && d.getsLastGood(cluster) {
			p := d.LastGood.placement(cluster)
			p.Withheld = failed[cluster]
			existing := d.lastGoodComponents(cluster, p)
			if turn := d.Record.Run.LastGood[cluster]; turn.Phase == TurnPassed && d.hasEarlierPlan(cluster, p) {
				p.Content = turn.Content // With other content, the cluster would get another turn.
			}
			p.Components = slices.DeleteFunc(existing, func(c v1alpha1.InventoryComponent) bool {
				return d.leavesToBuiltInStep(cluster, c)
			})
			joined.Placements[cluster] = p
		}
	}
	if !d.Record.hasRollback() {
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
	if d.Record.hasRollback() {
		return true
	}
	_, touched := d.Record.Touched[cluster]
	departed := !d.Latest.selects(cluster) && !d.Latest.mayMissClusters()
	return !touched && !departed && !slices.ContainsFunc(d.steps, func(s *stepRollout) bool {
		// A step that is about to start will give the cluster the latest revision.
		return s.selects(cluster) && (s.started() && (s.Halt == "" || s.Admits(cluster)) || len(s.preflights) > 0)
	})
}

// dropsForLastGood reports whether a component is dropped when a cluster gets the last good revision. The
// cluster keeps what it had from a step that it has departed from, or that was skipped, even if the component
// was renamed.
func (d *decision) dropsForLastGood(cluster string, existing v1alpha1.InventoryComponent, restored []v1alpha1.InventoryComponent) bool {
	if hasID(restored, existing.ID()) || d.leavesToBuiltInStep(cluster, existing) {
		return false
	}
	hadBefore, touched := d.Record.Touched[cluster]
	// In a rollback over several revisions, a revision in between may have added the component.
	addedInBetween := d.Record.hasRollback() && !existing.Departed && !slices.Contains(d.LastGood.Components, existing.Name)
	addedSince := touched && (!slices.Contains(hadBefore, existing.Name) || addedInBetween)
	if !addedSince && !d.LastGood.coversComponent(cluster, existing) {
		return false
	}
	// The component stays if dropping it would delete an object that is as old as the last good revision.
	objects := IndexObjects(restored)
	return !slices.ContainsFunc(existing.Objects, func(o v1alpha1.InventoryObject) bool {
		return !objects.Has(o.ObjectReference) && !d.isNewSinceLastGood(o) && !IsRetained(d.Application.GarbageCollect, existing, o)
	})
}

// leavesToBuiltInStep reports whether KubeVela's built-in steps now deploy a component. Only a rollback takes
// it back from them.
func (d *decision) leavesToBuiltInStep(cluster string, c v1alpha1.InventoryComponent) bool {
	return !d.Record.hasRollback() && slices.Contains(d.Latest.BuiltInDeploys[cluster], c.Name)
}

// isNewSinceLastGood reports whether a cluster first got an object after the last good revision.
func (d *decision) isNewSinceLastGood(o v1alpha1.InventoryObject) bool {
	return d.followsLastGood(o.Since)
}

func (d *decision) followsLastGood(revision string) bool {
	return slices.ContainsFunc(d.Record.entriesAfter(d.LastGood.Name), func(entry v1alpha1.RevisionRecord) bool {
		return entry.Revision == revision
	})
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
