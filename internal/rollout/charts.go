package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A plan rests on more than its revision: on a registry, on what clusters answer, and on Flotilla's checks. So when it
// is made again, after a restart or an upgrade of Flotilla, it may fail or differ. Neither changes a cluster.

// shieldPassedClusters returns a revision in which a cluster that has passed its turn waits for a plan
// that cannot be made now. It would otherwise lose the turn, and get another once the plan can be.
func (r *Revision) shieldPassedClusters(run Run) *Revision {
	if run.Revision != r.ID || !slices.ContainsFunc(r.Steps, (*Step).hasProblems) {
		return r
	}
	spared := *r
	spared.Steps = nil
	for _, planned := range r.Steps {
		s := *planned
		s.Placements, spared.Steps = maps.Clone(s.Placements), append(spared.Steps, &s)
		for cluster, p := range s.Placements {
			turn := run.Steps[s.Name].Turns[cluster]
			if s.hasProblems() && len(p.Problems) > 0 && turn.Phase == TurnPassed && (turn.Inputs == p.Inputs || turn.Content == "") {
				p.Problems, p.Waiting = nil, p.Problems.Error()
				s.Placements[cluster] = p
			}
		}
	}
	spared.ShareWaiting()
	return &spared
}

// shieldMigratedClusters is for those that 0.3.0 has left at the last good revision, and that have no turn to tell so.
func (d *decision) shieldMigratedClusters() {
	if d.LastGood == nil || d.Record.Run.Completed {
		return
	}
	isBehind := func(held v1alpha1.InventoryComponent) bool {
		return !held.Departed && held.Revision != d.LastGood.Name && held.Revision != d.Latest.Name
	}
	for cluster, c := range d.Clusters {
		if c.Inventory.Migrating && d.Record.PlannedOtherwise[cluster] == "" && d.LastGood.selects(cluster) && !slices.ContainsFunc(c.Inventory.Components, isBehind) {
			d.Record.PlannedOtherwise[cluster] = d.LastGood.placement(cluster).Inputs
		}
	}
}

// shieldCompletedClusters keeps what the turns of a completed revision tell, as the next is about to replace them.
func (d *decision) shieldCompletedClusters() {
	run := d.Record.Run
	if d.LastGood == nil || !d.Record.HasCompleted(d.LastGood.ID) || d.Latest.ID == d.LastGood.ID {
		return
	}
	for cluster := range d.Clusters {
		missed := func(s *Step) bool {
			turn := run.Steps[s.Name].Turns[cluster]
			return s.selects(cluster) && (turn.Phase != TurnPassed || turn.Inputs != s.Placements[cluster].Inputs)
		}
		if d.LastGood.selects(cluster) && !slices.ContainsFunc(d.LastGood.Steps, missed) {
			d.Record.PlannedOtherwise[cluster] = d.LastGood.placement(cluster).Inputs
		}
	}
}

// shieldLastGoodClusters records those that have the last good revision as it is planned now, for an upgrade may come at any time.
func (d *decision) shieldLastGoodClusters() {
	if d.LastGood == nil || d.Record.Run.Completed {
		return
	}
	for cluster, c := range d.Clusters {
		p := d.LastGood.placement(cluster)
		if len(p.Components) > 0 && len(p.Problems) == 0 && p.Waiting == "" && d.isAtLastGood(cluster) && c.runs(p.Components) {
			d.Record.PlannedOtherwise[cluster] = p.Inputs
		}
	}
}

// lastGoodComponents returns the components of a placement of the last good revision. Those that the cluster has from an earlier plan
// of that revision are as it has them, or it would change before the latest revision has passed its canaries and gates.
func (d *decision) lastGoodComponents(cluster string, p Placement) []v1alpha1.InventoryComponent {
	c := d.Clusters[cluster]
	if !d.isAtLastGood(cluster) || !slices.Equal(c.Inventory.Sets, c.Sets) {
		return p.Components
	}
	planned := slices.Clone(p.Components)
	inputs, plannedOtherwise := d.Record.PlannedOtherwise[cluster]
	for _, held := range c.versionsOf(planned) {
		isChart := slices.ContainsFunc(d.LastGood.Steps, func(s *Step) bool { return slices.Contains(s.Charts, held.Name) })
		if held.Digest != "" && (plannedOtherwise && inputs == p.Inputs || isChart && held.Revision == d.LastGood.Name) {
			planned[indexOf(planned, held.ID())] = held
		}
	}
	return planned
}

// hasEarlierPlan reports whether a cluster has all of a placement of the last good revision, but some of it from an earlier plan.
func (d *decision) hasEarlierPlan(cluster string, p Placement) bool {
	c := d.Clusters[cluster]
	return d.Record.PlannedOtherwise[cluster] == p.Inputs && len(c.missing(p.Components)) > 0 && len(c.missing(d.lastGoodComponents(cluster, p))) == 0
}

// isAtLastGood reports whether what a cluster has under the last good revision's name is from
// that. It might be from another run of the same name, with other valuesFrom.
func (d *decision) isAtLastGood(cluster string) bool {
	if _, touched := d.Record.Touched[cluster]; !touched {
		return true
	}
	namesake := func(kept KeptRevision) bool { return kept.Name() == d.LastGood.Name && kept.ID != d.LastGood.ID }
	return d.Record.Run.LastGood[cluster].Phase == TurnPassed && !slices.ContainsFunc(d.Record.Kept, namesake)
}
