package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// closedWindow returns why a cluster's deployment windows allow no turn to start, or "" if they do or are bypassed.
func (d *decision) closedWindow(cluster string) string {
	if d.Record.Run.Bypassed {
		return ""
	}
	return d.Clusters[cluster].Window.Closed
}

// bypass lets the latest revision start turns outside the deployment windows.
func (d *decision) bypass() answer {
	run := &d.Record.Run
	if run.Bypassed {
		return refuse("revision %s already bypasses the deployment windows", d.Latest.Name)
	}
	closed := slices.DeleteFunc(slices.Sorted(maps.Keys(d.Clusters)), func(cluster string) bool {
		return d.Clusters[cluster].Window.Closed == "" || !d.hasTurnAhead(cluster)
	})
	switch {
	case len(closed) > 0:
		run.Bypassed = true
		return accept("revision %s bypasses the deployment windows, which are closed for %s", d.Latest.Name, input.AbbreviateList(closed))
	case d.Record.hasRollback():
		return refuse("revision %s has been rolled back, and a rollback never waits for a deployment window", d.Latest.Name)
	case run.Completed:
		return refuse("revision %s has completed, and no restart, prune or new cluster is waiting for a deployment window", d.Latest.Name)
	}
	return refuse("no cluster that still needs revision %s is outside its deployment windows, so there is nothing to bypass", d.Latest.Name)
}

// hasTurnAhead reports whether a cluster may still need to start a turn that deployment windows apply to. It
// reads the record, because requests are answered before any turn is decided.
func (d *decision) hasTurnAhead(cluster string) bool {
	run := d.Record.Run
	if run.Restart.unfinished() {
		if clusters, _ := d.restartScope(run.Restart); slices.Contains(clusters, cluster) {
			return true
		}
	}
	if d.Record.hasRollback() {
		return !d.isRolledBack(cluster) && !d.Clusters[cluster].runs(d.LastGood.placement(cluster).Components)
	}
	awaitsPrune := d.toPrune(cluster).removable() && !slices.Contains(run.Pruning, cluster)
	return awaitsPrune || slices.ContainsFunc(d.steps, func(s *stepRollout) bool {
		state := run.Steps[s.Name]
		return s.selects(cluster) && !s.skipped() && (!state.Admits(cluster) || state.Turns[cluster].Phase == TurnFailed)
	})
}

// isRolledBack reports whether a rollback applies to a cluster.
func (d *decision) isRolledBack(cluster string) bool {
	_, touched := d.Record.Touched[cluster]
	return touched && d.Record.hasRollback()
}
