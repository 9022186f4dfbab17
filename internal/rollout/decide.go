package rollout

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Result is what should happen next. The caller must store the record first, then the inventories, and only
// then execute the orders. In that order, the controller can safely stop at any moment.
type Result struct {
	Record Record
	// Inventories has the inventories that must be written, by cluster.
	Inventories map[string]v1alpha1.ClusterInventorySpec
	// Orders has an order for each cluster where delivery has work, even if that is only a health check.
	Orders map[string]Order
	// Answers has the answers to requests that are ready to be written, by the request's UID.
	Answers map[types.UID]v1alpha1.RolloutRequestStatus
	// LastGood is Input.LastGood, unless a rollback request has chosen another revision.
	LastGood *Revision
	// ResumeWorkflow is true if the workflow has ended at a failed step that has since been retried.
	ResumeWorkflow bool
	// Deadline is the next time at which the result may change even if nothing else does. It is zero if there is none.
	Deadline time.Time

	// decision is kept for Status, which is computed from it.
	decision *decision
}

// A decision is the working state of one call of Decide. It has its own copies of Record and Clusters, and
// changes them.
type decision struct {
	Input
	// steps has the rollout of each step of the latest revision, in workflow order.
	steps []*stepRollout
	// lastGoodRollout delivers the last good revision to the clusters that the latest revision is not
	// deploying to. During a rollback, those include every cluster that the latest revision has changed.
	lastGoodRollout *stepRollout
	// restarts has the steps of the current restart, while it has work left.
	restarts []*stepRestart
	// pruneWaits has, by cluster, why a cluster that is to be pruned has not had its turn.
	pruneWaits         map[string]wait
	changedInventories map[string]v1alpha1.ClusterInventorySpec
	// stepObjects caches the results of objectsOf.
	stepObjects map[*Step]ObjectIndex[bool]
	// keepsAwake is the result of keptAwake, once the orders are made.
	keepsAwake []string
	// steering caches the result of steeringStatus.
	steering *v1alpha1.SteeringStatus
}

// Decide returns the next record and the actions to take. It does not modify its input.
func Decide(in Input) Result {
	d := &decision{Input: in, changedInventories: map[string]v1alpha1.ClusterInventorySpec{}, stepObjects: map[*Step]ObjectIndex[bool]{}}
	d.Record, d.Clusters = in.Record.clone(), cloneMap(in.Clusters)
	d.noteWokenClusters()
	d.recordLastSeen()
	d.noteTrafficSteps()
	if d.Latest == nil {
		d.noteDeletion()
		d.answerRequests()
		d.blockPausedClusters()
	} else {
		d.Latest = d.Latest.withPassedClustersWaiting(d.Record.Run)
		d.advance()
	}
	d.emptyLeavingClusters()
	d.recordHolding()
	orders := d.orders()
	d.keepsAwake = d.keptAwake(orders)
	return Result{
		Record: d.Record, Inventories: d.changedInventories, Orders: orders, Answers: d.readyAnswers(), LastGood: d.LastGood,
		ResumeWorkflow: d.mustResumeWorkflow(), Deadline: d.deadline(), decision: d,
	}
}

// advance makes all decisions for an Application that is not being deleted. The order of the calls matters.
func (d *decision) advance() {
	d.beginRun()
	d.shieldMigratedClusters()
	d.shieldLastGoodClusters()
	d.answerRequests()
	answeredAt := d.Record.setbacks()
	d.blockPausedClusters()
	d.resetRecreatedClusters()

	d.advanceLatest()
	d.completeIfDue()
	d.endPromotion()
	if !d.Record.Run.Completed && d.LastGood != nil {
		d.lastGoodRollout = d.advanceLastGood()
		d.lastGoodRollout.updateInventories()
	}

	d.markDeparted()
	d.prune()
	d.advanceRestart()
	d.recordOutcome()
	d.recordMilestones()
	if d.Record.setbacks() != answeredAt {
		d.Record.Sequence++
	}
}

// beginRun makes the record's run that of the latest revision, and prepares a rollout for each of its steps.
func (d *decision) beginRun() {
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
}

// advanceLatest decides the turns at the latest revision, and changes the inventories for them.
// It starts a rollback first if one is due, so that a failed revision reaches no more clusters.
func (d *decision) advanceLatest() {
	if !d.Record.hasRollback() {
		wasHalted := d.isHalted()
		for _, s := range d.steps {
			s.advance()
		}
		if wasHalted && !d.isHalted() { // The failed clusters have recovered without a retry.
			for _, s := range d.steps {
				s.dropClosedPassedTurns(s.Turns)
			}
		}
		for _, s := range d.steps {
			s.abandonStages()
		}
		d.rollBackIfDue()
	}
	for _, s := range d.steps {
		s.updateInventories()
	}
}

// recordOutcome updates the run's entry in the history.
func (d *decision) recordOutcome() {
	entry := d.Record.currentEntry()
	entry.RolledBackTo = ""
	if d.Record.hasRollback() {
		entry.RolledBackTo = d.LastGood.Name
	}
	outcome, cause := d.outcome()
	d.Record.setOutcome(outcome, cause, d.Now)
}

// setInventory replaces a cluster's inventory, both for the rest of the decision and in the result.
func (d *decision) setInventory(cluster string, inventory v1alpha1.ClusterInventorySpec) {
	c := d.Clusters[cluster]
	inventory.Application, inventory.Cluster = d.Application.Name, cluster
	if c.Inventory.Empty() {
		inventory.ClusterUID = c.UID
	}
	c.Inventory = inventory
	d.Clusters[cluster], d.changedInventories[cluster] = c, inventory
}

// completeIfDue completes the run once every step has completed, or was skipped by a workflow that has succeeded.
func (d *decision) completeIfDue() {
	record, succeeded := &d.Record, d.Application.Workflow.Succeeded
	anyUnfinished := slices.ContainsFunc(d.steps, func(s *stepRollout) bool {
		skippedForGood := succeeded && s.skipped()
		return !s.Completed() && !skippedForGood
	})
	// A revision without clusterset-deploy steps completes with its workflow.
	finished := !anyUnfinished && (succeeded || len(d.steps) > 0)
	if finished && !record.Run.Completed && !record.hasRollback() {
		record.completeRun()
		maps.DeleteFunc(record.Checked, func(step string, _ map[string]string) bool { return d.Latest.Step(step) == nil })
	}
	if n := len(record.Kept); record.Run.Completed && n > 0 && record.Kept[n-1].ID == d.Latest.ID {
		kept := &record.Kept[n-1]
		kept.Steps, kept.Sets = slices.Sorted(maps.Keys(record.Run.Steps)), record.Run.Sets
		kept.Failed = d.failedTrafficSteps(kept.Failed)
	}
}

// outcome returns the outcome of the latest revision so far and, if it has failed, the cause.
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

// allRollouts returns the rollouts of the steps, followed by that of the last good revision if there is one.
func (d *decision) allRollouts() []*stepRollout {
	if d.lastGoodRollout == nil {
		return d.steps
	}
	return append(slices.Clip(d.steps), d.lastGoodRollout)
}

// deadline returns the next time at which a turn or a check fails, a wait ends, a rollout times out, a
// deployment window opens or closes, or a woken cluster must be healthy again.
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
			if stage := s.Turns[cluster].Stage; !stage.WatchedSince.IsZero() {
				for _, check := range c.Stages.checksAt(stage) {
					consider(c.Stages.checkDue(stage, check, s.Schedule.Deadline))
				}
			}
		}
	}
	for _, c := range d.Clusters {
		consider(c.Window.ChangesAt)
		consider(c.wokeAt().Add(startupGrace))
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

// desiredRevision returns the revision that the clusters should have: the last good one in a rollback,
// otherwise the latest.
func (d *decision) desiredRevision() *Revision {
	if d.Record.hasRollback() {
		return d.LastGood
	}
	return d.Latest
}
