package rollout

import (
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Removal says what becomes of a cluster's dropped objects. Those that it does not list stay.
type Removal struct {
	// Delete lists objects to delete, Release those that stay and stop being the
	// Application's, and Forget those that leave the inventory untouched.
	Delete, Release, Forget []v1alpha1.ObjectReference
	// Retain lists those that would be deleted now, were they not retained.
	Retain []v1alpha1.ObjectReference
	// Unfinished names the revisions whose adoptions are undone: an object that one
	// of them took over is released, though it is retained or listed in Delete.
	Unfinished []string
	// InDependencyOrder has a component wait until those that depend on it have gone.
	InDependencyOrder bool
	// Undelegate has the IDs of the dropped components to take from KubeVela.
	Undelegate []string
	// CollectDelegated lets KubeVela delete the objects that delegated components no longer have.
	CollectDelegated bool
	// Final says that the Application is done with the cluster, so that nothing is retained for later.
	Final bool
	// Orphan says that delegated workloads are to stay.
	Orphan bool
}

func (c Cluster) hasDelegated() bool {
	return slices.ContainsFunc(c.Inventory.Components, func(held v1alpha1.InventoryComponent) bool { return held.Delegated })
}

// abandons reports whether a cluster's objects leave its inventory and stay where they are.
func (d *decision) abandons(cluster string) bool {
	c := d.Clusters[cluster]
	return c.Membership == Detached || c.Membership == Detaching && !d.Application.Deleting ||
		// The cluster's own deletion waits for the inventory, and must not wait for ever.
		c.Reach.Down != "" && (c.Membership == Detaching || c.Membership == Destroying)
}

func (d *decision) removal(cluster string, hub hubObjects) Removal {
	final, abandoned, policy := d.isLeaving(cluster), d.abandons(cluster), d.Application.GarbageCollect
	if !final && !d.mayRemove(cluster) {
		return Removal{}
	}
	r := Removal{Final: final, Orphan: d.Application.Orphaning || abandoned, InDependencyOrder: policy.Order == velav1alpha1.OrderDependency}
	r.CollectDelegated = d.Clusters[cluster].hasDelegated()
	wanted := ObjectIndex[v1alpha1.InventoryObject]{}
	if !final {
		r.Unfinished = d.Record.unfinishedRevisions()
		if d.Record.Run.Rollback == nil {
			wanted = IndexObjects(d.Latest.placement(cluster).Components) // A step that was skipped has yet to claim them.
		}
	}
	for _, c := range d.Clusters[cluster].Inventory.Dropped {
		if !final && d.awaitsSkippedStep(cluster, c) {
			continue
		}
		if c.Delegated && (final || abandoned || !policy.KeepLegacyResource) {
			r.Undelegate = append(r.Undelegate, c.ID())
		}
		for _, o := range c.Objects {
			ref := o.ObjectReference
			// A rollback deletes only what the revisions that it undoes have brought.
			switch due := !wanted.Has(ref) && (final || d.Record.Run.Rollback == nil || d.isNewSinceLastGood(o)); {
			case hub.isWanted(cluster, ref) || abandoned && !o.OnHub:
				r.Forget = append(r.Forget, ref)
			case final && (d.Application.Orphaning || hasStrategy(policy, c, o, velav1alpha1.GarbageCollectStrategyNever)):
				r.Release = append(r.Release, ref)
			case d.Application.Deleting || final && !o.OnHub || due && !IsRetained(policy, c, o):
				r.Delete = append(r.Delete, ref)
			case final || abandoned:
				r.Release = append(r.Release, ref)
			case due:
				r.Retain = append(r.Retain, ref)
			}
		}
	}
	return r
}

// mayRemove reports whether the time has come for a cluster's dropped objects:
// no rollback can need them any more, and what replaces them works.
func (d *decision) mayRemove(cluster string) bool {
	c, run := d.Clusters[cluster], d.Record.Run
	switch {
	case d.Latest == nil || d.desiredRevision().placement(cluster).Waiting != "":
		return false
	case run.Rollback != nil:
		return d.lastGoodRollout != nil && d.lastGoodRollout.Turns[cluster].Phase == TurnPassed && len(d.notRestored(cluster)) == 0
	case slices.Contains(run.Pruning, cluster) && !d.Latest.selects(cluster):
		return true
	}
	return d.mayCollectGarbage() && !d.Record.paused() && c.Membership == Registered && d.Latest.selects(cluster) &&
		!slices.ContainsFunc(d.steps, func(s *stepRollout) bool {
			return s.selects(cluster) && s.started() && s.Turns[cluster].Phase != TurnPassed
		})
}

// awaitsSkippedStep reports whether what replaces a dropped component may be in a step that has not run.
func (d *decision) awaitsSkippedStep(cluster string, dropped v1alpha1.InventoryComponent) bool {
	_, ran := d.Record.Run.Steps[dropped.Step]
	return !ran && d.Record.Run.Rollback == nil && slices.ContainsFunc(d.steps, func(s *stepRollout) bool { return s.selects(cluster) && !s.started() })
}
