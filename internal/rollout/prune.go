package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// mayCollectGarbage reports whether objects that the latest revision does not have may be deleted. Like
// KubeVela, Flotilla deletes them only after the whole workflow has succeeded.
func (d *decision) mayCollectGarbage() bool {
	return d.Record.Run.Completed && d.Application.Workflow.Succeeded && !d.Application.EditPending &&
		!slices.ContainsFunc(d.steps, func(s *stepRollout) bool { return s.invalidReason() != "" })
}

// prune gives a turn to each departed cluster that should be pruned, and drops its components in that turn.
func (d *decision) prune() {
	run := &d.Record.Run
	due := map[string]departure{}
	for cluster := range d.Clusters {
		if dep := d.toPrune(cluster); dep.removable() {
			due[cluster] = dep
		}
	}
	finished := func(cluster string) bool { return !due[cluster].removable() }
	run.Prune, run.Pruning = slices.DeleteFunc(run.Prune, finished), slices.DeleteFunc(run.Pruning, finished)

	d.pruneWaits = map[string]wait{}
	for _, cluster := range slices.Sorted(maps.Keys(due)) {
		c, dep := d.Clusters[cluster], due[cluster]
		if !slices.Contains(run.Pruning, cluster) {
			d.pruneWaits[cluster] = d.pruneWait(cluster, dep.from)
			if d.pruneWaits[cluster].reason == "" {
				run.Pruning = append(run.Pruning, cluster)
			}
		}
		if slices.Contains(run.Pruning, cluster) && len(dep.components) > 0 && c.Blocked == "" {
			d.setInventory(cluster, drop(c.Inventory, dep.components))
		}
	}
}

// toPrune returns the part of a cluster's departure that a request, or the Application, asks to remove.
func (d *decision) toPrune(cluster string) departure {
	dep, _ := d.departureOf(cluster)
	if slices.Contains(d.Record.Run.Prune, cluster) {
		return dep
	}
	automatic := func(c v1alpha1.InventoryComponent) bool { return d.prunesAutomatically(cluster, c) }
	dep.components = slices.DeleteFunc(dep.components, func(c v1alpha1.InventoryComponent) bool { return !automatic(c) })
	if !slices.Contains(d.Record.Run.Pruning, cluster) && !slices.ContainsFunc(d.Clusters[cluster].Inventory.Dropped, automatic) {
		dep.hasDroppedObjects = false
	}
	return dep
}

// prunesAutomatically reports whether a departed component is pruned without a request. That is so if its own
// step has prune: true. It is also so if the component was removed in the edit that moved its cluster to a
// built-in step, because KubeVela never tracked it and will not collect it.
func (d *decision) prunesAutomatically(cluster string, existing v1alpha1.InventoryComponent) bool {
	if own := d.Latest.Step(existing.Step); own != nil && own.Prune {
		return d.Record.Run.Steps[own.Name].Completed()
	}
	return len(d.Latest.BuiltInDeploys[cluster]) > 0 && !d.Latest.selects(cluster) && !slices.Contains(d.Latest.Components, existing.Name)
}

// pruneWait returns why a cluster cannot be pruned yet, or the zero wait if it can.
func (d *decision) pruneWait(cluster string, from *Step) wait {
	c := d.Clusters[cluster]
	if !d.mayCollectGarbage() {
		return wait{reason: v1alpha1.ReasonPending, message: "waiting for revision " + d.Latest.Name + " to complete"}
	}
	if pause := d.pauseMessage(); pause != "" {
		return wait{reason: v1alpha1.ReasonPaused, message: pause}
	}
	if d.isPaused(cluster) {
		return wait{reason: v1alpha1.ReasonClusterPaused, message: "waiting for the cluster to be resumed"}
	}
	if canWake := c.asleep() && c.Blocked == ""; !c.writable() && !canWake && c.Membership != Detached {
		return wait{reason: v1alpha1.ReasonPending, message: "waiting for the cluster to be reachable"}
	}
	if closed := d.closedWindow(cluster); closed != "" && c.Membership != Detached {
		return wait{reason: v1alpha1.ReasonOutsideWindow, message: closed}
	}
	if from == nil {
		return wait{}
	}
	if gates := d.pruneGates(c); len(gates) > 0 {
		return awaitingApproval(gates)
	}
	inFlight := d.pruningInFlight()
	for _, turn := range d.Record.Run.Steps[from.Name].Turns {
		if turn.Phase == TurnRunning {
			inFlight++
		}
	}
	if limit := from.Schedule.Limit; limit > 0 && inFlight >= limit {
		return awaitingTurn
	}
	return wait{}
}

// pruneGates returns the sets that must still be approved before a cluster is pruned.
func (d *decision) pruneGates(c Cluster) (gates []string) {
	for _, s := range d.steps {
		for _, set := range without(s.ApproveBefore, slices.Concat(d.Record.Run.Approved, gates)) {
			if slices.Contains(c.Inventory.Sets, set) || slices.Contains(c.Sets, set) {
				gates = append(gates, set)
			}
		}
	}
	return gates
}

// pruningInFlight counts the clusters that are being pruned, except paused or unreachable ones, which could
// occupy a slot forever.
func (d *decision) pruningInFlight() (n int) {
	for _, cluster := range d.Record.Run.Pruning {
		if c := d.Clusters[cluster]; (c.Reach.Up || c.asleep()) && !d.isPaused(cluster) {
			n++
		}
	}
	return n
}

// isLeaving reports whether everything of the Application must be removed from a cluster now, without a turn.
func (d *decision) isLeaving(cluster string) bool {
	membership := d.Clusters[cluster].Membership
	return d.Application.Deleting || membership == Detaching || membership == Destroying
}

func (d *decision) emptyLeavingClusters() {
	for cluster, c := range d.Clusters {
		if d.isLeaving(cluster) && len(c.Inventory.Components) > 0 && c.Blocked == "" && !d.awaitsTrafficReturn(cluster) {
			d.setInventory(cluster, drop(c.Inventory, c.Inventory.Components))
		}
	}
}
