package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A plan depends on more than its revision: also on Flotilla's own code, and on what charts read from clusters.
// So after an upgrade or a restart, the last good revision may be planned differently. A cluster that runs that
// revision is shielded from the difference: it keeps what it has until its turn at the next revision.

// shieldMigratedClusters shields the clusters that Flotilla 0.3.0 left at the last good revision. They have
// no turn on record that would show which revision they run.
func (d *decision) shieldMigratedClusters() {
	if d.LastGood == nil || d.Record.Run.Completed {
		return
	}
	isBehind := func(existing v1alpha1.InventoryComponent) bool {
		return !existing.Departed && existing.Revision != d.LastGood.Name && existing.Revision != d.Latest.Name
	}
	for cluster, c := range d.Clusters {
		if c.Inventory.Migrating && d.Record.Shielded[cluster] == "" && d.LastGood.selects(cluster) && !slices.ContainsFunc(c.Inventory.Components, isBehind) {
			d.Record.Shielded[cluster] = d.LastGood.placement(cluster).Inputs
		}
	}
}

// shieldCompletedClusters shields the clusters that passed their turns at the revision that has completed. It
// must run before beginRun, which discards those turns.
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
			d.Record.Shielded[cluster] = d.LastGood.placement(cluster).Inputs
		}
	}
}

// shieldLastGoodClusters shields the clusters that run the last good revision exactly as it is planned now.
// It does so in advance, because Flotilla may be upgraded at any time.
func (d *decision) shieldLastGoodClusters() {
	if d.LastGood == nil || d.Record.Run.Completed {
		return
	}
	for cluster, c := range d.Clusters {
		p := d.LastGood.placement(cluster)
		if len(p.Components) > 0 && len(p.Problems) == 0 && p.Waiting == "" && d.isAtLastGood(cluster) && c.runs(p.Components) {
			d.Record.Shielded[cluster] = p.Inputs
		}
	}
}

// lastGoodComponents returns the components that a cluster should have at the last good revision. A component
// that the cluster got from an earlier plan of that revision is returned as the cluster has it. Otherwise the
// cluster would change before the latest revision has passed its canaries and approvals.
func (d *decision) lastGoodComponents(cluster string, p Placement) []v1alpha1.InventoryComponent {
	c := d.Clusters[cluster]
	if !d.isAtLastGood(cluster) || !slices.Equal(c.Inventory.Sets, c.Sets) {
		return p.Components
	}
	inputs, listed := d.Record.Shielded[cluster]
	shielded := listed && inputs == p.Inputs
	components := slices.Clone(p.Components)
	for _, existing := range c.versionsOf(components) {
		// A chart may render differently each time, so it stays as it is even on a cluster that is not shielded.
		isLastGoodChart := d.LastGood.hasChart(existing.Name) && existing.Revision == d.LastGood.Name
		if existing.Digest != "" && (shielded || isLastGoodChart) {
			components[indexOf(components, existing.ID())] = existing
		}
	}
	return components
}

// hasEarlierPlan reports whether a cluster has all components of the last good revision, but got some of them
// from an earlier plan that differs from p.
func (d *decision) hasEarlierPlan(cluster string, p Placement) bool {
	c := d.Clusters[cluster]
	shielded := d.Record.Shielded[cluster] == p.Inputs
	return shielded && len(c.missing(p.Components)) > 0 && len(c.missing(d.lastGoodComponents(cluster, p))) == 0
}

// recordPassedInputs stores in each passed turn the inputs of its plan, so that a later plan that differs for
// the same inputs can be recognized. It shields the clusters for which that has already happened.
func (s *stepRollout) recordPassedInputs() {
	for cluster, turn := range s.Turns {
		p := s.Placements[cluster]
		if turn.Phase != TurnPassed || p.Waiting != "" {
			continue
		}
		turn.Inputs = p.Inputs
		s.Turns[cluster] = turn
		if turn.Content != p.Content {
			s.Record.Shielded[cluster] = p.Inputs
		}
	}
}

// isAtLastGood reports whether the components that have the last good revision's name on a cluster really
// come from it. They might come from another run of the same revision, with other valuesFrom.
func (d *decision) isAtLastGood(cluster string) bool {
	if _, touched := d.Record.Touched[cluster]; !touched {
		return true
	}
	sameName := func(kept KeptRevision) bool { return kept.Name() == d.LastGood.Name && kept.ID != d.LastGood.ID }
	return d.Record.Run.LastGood[cluster].Phase == TurnPassed && !slices.ContainsFunc(d.Record.Kept, sameName)
}
