package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	maxMilestones        = 30
	maxMilestoneClusters = 10
)

// The keys of Run.Reached. They are stored, so they must not change.
const (
	reachedStart           = "started"
	reachedSuccess         = "succeeded"
	reachedFailure         = "failed"
	reachedRollback        = "rolledBack"
	reachedRollbackFailure = "rollbackFailed"
	reachedRestartFailure  = "restartFailed"
)

func reachedGate(action v1alpha1.Action, set string) string {
	return fmt.Sprintf("gate/%s/%s", action, set)
}

// recordMilestones adds what this decision has reached to the record. Milestones are stored together with the
// state that they describe, so none is missed, however briefly that state lasts.
func (d *decision) recordMilestones() {
	if run := &d.Record.Run; run.Reached == nil {
		// An earlier release began this run, so what it has reached is not news.
		run.Reached = map[string]string{}
		d.newMilestones()
	}
	for _, m := range slices.Concat(d.newMilestones(), d.newApprovalMilestones()) {
		d.Record.addMilestone(m, d.Latest.Name, d.Now)
	}
}

// addMilestone appends a milestone. Its time is later than that of the last one, even if the clock has gone back.
func (r *Record) addMilestone(m v1alpha1.Milestone, revision string, now time.Time) {
	now = now.Truncate(time.Microsecond)
	if n := len(r.Milestones); n > 0 && !now.After(r.Milestones[n-1].Time.Time) {
		now = r.Milestones[n-1].Time.Add(time.Microsecond)
	}
	m.Time, m.Revision, m.Message = metav1.NewMicroTime(now), revision, Truncate(m.Message, maxClusterMessage)
	m.ClusterCount, m.Clusters = int32(len(m.Clusters)), slices.Clone(m.Clusters[:min(len(m.Clusters), maxMilestoneClusters)])
	r.Milestones = lastN(append(slices.Clip(r.Milestones), m), maxMilestones)
}

// reach notes that the run has reached a milestone, and reports whether that is new. A state that comes and goes
// by itself is new only once, because only a user's request changes the attempt.
func (r *Run) reach(key, attempt string) bool {
	last, reached := r.Reached[key]
	r.Reached[key] = attempt
	return !reached || last != attempt
}

// newMilestones returns the starts and results that the run has just reached, in the order in which they happen.
func (d *decision) newMilestones() []v1alpha1.Milestone {
	var all []v1alpha1.Milestone
	run, entry := &d.Record.Run, d.Record.currentEntry()
	began := anyValue(run.Steps, func(step StepProgress) bool { return len(step.Turns) > 0 || step.Completed() })
	if began && run.reach(reachedStart, "") {
		all = append(all, v1alpha1.Milestone{Event: v1alpha1.EventStarted, Clusters: d.selectedClusters()})
	}
	if began && run.Completed && run.reach(reachedSuccess, "") {
		all = append(all, d.successMilestone())
	}
	failed := entry.Outcome == v1alpha1.OutcomeFailed
	if run.Rollback != nil {
		failed = !run.Rollback.Requested
	}
	if failed && run.reach(reachedFailure, strconv.Itoa(run.Retries)) {
		all = append(all, d.failureMilestone())
	}
	return slices.Concat(all, d.newRollbackMilestones(), d.newRestartMilestones())
}

func (d *decision) selectedClusters() []string {
	var clusters []string
	for _, s := range d.steps {
		if !s.Disabled && !s.skipped() {
			clusters = slices.AppendSeq(clusters, maps.Keys(s.Placements))
		}
	}
	return sortedSet(clusters)
}

func (d *decision) successMilestone() v1alpha1.Milestone {
	m := v1alpha1.Milestone{Event: v1alpha1.EventSucceeded, Clusters: d.selectedClusters()}
	var failed []string
	for _, step := range d.Record.Run.Steps {
		failed = append(failed, step.Failed()...)
	}
	if failed = sortedSet(failed); len(failed) > 0 {
		m.Message = fmt.Sprintf("within maxFailures, %d of %d clusters failed: %s", len(failed), len(m.Clusters), input.AbbreviateList(failed))
		m.Clusters = without(m.Clusters, failed)
	}
	return m
}

func (d *decision) failureMilestone() v1alpha1.Milestone {
	m := v1alpha1.Milestone{Event: v1alpha1.EventFailed, RolledBackTo: d.Record.currentEntry().RolledBackTo}
	_, m.Message = d.outcome()
	if rollback := d.Record.Run.Rollback; rollback != nil {
		m.Clusters = slices.Sorted(maps.Keys(rollback.Failures))
		return m
	}
	for _, s := range d.steps {
		m.Clusters = slices.AppendSeq(m.Clusters, maps.Keys(s.failure().Failures))
	}
	m.Clusters = sortedSet(m.Clusters)
	return m
}

func (d *decision) newRollbackMilestones() []v1alpha1.Milestone {
	run := &d.Record.Run
	if run.Rollback == nil {
		return nil
	}
	m := v1alpha1.Milestone{RolledBackTo: d.LastGood.Name, Message: run.Rollback.Cause}
	switch p := d.rollbackProgress(); {
	case p.done() && run.reach(reachedRollback, ""):
		m.Event = v1alpha1.EventRolledBack
	case len(p.pending) == 0 && len(p.failed) > 0 && run.reach(reachedRollbackFailure, ""):
		m.Event, m.Action, m.Clusters = v1alpha1.EventFailed, v1alpha1.ActionRollback, p.failed
		_, m.Message = d.rollbackReason("")
	default:
		return nil
	}
	return []v1alpha1.Milestone{m}
}

func (d *decision) newRestartMilestones() []v1alpha1.Milestone {
	run := &d.Record.Run
	i := slices.IndexFunc(d.restarts, func(s *stepRestart) bool { return s.Halt != "" })
	if i < 0 {
		delete(run.Reached, reachedRestartFailure) // A halt lasts until a retry, or until every cluster has passed.
		return nil
	}
	if !run.reach(reachedRestartFailure, string(run.Restart.Request)) {
		return nil
	}
	m := v1alpha1.Milestone{Event: v1alpha1.EventFailed, Action: v1alpha1.ActionRestart, Clusters: d.restarts[i].Failed()}
	_, m.Message = d.restarts[i].readyReason()
	return []v1alpha1.Milestone{m}
}
