package rollout

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Forecast is what a request would do.
type Forecast struct {
	// Answer is empty if the request cannot be answered yet.
	Answer v1alpha1.RolloutRequestStatus
	// Changes has the change to each cluster, by name.
	Changes map[string]Change
	// Waiting is why some changes are not known yet. It is empty if all are known.
	Waiting string
	// Notes describe effects that the changes do not show.
	Notes []string
}

// A Change is what a cluster has now and what it would get. It omits objects that would be neither deleted nor run.
type Change struct{ Before, After []v1alpha1.InventoryComponent }

// DryRun returns what would change if a request were made for real.
func DryRun(in Input, request Request) Forecast {
	request.DryRun = false
	in.Application.Requests = []Request{request}
	d := Decide(in).decision
	f := Forecast{Answer: d.Record.Answers[request.UID], Changes: map[string]Change{}}
	if f.Answer.Answer != v1alpha1.AnswerAccepted {
		return f
	}
	f.Waiting = d.desiredRevision().Waiting(d.Clusters)
	var after map[string]v1alpha1.ClusterInventorySpec
	if cluster := request.Cluster; cluster != "" {
		f.Answer.Message = "dry run of resuming cluster " + cluster
		after, f.Notes = map[string]v1alpha1.ClusterInventorySpec{cluster: d.Clusters[cluster].Inventory}, d.resumeNotes(cluster)
	} else {
		f.Answer.Message = "dry run of rolling back to revision " + d.desiredRevision().Name
		after, f.Notes = d.finalInventories(), d.rollbackNotes()
	}
	staying, idle := sets.New[string](), sets.New[string]()
	for cluster, inventory := range after {
		before := in.Clusters[cluster].Inventory.Components
		stays, skipped := d.undeletedObjects(inventory), notRunAgain(before, inventory.Components)
		f.Changes[cluster] = Change{
			Before: omitObjects(omitObjects(before, stays, staying), skipped, idle),
			After:  omitObjects(inventory.Components, skipped, idle),
		}
	}
	if len(staying) > 0 {
		f.Notes = append(f.Notes, "not deleted, though the revision does not have them: "+input.AbbreviateList(sets.List(staying)))
	}
	if len(idle) > 0 {
		f.Notes = append(f.Notes, "not run, because they are Jobs that have already completed or hooks that are not due: "+input.AbbreviateList(sets.List(idle)))
	}
	return f
}

// omitObjects returns the components without the given objects, and adds the omitted objects to names.
func omitObjects(components []v1alpha1.InventoryComponent, objects ObjectIndex[bool], names sets.Set[string]) []v1alpha1.InventoryComponent {
	return withoutObjects(components, func(o v1alpha1.InventoryObject) bool {
		listed := objects.Has(o.ObjectReference)
		if listed {
			names.Insert(o.String())
		}
		return listed
	})
}

// notRunAgain returns the Jobs and hooks whose inventory entry changes, but which will not run.
func notRunAgain(before, after []v1alpha1.InventoryComponent) ObjectIndex[bool] {
	skipped, had := ObjectIndex[bool]{}, IndexObjects(before)
	for _, c := range after {
		for _, o := range c.Objects {
			if was, _ := had.Get(o.ObjectReference); was.Digest != o.Digest && (o.Finished || o.IsIdleHook()) {
				skipped.Add(o.ObjectReference, true)
			}
		}
	}
	return skipped
}

// finalInventories returns the inventories as they will be after every cluster has had its turn.
func (d *decision) finalInventories() map[string]v1alpha1.ClusterInventorySpec {
	after := map[string]v1alpha1.ClusterInventorySpec{}
	apply := func(s *stepRollout, cluster string, ch change) {
		inventory, begun := after[cluster]
		if !begun {
			inventory = d.Clusters[cluster].Inventory
		}
		if p := s.Placements[cluster]; len(p.Problems) == 0 && p.Waiting == "" {
			after[cluster] = s.afterTurn(cluster, inventory, ch)
		}
	}
	if d.Record.hasRollback() {
		for cluster, ch := range d.lastGoodRollout.changes {
			apply(d.lastGoodRollout, cluster, ch)
		}
		return after
	}
	for _, s := range d.steps {
		for cluster := range s.Placements {
			if !s.skipped() {
				apply(s, cluster, s.changeFor(cluster))
			}
		}
	}
	return after
}

// undeletedObjects returns the dropped objects of an inventory that will stay on the cluster.
func (d *decision) undeletedObjects(inventory v1alpha1.ClusterInventorySpec) ObjectIndex[bool] {
	stays := ObjectIndex[bool]{}
	for _, c := range inventory.Dropped {
		for _, o := range c.Objects {
			if IsRetained(d.Application.GarbageCollect, c, o) || d.Record.hasRollback() && !d.isNewSinceLastGood(o) {
				stays.Add(o.ObjectReference, true)
			}
		}
	}
	return stays
}

func (d *decision) resumeNotes(cluster string) []string {
	var notes []string
	c := d.Clusters[cluster]
	if delegated := namesOf(c.componentsWhere(func(existing v1alpha1.InventoryComponent) bool { return existing.Delegated })); len(delegated) > 0 {
		notes = append(notes, fmt.Sprintf("KubeVela also restores the objects of %s, which are not compared", input.AbbreviateList(delegated)))
	}
	if running := d.desiredRevision(); len(c.missing(running.placement(cluster).Components)) > 0 {
		notes = append(notes, fmt.Sprintf("the cluster is repaired at once, and gets the rest of revision %s only in its turn", running.Name))
	}
	return notes
}

func (d *decision) rollbackNotes() []string {
	var notes []string
	if paused := d.Record.pausedClusters(); len(paused) > 0 {
		notes = append(notes, "paused, and not changed until they are resumed: "+input.AbbreviateList(paused))
	}
	if !d.Record.hasRollback() {
		return notes
	}
	var left []string
	for _, cluster := range slices.Sorted(maps.Keys(d.Record.Touched)) {
		if problems := d.lastGoodRollout.Placements[cluster].Problems; len(problems) > 0 {
			left = append(left, fmt.Sprintf("%s (%s)", cluster, Truncate(problems.Error(), maxClusterMessage)))
		} else if components := d.notRestored(cluster); len(components) > 0 {
			left = append(left, fmt.Sprintf("%s (%s)", cluster, d.notRestoredMessage(components)))
		} else if d.isWithheld(cluster) {
			left = append(left, fmt.Sprintf("%s (%s)", cluster, d.withheldMessage()))
		}
	}
	if len(left) > 0 {
		notes = append(notes, "the rollback will fail on "+input.AbbreviateList(left))
	}
	return notes
}
