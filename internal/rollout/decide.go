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
	// ResumeWorkflow says that the workflow has ended at a failure that someone has retried.
	ResumeWorkflow bool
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
	// lastGoodRollout gives the last good revision to the clusters that the latest is not
	// taking care of. In a rollback those include all that the latest has touched.
	lastGoodRollout *stepRollout
	// restarts are the steps of the run's restart, while it has anything left to do.
	restarts []*stepRestart
	// pruneWaits says, by cluster, why one that is to be pruned has not had its turn.
	pruneWaits         map[string]wait
	changedInventories map[string]v1alpha1.ClusterInventorySpec
	// stepObjects saves objectsOf its work.
	stepObjects map[*Step]ObjectIndex[bool]
}

// Decide returns the next record and the actions. It changes nothing that it is given.
func Decide(in Input) Result {
	d := &decision{Input: in, changedInventories: map[string]v1alpha1.ClusterInventorySpec{}, stepObjects: map[*Step]ObjectIndex[bool]{}}
	d.Record, d.Clusters = in.Record.clone(), cloneMap(in.Clusters)
	if d.Latest == nil {
		d.answerRequests()
		d.blockPausedClusters()
	} else {
		d.Latest = d.Latest.shieldPassedClusters(d.Record.Run)
		d.advance()
	}
	d.emptyLeavingClusters()
	return Result{
		Record: d.Record, Inventories: d.changedInventories, Orders: d.orders(), Answers: d.readyAnswers(), LastGood: d.LastGood,
		ResumeWorkflow: d.mustResumeWorkflow(), Deadline: d.deadline(), decision: d,
	}
}

func (d *decision) advance() {
	record := &d.Record
	d.shieldCompletedClusters()
	record.beginRun(d.Latest, d.Now)
	d.copyInvalidLastGood()
	d.LastGood = d.withClusterCopy(d.LastGood)
	maps.Copy(record.Run.Sets, d.Latest.Sets)
	maps.DeleteFunc(record.Unverified, func(cluster string, _ []string) bool { return d.Clusters[cluster].Inventory.Empty() })
	for _, s := range d.Latest.Steps {
		d.steps = append(d.steps, &stepRollout{decision: d, Step: s, revision: d.Latest})
	}
	if record.Lost {
		d.reencrypt()
	}
	d.shieldMigratedClusters()
	d.shieldLastGoodClusters()
	d.answerRequests()
	d.blockPausedClusters()
	d.resetRecreatedClusters()
	if record.Run.Rollback == nil {
		for _, s := range d.steps {
			s.advance()
		}
		d.rollBackIfDue()
	}
	for _, s := range d.steps {
		s.updateInventories()
	}
	d.completeIfDue()
	if !record.Run.Completed && d.LastGood != nil {
		d.lastGoodRollout = d.advanceLastGood()
		d.lastGoodRollout.updateInventories()
	}
	d.markDeparted()
	d.prune()
	d.advanceRestart()
	if record.currentEntry().RolledBackTo = ""; record.Run.Rollback != nil {
		record.currentEntry().RolledBackTo = d.LastGood.Name
	}
	outcome, why := d.outcome()
	record.setOutcome(outcome, why, d.Now)
}

// setInventory changes a cluster's inventory.
func (d *decision) setInventory(cluster string, inventory v1alpha1.ClusterInventorySpec) {
	c := d.Clusters[cluster]
	inventory.Application, inventory.Cluster = d.Application.Name, cluster
	if c.Inventory.Empty() {
		inventory.ClusterUID = c.UID
	}
	c.Inventory = inventory
	d.Clusters[cluster], d.changedInventories[cluster] = c, inventory
}

// completeIfDue keeps the latest revision once every step is complete, or was skipped for good.
func (d *decision) completeIfDue() {
	record, succeeded := &d.Record, d.Application.Workflow.Succeeded
	unfinished := func(s *stepRollout) bool { return !s.Completed() && (!succeeded || !s.skipped()) }
	if !record.Run.Completed && record.Run.Rollback == nil && (succeeded || len(d.steps) > 0) && !slices.ContainsFunc(d.steps, unfinished) {
		record.completeRun()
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
		return v1alpha1.OutcomeRolledBack, run.Rollback.Cause
	case run.Rollback != nil:
		return v1alpha1.OutcomeFailed, run.Rollback.Cause
	}
	for _, s := range d.steps {
		if why := s.failure().Cause; why != "" {
			return v1alpha1.OutcomeFailed, why
		}
	}
	if workflow := d.Application.Workflow; workflow.Finished && !workflow.Succeeded && !d.mustResumeWorkflow() {
		return v1alpha1.OutcomeFailed, "the workflow has stopped"
	}
	return v1alpha1.OutcomeInProgress, ""
}

// allRollouts returns the steps and the fallback.
func (d *decision) allRollouts() []*stepRollout {
	if d.lastGoodRollout == nil {
		return d.steps
	}
	return append(slices.Clip(d.steps), d.lastGoodRollout)
}

// deadline returns the first time to come at which a turn fails, a soak ends or a rollout times out.
func (d *decision) deadline() (first time.Time) {
	consider := func(t time.Time) {
		if t.After(d.Now) && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	considerTurns := func(state StepProgress, schedule Schedule) {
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
		considerTurns(s.StepProgress, s.schedule)
	}
	for _, s := range d.allRollouts() {
		considerTurns(s.StepProgress, s.Schedule)
		for cluster, c := range s.observed {
			if c.InFlight {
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
