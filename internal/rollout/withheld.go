package rollout

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A revision can complete although it has failed on some clusters, within maxFailures. With traffic steps, their
// users stay on the old revision. A later rollback to it restores its objects there, but must withhold the traffic too.

// failedTrafficSteps returns KeptRevision.Failed for the latest revision. A retry changes nothing until it has passed.
func (d *decision) failedTrafficSteps(before map[string][]string) map[string][]string {
	if !d.Record.UsesTrafficSteps {
		return nil
	}
	failed := cloneMap(before)
	for _, s := range d.steps {
		for cluster, turn := range s.Turns {
			names := s.Placements[cluster].Names
			switch {
			case turn.Phase == TurnPassed:
				failed[cluster] = without(failed[cluster], names)
			case turn.Phase == TurnFailed && len(s.Traffic.Percents) > 0 && !turn.Missed && !s.observed[cluster].Invalid:
				failed[cluster] = append(without(failed[cluster], names), names...)
			}
			if len(failed[cluster]) == 0 {
				delete(failed, cluster)
			}
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return failed
}

// failedAtLastGood returns KeptRevision.Failed of the last good revision.
func (d *decision) failedAtLastGood() map[string][]string {
	if kept := d.Record.lastKept(func(kept KeptRevision) bool { return kept.ID == d.LastGood.ID }); kept != nil {
		return kept.Failed
	}
	return nil
}

// withholds reports whether the placement gives a component its content, but no traffic.
func (p Placement) withholds(c v1alpha1.InventoryComponent) bool {
	return slices.Contains(p.Withheld, c.Name)
}

// isWithheld reports whether a rollback leaves some of a cluster's users on another revision than the last good one.
func (d *decision) isWithheld(cluster string) bool {
	c, p := d.Clusters[cluster], d.lastGoodRollout.Placements[cluster]
	return slices.ContainsFunc(c.versionsOf(p.Components), func(existing v1alpha1.InventoryComponent) bool {
		health := c.healthOf(existing)
		mayBeSplit := health.State != Healthy && slices.ContainsFunc(existing.Objects, isKnativeService)
		return p.withholds(existing) && (mayBeSplit || !health.Traffic.servesLatest())
	})
}

func (d *decision) withheldMessage() string {
	return d.LastGood.Name + " had failed here, so the rollback gives it no traffic; roll back to another revision with --to, or deploy a new one"
}
