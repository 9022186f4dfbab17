package rollout

import (
	"fmt"
	"maps"
	"slices"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/progress"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

type answer = v1alpha1.RolloutRequestStatus

func accept(format string, args ...any) answer {
	return answer{Answer: v1alpha1.AnswerAccepted, Message: fmt.Sprintf(format, args...)}
}

func refuse(format string, args ...any) answer {
	return answer{Answer: v1alpha1.AnswerRefused, Message: fmt.Sprintf(format, args...)}
}

func isUnanswered(r *v1alpha1.RolloutRequest) bool { return r.Status.Answer == "" }

// answerRequests has the new requests take effect in the ledger.
func (w world) answerRequests() {
	l := w.ledger
	maps.DeleteFunc(l.Answers, func(uid types.UID, _ answer) bool {
		return !slices.ContainsFunc(w.requests, func(r *v1alpha1.RolloutRequest) bool { return r.UID == uid && isUnanswered(r) })
	})
	for _, r := range w.requests {
		if _, answered := l.Answers[r.UID]; answered || !isUnanswered(r) {
			continue
		}
		a := w.answer(r.Spec)
		if a.Answer == v1alpha1.AnswerAccepted {
			l.Record(r.Spec, w.now)
		}
		if a.Answer != "" {
			l.Answers[r.UID] = a
		}
	}
}

// answer is empty if it is too early to give one.
func (w world) answer(r v1alpha1.RolloutRequestSpec) answer {
	switch {
	case w.latest == nil:
		return refuse("Application %q does not exist, is being deleted or has no revision yet", r.Application)
	case len(w.latest.steps) == 0:
		return refuse("Application %q has no clusterset-deploy step", r.Application)
	case r.Action == v1alpha1.ActionPause:
		w.ledger.PausedBy = r.User
		return accept("paused; no further cluster starts until flotilla resume %s", r.Application)
	case r.Action == v1alpha1.ActionResume:
		w.ledger.PausedBy = ""
		return accept("resumed")
	case r.Revision != w.latest.name:
		return refuse("it is meant for revision %s, but the latest is %s; look at that, and ask again", r.Revision, w.latest.name)
	case r.Action == v1alpha1.ActionApprove:
		return w.approve(r.Set)
	case r.Action == v1alpha1.ActionRetry:
		return w.retry(r.Cluster)
	}
	return w.rollBackFor(r.User)
}

func (w world) approve(set string) answer {
	var gates []string
	for _, s := range w.latest.steps {
		gates = append(gates, s.gates...)
	}
	if !slices.Contains(gates, set) {
		return refuse("set %q is in no approveBefore of revision %s%s", set, w.latest.name, problem.Suggest(set, gates))
	}
	if run := &w.ledger.Run; !slices.Contains(run.Approved, set) {
		run.Approved = append(run.Approved, set)
	}
	return accept("approved set %s for revision %s", set, w.latest.name)
}

func (w world) rollBackFor(user string) answer {
	l := w.ledger
	switch {
	case l.Run.Rollback != nil:
		return refuse("revision %s has been given up already; to go further back, apply the Application as it was", w.latest.name)
	case len(l.Run.Steps) == 0 && len(l.Touched) == 0:
		return refuse("revision %s has changed no cluster", w.latest.name)
	case w.rollbackObstacle() != "":
		return refuse("%s", w.rollbackObstacle())
	}
	if l.Run.Completed {
		l.Reopen()
		w.touchAll()
	}
	l.Run.Rollback = &ledger.Rollback{Why: user + " asked for it"}
	return accept("rolling back from %s to %s", w.latest.name, w.baseline.name)
}

// touchAll counts every cluster of a completed revision as changed by it. One that
// its rollout did not change may have had all that it has.
func (w world) touchAll() {
	for _, s := range w.latest.steps {
		for cluster := range s.placements {
			if _, touched := w.ledger.Touched[cluster]; !touched && w.hasStarted(s) {
				w.ledger.Touched[cluster] = carried(w.children[cluster])
			}
		}
	}
	for _, s := range w.baseline.steps {
		for cluster := range s.placements {
			if w.children[cluster] == nil {
				w.ledger.Touched[cluster] = nil // The revision removed its workloads.
			}
		}
	}
}

func (w world) retry(cluster string) answer {
	l, stalled := w.ledger, false
	for _, s := range w.latest.steps {
		r := w.rolloutOf(s)
		if r == nil || r.Status.ObservedGeneration != r.Generation || !meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionStalled) {
			continue
		}
		if stalled = true; w.isRunning(s) {
			return answer{} // KubeVela is about to fail the step, and there would be nobody to revive it.
		}
		if len(s.problems) > 0 && !w.hasStarted(s) && l.Run.Rollback == nil {
			return refuse("step %q would fail again: %s", s.name, clip(s.problems.Error(), maxConditionMessage))
		}
	}
	var a answer
	switch {
	case l.Run.Rollback == nil:
		a = w.retryTurns(cluster)
	case !stalled:
		a = refuse("the rollback is still under way; retry when it has ended")
	case cluster != "":
		a = refuse("revision %s was rolled back on every cluster; retry it without naming one", w.latest.name)
	default:
		l.Restart()
		a = accept("trying revision %s again", w.latest.name)
	}
	if a.Answer == v1alpha1.AnswerAccepted {
		l.Run.Revive = w.failedSteps()
	}
	return a
}

func (w world) retryTurns(cluster string) answer {
	retried := map[string]progress.State{}
	var again []string
	halted := false
	for _, s := range w.latest.steps {
		if !w.hasStarted(s) {
			continue
		}
		before := w.ledger.Run.Steps[s.name]
		after := before.Retry(cluster)
		if left := after.Failed(); cluster != "" && !after.Completed() && len(left) > s.schedule.MaxFailures {
			return refuse("step %q would halt again, for %s failed too; retry without naming a cluster", s.name, problem.Some(left))
		}
		retried[s.name], halted = after, halted || before.Halt != ""
		again = append(again, without(before.Failed(), after.Failed())...)
	}
	switch {
	case cluster != "" && len(again) == 0:
		return refuse("cluster %q has failed no turn of revision %s", cluster, w.latest.name)
	case len(again) == 0 && !halted && len(w.failedSteps()) == 0:
		return refuse("no step of revision %s has failed, and no cluster has failed its turn", w.latest.name)
	}
	maps.Copy(w.ledger.Run.Steps, retried)
	if len(again) == 0 {
		return accept("going on with revision %s", w.latest.name)
	}
	return accept("trying revision %s again on %s", w.latest.name, problem.Some(again))
}

// failedSteps returns the IDs of the clusterset-deploy steps that have failed in the workflow.
func (w world) failedSteps() []string {
	var ids []string
	for _, s := range w.latest.steps {
		if status := workflow.Statuses(w.parent)[s.name]; status.Phase == workflowv1alpha1.WorkflowStepPhaseFailed {
			ids = append(ids, status.ID)
		}
	}
	return ids
}

// mustRevive reports whether the workflow has ended at a failure that someone has
// retried. A step gets a new ID when it runs again, so each is revived once.
func (w world) mustRevive() bool {
	return w.latest != nil && slices.ContainsFunc(w.failedSteps(), func(id string) bool { return slices.Contains(w.ledger.Run.Revive, id) }) &&
		w.parent.Status.Workflow.Finished
}
