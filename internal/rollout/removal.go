package rollout

import (
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Removal says what happens to a cluster's dropped objects. Objects that it does not list stay as they are.
type Removal struct {
	// Delete lists the objects to delete. Release lists those that stay but no longer belong to the
	// Application. Forget lists those that are only removed from the inventory.
	Delete, Release, Forget []v1alpha1.ObjectReference
	// Retain lists the objects that would be deleted now if they were not retained.
	Retain []v1alpha1.ObjectReference
	// Unfinished lists the revisions whose adoptions are undone. An object that one of them adopted is
	// released, even if it is listed in Retain or Delete.
	Unfinished []string
	// InDependencyOrder delays the deletion of a component until the components that depend on it are gone.
	InDependencyOrder bool
	// Undelegate has the IDs of the dropped components to take from KubeVela.
	Undelegate []string
	// CollectDelegated lets KubeVela delete the objects that delegated components no longer have.
	CollectDelegated bool
	// Final is true if the Application is leaving the cluster for good, so nothing is retained for later.
	Final bool
	// Orphan is true if delegated workloads should stay.
	Orphan bool
}

func (c Cluster) hasDelegated() bool {
	return slices.ContainsFunc(c.Inventory.Components, func(existing v1alpha1.InventoryComponent) bool { return existing.Delegated })
}

// abandons reports whether a cluster's objects are removed from its inventory but left on the cluster.
func (d *decision) abandons(cluster string) bool {
	c := d.Clusters[cluster]
	return c.Membership == Detached || c.Membership == Detaching && !d.Application.Deleting ||
		// The cluster's own deletion waits for the inventory, and must not wait forever.
		c.Reach.Down != "" && (c.Membership == Detaching || c.Membership == Destroying) ||
		// A vCluster is not woken only to be emptied before it is deleted.
		c.asleep() && c.Membership == Destroying
}

// removal decides what happens to each of a cluster's dropped objects.
func (d *decision) removal(cluster string, hub hubObjects) Removal {
	final, abandoned, policy := d.isLeaving(cluster), d.abandons(cluster), d.Application.GarbageCollect
	if !final && !d.mayRemove(cluster) {
		return Removal{}
	}
	r := Removal{
		Final:             final,
		Orphan:            d.Application.Orphaning || abandoned,
		InDependencyOrder: policy.Order == velav1alpha1.OrderDependency,
		CollectDelegated:  d.Clusters[cluster].hasDelegated(),
	}
	wanted := ObjectIndex[v1alpha1.InventoryObject]{}
	if !final {
		r.Unfinished = d.Record.unfinishedRevisions()
		if !d.Record.hasRollback() {
			wanted = IndexObjects(d.Latest.placement(cluster).Components) // A skipped step has not claimed its objects yet.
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
			// A rollback deletes only objects that were added by the revisions that it undoes.
			obsolete := !wanted.Has(ref) && (final || !d.Record.hasRollback() || d.isNewSinceLastGood(o))
			switch {
			case hub.isWanted(cluster, ref), abandoned && !o.OnHub:
				r.Forget = append(r.Forget, ref)
			case final && (d.Application.Orphaning || hasStrategy(policy, c, o, velav1alpha1.GarbageCollectStrategyNever)):
				r.Release = append(r.Release, ref)
			case d.Application.Deleting, final && !o.OnHub, obsolete && !IsRetained(policy, c, o):
				r.Delete = append(r.Delete, ref)
			case final, abandoned:
				r.Release = append(r.Release, ref)
			case obsolete:
				r.Retain = append(r.Retain, ref)
			}
		}
	}
	return r
}

// mayRemove reports whether a cluster's dropped objects may be removed now: no rollback can need them, and
// their replacements are healthy.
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

// awaitsSkippedStep reports whether the replacement of a dropped component may be in a step that has not run.
func (d *decision) awaitsSkippedStep(cluster string, dropped v1alpha1.InventoryComponent) bool {
	_, ran := d.Record.Run.Steps[dropped.Step]
	return !ran && !d.Record.hasRollback() && slices.ContainsFunc(d.steps, func(s *stepRollout) bool {
		return s.selects(cluster) && !s.started()
	})
}
