package rollout

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Result is what happens next. The record must be stored first, then the
// inventories, and only then may the orders be carried out, so that the
// controller may die at any moment.
type Result struct {
	Record Record
	// Inventories has, by cluster, those that change.
	Inventories map[string]v1alpha1.ClusterInventorySpec
	// Orders has one for each cluster that delivery has something to do on, if only to look.
	Orders map[string]Order
	// Answers are those of the record that may be given.
	Answers map[types.UID]v1alpha1.RolloutRequestStatus
	// LastGood is the input's, unless a request has chosen another.
	LastGood *Revision
	// Revive says that the workflow has ended at a failure that someone has retried.
	Revive bool
	// Deadline is when time alone may change the result, if it may.
	Deadline time.Time

	// decision is for the status, which is a projection of it.
	decision *decision
}

// A decision is one call of Decide at work. Its Record and Clusters are its own to change.
type decision struct {
	Input
	// steps are the latest revision's, in order.
	steps []*stepRollout
	// fallback gives the last good revision to the clusters that the latest is not
	// taking care of. In a rollback those include all that the latest has touched.
	fallback *stepRollout
	// restarts are the steps of the run's restart, while it has anything left to do.
	restarts []*stepRestart
	// pruneWaits says, by cluster, why one that is to be pruned has not had its turn.
	pruneWaits map[string]wait
	changed    map[string]v1alpha1.ClusterInventorySpec
	// stepObjects saves objectsOf its work.
	stepObjects map[*Step]ObjectIndex[bool]
}

// Decide returns the next record and the actions. It changes nothing that it is given.
func Decide(in Input) Result {
	d := &decision{Input: in, changed: map[string]v1alpha1.ClusterInventorySpec{}, stepObjects: map[*Step]ObjectIndex[bool]{}}
	d.Record, d.Clusters = in.Record.clone(), cloneMap(in.Clusters)
	if d.Latest == nil {
		d.answerRequests()
		d.blockPausedClusters()
	} else {
		d.Latest = d.Latest.sparingPassed(d.Record.Run)
		d.advance()
	}
	d.dropAllOfLeavingClusters()
	return Result{
		Record: d.Record, Inventories: d.changed, Orders: d.orders(), Answers: d.dueAnswers(), LastGood: d.LastGood,
		Revive: d.mustRevive(), Deadline: d.deadline(), decision: d,
	}
}

func (d *decision) advance() {
	record := &d.Record
	d.noticePassedClusters()
	record.begin(d.Latest, d.Now)
	d.copyRefusedLastGood()
	d.LastGood = d.withCopy(d.LastGood)
	maps.Copy(record.Run.Sets, d.Latest.Sets)
	maps.DeleteFunc(record.Unproven, func(cluster string, _ []string) bool { return d.Clusters[cluster].Inventory.Empty() })
	for _, s := range d.Latest.Steps {
		d.steps = append(d.steps, &stepRollout{decision: d, Step: s, revision: d.Latest})
	}
	if record.Lost {
		d.reencrypt()
	}
	d.noticeMigratedClusters()
	d.noticeClustersAtLastGood()
	d.answerRequests()
	d.blockPausedClusters()
	d.noticeRemadeClusters()
	if record.Run.Rollback == nil {
		for _, s := range d.steps {
			s.advance()
		}
		d.rollBackIfDue()
	}
	for _, s := range d.steps {
		s.deliver()
	}
	d.completeIfDue()
	if !record.Run.Completed && d.LastGood != nil {
		d.fallback = d.advanceFallback()
		d.fallback.deliver()
	}
	d.markDeparted()
	d.prune()
	d.advanceRestart()
	if record.current().RolledBackTo = ""; record.Run.Rollback != nil {
		record.current().RolledBackTo = d.LastGood.Name
	}
	outcome, why := d.outcome()
	record.conclude(outcome, why, d.Now)
}

// write changes a cluster's inventory.
func (d *decision) write(cluster string, inventory v1alpha1.ClusterInventorySpec) {
	c := d.Clusters[cluster]
	inventory.Application, inventory.Cluster = d.Application.Name, cluster
	if c.Inventory.Empty() {
		inventory.ClusterUID = c.UID
	}
	c.Inventory = inventory
	d.Clusters[cluster], d.changed[cluster] = c, inventory
}

// completeIfDue keeps the latest revision once every step is complete, or was skipped for good.
func (d *decision) completeIfDue() {
	record, succeeded := &d.Record, d.Application.Workflow.Succeeded
	unfinished := func(s *stepRollout) bool { return !s.Completed() && (!succeeded || !s.skipped()) }
	if !record.Run.Completed && record.Run.Rollback == nil && (succeeded || len(d.steps) > 0) && !slices.ContainsFunc(d.steps, unfinished) {
		record.complete()
	}
	if n := len(record.Kept); record.Run.Completed && n > 0 && record.Kept[n-1].ID == d.Latest.ID {
		record.Kept[n-1].Steps, record.Kept[n-1].Sets = slices.Sorted(maps.Keys(record.Run.Steps)), record.Run.Sets
	}
}

// outcome says what has become of the latest revision, and why.
func (d *decision) outcome() (v1alpha1.Outcome, string) {
	switch run := d.Record.Run; {
	case run.Completed:
		return v1alpha1.OutcomeCompleted, ""
	case run.Rollback != nil && d.rollbackProgress().done():
		return v1alpha1.OutcomeRolledBack, run.Rollback.Why
	case run.Rollback != nil:
		return v1alpha1.OutcomeFailed, run.Rollback.Why
	}
	for _, s := range d.steps {
		if why := s.failure().Why; why != "" {
			return v1alpha1.OutcomeFailed, why
		}
	}
	if workflow := d.Application.Workflow; workflow.Finished && !workflow.Succeeded && !d.mustRevive() {
		return v1alpha1.OutcomeFailed, "the workflow has stopped"
	}
	return v1alpha1.OutcomeInProgress, ""
}

// rollouts returns the steps and the fallback.
func (d *decision) rollouts() []*stepRollout {
	if d.fallback == nil {
		return d.steps
	}
	return append(slices.Clip(d.steps), d.fallback)
}

// deadline returns the first time to come at which a turn fails, a soak ends or a rollout times out.
func (d *decision) deadline() (first time.Time) {
	consider := func(t time.Time) {
		if t.After(d.Now) && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	considerTurns := func(state Progress, schedule Schedule) {
		consider(state.Due)
		for _, turn := range state.Turns {
			if inFlight(turn) {
				consider(turn.Due)
			}
			if !turn.HealthySince.IsZero() {
				consider(schedule.SoakEnd(turn))
			}
		}
	}
	for _, s := range d.restarts {
		considerTurns(s.Progress, s.schedule)
	}
	for _, s := range d.rollouts() {
		considerTurns(s.Progress, s.Schedule)
		for cluster, c := range s.observed {
			if c.Busy {
				consider(d.lastChange(cluster).Add(s.Schedule.Deadline))
			}
		}
	}
	return first
}

// lastChange returns when a cluster last got new content.
func (d *decision) lastChange(cluster string) (at time.Time) {
	for _, c := range d.Clusters[cluster].Inventory.Components {
		if ChangedAt(c).After(at) {
			at = ChangedAt(c)
		}
	}
	return at
}
