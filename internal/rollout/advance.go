package rollout

import (
	"maps"
	"slices"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	wftypes "github.com/kubevela/workflow/pkg/types"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/progress"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// advance answers the requests and decides whose turn it is. It changes only the
// world, whose ledger must be saved before anything is done about it.
func (w *world) advance() {
	w.tracks, w.fallback = nil, nil
	if w.latest == nil {
		w.answerRequests()
		return
	}
	w.ledger.Begin(w.latest.id, w.latest.name, w.now)
	maps.DeleteFunc(w.ledger.Unproven, func(cluster string, _ []string) bool { return w.children[cluster] == nil })
	w.noteSelected()
	w.answerRequests()

	if w.ledger.Run.Rollback == nil {
		w.advanceSteps()
		w.rollBackIfDue()
	}
	for _, t := range w.tracks {
		w.noteChanges(t)
	}
	w.completeIfDue()
	if !w.ledger.Run.Completed && w.baseline != nil {
		w.advanceFallback()
	}
	outcome, why := w.outcome()
	w.ledger.Conclude(outcome, clip(why, maxClusterMessage), w.now)
}

// noteSelected remembers each step's clusters from the moment of the edit, so that
// one which stops matching before the step has begun is not taken for dropped.
func (w world) noteSelected() {
	for _, s := range w.latest.steps {
		selected := sets.KeySet(s.placements).Insert(w.ledger.Run.Selected[s.name]...)
		if w.hasRun(s) && !w.hasStarted(s) && w.ledger.Run.Selected[s.name] == nil {
			// The ledger was lost. What it would have kept cannot be told from what was dropped.
			for cluster := range w.children {
				if len(w.unclaimed(cluster)) > 0 {
					selected.Insert(cluster)
				}
			}
		}
		w.ledger.Run.Selected[s.name] = sets.List(selected.Intersection(sets.KeySet(w.children)))
	}
}

func (w *world) advanceSteps() {
	kept := w.kept()
	for _, s := range w.latest.steps {
		if !w.deploying(s) {
			continue
		}
		t := &track{step: s, revision: w.latest, observed: map[string]progress.Cluster{}}
		for cluster, p := range s.placements {
			c := w.observeCluster(cluster, p, s.schedule, len(p.parts) == 0 || w.carries(cluster, w.latestChild(cluster, kept, w.offer(s, cluster))))
			c.Vital = len(w.handovers(cluster, p.parts)) > 0
			t.observed[cluster] = c
		}
		controls := progress.Controls{Held: w.heldBy(s) != "" || w.editUnseen(), Unsure: s.unsure(), Approved: w.ledger.Run.Approved}
		t.Decision = progress.Advance(s.schedule, w.ledger.Run.Steps[s.name], t.observed, controls, w.now)
		w.ledger.Run.Steps[s.name] = t.State
		w.tracks = append(w.tracks, t)
	}
}

// heldBy says what keeps a step from starting further clusters, if anything does.
func (w world) heldBy(s *step) string {
	if w.ledger.PausedBy != "" {
		return "paused by " + w.ledger.PausedBy + "; run flotilla resume " + w.parent.Name
	}
	statuses, state := workflow.Statuses(w.parent), w.ledger.Run.Steps[s.name]
	// A step that the rollout itself failed is held by its halt, which lets clusters catch up.
	ownFailure := statuses[s.name].Reason == wftypes.StatusReasonAction && (state.Halt != "" || state.Completed())
	// After a rollback is retried, a step that has succeeded deploys again, and the workflow is at a later one.
	for _, other := range w.latest.steps {
		if other != s && (!w.hasRun(s) || state.Completed()) {
			continue
		}
		switch phase := statuses[other.name].Phase; {
		case phase == workflowv1alpha1.WorkflowStepPhaseFailed && !ownFailure:
			return "the workflow has stopped; run flotilla retry " + w.parent.Name
		case phase == workflowv1alpha1.WorkflowStepPhaseSuspending:
			return "the workflow is suspended"
		}
	}
	if !w.isRunning(s) && !w.hasRun(s) && !ownFailure {
		return "the workflow has not reached the step"
	}
	for _, earlier := range w.latest.steps[:slices.Index(w.latest.steps, s)] {
		if w.hasRun(earlier) && !w.ledger.Run.Steps[earlier.name].Completed() {
			return "waiting for step " + earlier.name
		}
	}
	return ""
}

// editUnseen reports whether KubeVela has yet to make a revision of an edit. Until
// it has, the parent's annotations may be meant for that, and not for the latest.
func (w world) editUnseen() bool { return w.parent.Status.ObservedGeneration != w.parent.Generation }

// noteChanges records the clusters that a track is about to change, and those that have passed.
func (w world) noteChanges(t *track) {
	l := w.ledger
	for cluster, turn := range t.Turns {
		p := t.placements[cluster]
		switch {
		case turn.Phase == progress.Passed:
			l.Unproven[cluster] = without(l.Unproven[cluster], p.components)
		case t.mustWrite(cluster):
			l.Unproven[cluster] = append(without(l.Unproven[cluster], p.components), p.components...)
			if _, touched := l.Touched[cluster]; !touched && t != w.fallback && !l.Run.Completed {
				l.Touched[cluster] = w.had(cluster)
			}
		}
		if len(l.Unproven[cluster]) == 0 {
			delete(l.Unproven, cluster)
		}
	}
}

// had names the components that are on a cluster, by its child's hand or the parent's own.
func (w world) had(cluster string) []string {
	names := carried(w.children[cluster])
	for _, object := range w.latest.inherited[cluster] {
		if object.Component != "" && !slices.Contains(names, object.Component) {
			names = append(names, object.Component)
		}
	}
	return names
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

// completeIfDue keeps the latest revision once every step is complete, or was skipped for good.
func (w world) completeIfDue() {
	l, succeeded := w.ledger, workflow.Succeeded(w.parent)
	unfinished := func(s *step) bool {
		skipped := succeeded && !w.hasRun(s) && !w.hasStarted(s)
		return !skipped && !l.Run.Steps[s.name].Completed()
	}
	if !l.Run.Completed && l.Run.Rollback == nil && (succeeded || len(w.latest.steps) > 0) && !slices.ContainsFunc(w.latest.steps, unfinished) {
		l.Complete(ledger.Snapshot{ID: w.latest.id, Steps: slices.Sorted(maps.Keys(l.Run.Steps)), Packed: w.latest.packed})
	}
	if kept := l.Completed(); kept != nil && !w.editUnseen() {
		// An annotation can change with no new revision.
		kept.ServiceAccount = w.parent.Annotations[oam.AnnotationApplicationServiceAccountName]
	}
}

// outcome says what has become of the latest revision, and why.
func (w world) outcome() (v1alpha1.Outcome, string) {
	switch run := w.ledger.Run; {
	case run.Completed:
		return v1alpha1.OutcomeCompleted, ""
	case run.Rollback != nil && w.rollbackProgress().done():
		return v1alpha1.OutcomeRolledBack, run.Rollback.Why
	case run.Rollback != nil:
		return v1alpha1.OutcomeFailed, run.Rollback.Why
	}
	if t := find(w.tracks, func(t *track) bool { return t.Halt != "" }); t != nil {
		return v1alpha1.OutcomeFailed, w.failureOf(t).Why
	}
	for _, s := range w.latest.steps {
		if len(s.problems) > 0 && w.rolloutOf(s) != nil && !w.hasStarted(s) {
			return v1alpha1.OutcomeFailed, s.problems.Error()
		}
	}
	if workflow.IsCurrent(w.parent) && w.parent.Status.Workflow.Finished && !workflow.Succeeded(w.parent) && !w.mustRevive() {
		return v1alpha1.OutcomeFailed, "the workflow has stopped"
	}
	return v1alpha1.OutcomeInProgress, ""
}

// needsLedger reports whether there is anything left to remember.
func (w world) needsLedger() bool {
	if w.latest == nil {
		return w.parent != nil && w.parent.DeletionTimestamp == nil
	}
	return len(w.latest.steps) > 0 || !workflow.Succeeded(w.parent)
}
