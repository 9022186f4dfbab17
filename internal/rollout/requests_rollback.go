package rollout

import (
	"maps"
	"slices"
	"strings"
)

// rollBackToLastGood answers a rollback request that names no revision.
func (d *decision) rollBackToLastGood(user string) answer {
	record := &d.Record
	switch {
	case record.hasRollback():
		return refuse("revision %s has already been rolled back; to go to another revision, name it with --to; %s", d.Latest.Name, d.keptRevisionsMessage())
	case len(record.Run.Steps) == 0 && len(record.Touched) == 0:
		return refuse("revision %s has changed no cluster, so there is nothing to roll back", d.Latest.Name)
	case d.LastGood == nil:
		return refuse(noLastGood)
	}
	return d.startRollback(d.LastGood, user)
}

// rollBackTo answers a rollback request for a kept revision, which may be older or newer than the deployed one.
func (d *decision) rollBackTo(name, user string) answer {
	run, kept := d.Record.Run, d.Record.FindKept(name)
	switch {
	case kept == nil && d.Record.lastEntry(name) >= 0:
		return refuse("revision %s has not completed, or is no longer kept; %s", name, d.keptRevisionsMessage())
	case kept == nil:
		return refuse("Application %q keeps no revision %q; %s", d.Application.Name, name, d.keptRevisionsMessage())
	case kept.ID == d.Latest.ID && run.Rollback != nil:
		// Returning to the latest revision is a retry, not a rollback, so it follows the waves and gates.
		return d.retry("")
	case kept.ID == d.Latest.ID:
		return refuse("revision %s is the Application's latest, and has not been rolled back; %s", name, d.keptRevisionsMessage())
	case d.Targets[kept.ID] == nil:
		return refuse("the stored copy of revision %s has been deleted; %s", name, d.keptRevisionsMessage())
	}
	target := d.withClusterCopy(d.Targets[kept.ID])
	if i := slices.IndexFunc(target.Steps, (*Step).mayMissClusters); i >= 0 {
		return refuse("revision %s cannot be planned for the current fleet: %s", name, Truncate(target.Steps[i].Problems.Error(), maxConditionMessage))
	}
	if run.Rollback != nil && d.LastGood.ID == target.ID {
		return accept("revision %s has already been rolled back to %s", d.Latest.Name, name)
	}
	return d.startRollback(target, user)
}

func (d *decision) keptRevisionsMessage() string {
	if len(d.Record.Kept) == 0 {
		return "no revision has completed yet"
	}
	return "the kept revisions are " + strings.Join(d.Record.keptNames(), ", ")
}

// startRollback abandons the latest revision, and makes target the last good one.
func (d *decision) startRollback(target *Revision, user string) answer {
	record, from := &d.Record, d.Latest.Name
	if record.hasRollback() {
		from = d.LastGood.Name
	}
	// Touched lists only the clusters that a rollout in progress has changed from the last good revision. In
	// any other case, every cluster may have changed since the target ran, or may have been pruned.
	everywhere := record.Run.Completed || d.LastGood == nil || d.LastGood.ID != target.ID
	if record.Run.Completed {
		record.reopenRun()
	}
	if everywhere {
		clear(record.Shielded)
	}
	for cluster, c := range d.Clusters {
		if _, touched := record.Touched[cluster]; everywhere && !touched && (target.selects(cluster) || d.deployedTo(cluster)) {
			record.Touched[cluster] = namesOf(c.Inventory.Components)
		}
	}
	// A cluster whose plan is not known yet would otherwise keep a turn that was for another revision.
	record.Run.LastGood = cloneMap(record.Run.LastGood)
	maps.DeleteFunc(record.Run.LastGood, func(cluster string, _ Turn) bool { return target.placement(cluster).Waiting != "" })
	record.endRestart()
	record.makeLastGood(target.ID)
	record.Run.Rollback, d.LastGood = &Rollback{Cause: user + " asked for it", Requested: true}, target
	delete(record.Run.Reached, reachedRollback)
	delete(record.Run.Reached, reachedRollbackFailure)
	return accept("rolling back from %s to %s", from, target.Name)
}

// deployedTo reports whether the latest or the last good revision has been deployed to a cluster.
func (d *decision) deployedTo(cluster string) bool {
	return slices.ContainsFunc(d.steps, func(s *stepRollout) bool { return s.started() && s.selects(cluster) }) ||
		d.LastGood != nil && d.LastGood.selects(cluster)
}
