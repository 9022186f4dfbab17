package rollout

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// An answer is the response to a request. It is empty if the request cannot be answered yet.
type answer = v1alpha1.RolloutRequestStatus

func accept(format string, args ...any) answer {
	return answer{Answer: v1alpha1.AnswerAccepted, Message: fmt.Sprintf(format, args...)}
}

func refuse(format string, args ...any) answer {
	return answer{Answer: v1alpha1.AnswerRefused, Message: fmt.Sprintf(format, args...)}
}

// answerRequests applies each new request to the record, and stores its answer there.
func (d *decision) answerRequests() {
	record, requests := &d.Record, d.Application.Requests
	maps.DeleteFunc(record.Answers, func(uid types.UID, _ answer) bool {
		return !slices.ContainsFunc(requests, func(r Request) bool { return r.UID == uid })
	})
	for _, r := range requests {
		if _, answered := record.Answers[r.UID]; answered || r.DryRun {
			continue
		}
		a := d.answer(r)
		if a.Answer == v1alpha1.AnswerAccepted {
			record.recordAction(r.RolloutRequestSpec, d.Now)
		}
		if a.Answer != "" {
			record.Answers[r.UID] = a
		}
	}
}

// readyAnswers returns the answers that may be written. The answer to a cluster's pause waits until writes to
// the cluster have really stopped.
func (d *decision) readyAnswers() map[types.UID]answer {
	due := maps.Clone(d.Record.Answers)
	for _, r := range d.Application.Requests {
		if d.pauseIsPending(r) {
			delete(due, r.UID)
		}
	}
	return due
}

func (d *decision) answer(r Request) answer {
	switch {
	case d.Latest == nil:
		return refuse("Application %q does not exist, is being deleted or has no revision yet", r.Application)
	case r.Action == v1alpha1.ActionPause && r.Cluster != "":
		return d.pauseCluster(r.Cluster, r.User)
	case r.Action == v1alpha1.ActionResume && r.Cluster != "":
		return d.resumeCluster(r.Cluster)
	case r.Action == v1alpha1.ActionResume:
		return d.resume()
	case len(d.steps) == 0 && r.Action != v1alpha1.ActionPrune:
		return refuse("Application %q has no clusterset-deploy step", r.Application)
	case r.Action == v1alpha1.ActionPause:
		d.Record.PausedBy = r.User
		return accept("paused; no further cluster starts until flotilla resume %s", r.Application)
	case r.Revision != d.Latest.Name:
		return refuse("it is meant for revision %s, but the latest is %s; look at that, and ask again", r.Revision, d.Latest.Name)
	case r.Action == v1alpha1.ActionApprove:
		return d.approve(r.Set)
	case r.Action == v1alpha1.ActionRetry && d.Record.Run.Restart != nil && d.Record.Run.Restart.Outcome == v1alpha1.OutcomeFailed:
		return d.retryRestart(r.Cluster)
	case r.Action == v1alpha1.ActionRetry:
		return d.retry(r.Cluster)
	case r.Action == v1alpha1.ActionPrune:
		return d.requestPrune(r.Cluster)
	case r.Action == v1alpha1.ActionRestart:
		return d.requestRestart(r)
	case r.To != "":
		return d.rollBackTo(r.To, r.User)
	}
	return d.rollBackToLastGood(r.User)
}

// approve approves a set for the unfinished restart if there is one, and otherwise for the latest revision.
func (d *decision) approve(set string) answer {
	revision, approved, subject := d.Latest, &d.Record.Run.Approved, "revision"
	if restart := d.Record.Run.Restart; restart.unfinished() {
		revision, approved, subject = d.desiredRevision(), &restart.Approved, "the restart of revision"
	}
	var gates []string
	for _, s := range revision.Steps {
		gates = append(gates, s.ApproveBefore...)
	}
	if !slices.Contains(gates, set) {
		return refuse("set %q is in no approveBefore of revision %s%s", set, revision.Name, input.Suggest(set, gates))
	}
	if !slices.Contains(*approved, set) {
		*approved = append(*approved, set)
	}
	return accept("approved set %s for %s %s", set, subject, revision.Name)
}

func (d *decision) requestPrune(cluster string) answer {
	run := &d.Record.Run
	var departed []string
	for _, name := range slices.Sorted(maps.Keys(d.Clusters)) {
		if gone, _ := d.departureOf(name); gone.removable() {
			departed = append(departed, name)
		}
	}
	switch {
	case !run.Completed:
		return refuse("revision %s has not completed, and a rollback may need the departed clusters; prune once a revision has", d.Latest.Name)
	case cluster != "" && !slices.Contains(departed, cluster):
		return refuse("cluster %q has not departed, or has nothing left to prune%s", cluster, input.Suggest(cluster, departed))
	case len(departed) == 0:
		return refuse("no cluster has departed, or has anything left to prune")
	case cluster != "":
		departed = []string{cluster}
	}
	run.Prune = append(without(run.Prune, departed), departed...)
	return accept("pruning %s; see flotilla status %s", input.SomeNames(departed), d.Application.Name)
}

// retry retries the failed turns of one cluster or of all. After a rollback, it starts the whole revision again.
func (d *decision) retry(cluster string) answer {
	record := &d.Record
	for _, s := range d.steps {
		stalled := record.Run.Steps[s.Name].Halt != "" || len(record.Run.Refused[s.Name]) > 0 || record.Run.Rollback != nil && !d.rollbackInProgress()
		if stalled && s.workflowStep().Phase == StepRunning {
			return answer{} // KubeVela is about to fail the step. After an earlier retry, nothing would resume it.
		}
		if s.workflowStep().Phase == StepFailed && !s.started() && s.invalidReason() != "" && record.Run.Rollback == nil {
			return refuse("step %q would fail again: %s", s.Name, Truncate(s.invalidReason(), maxConditionMessage))
		}
	}
	var a answer
	switch {
	case record.Run.Rollback == nil:
		a = d.retryTurns(cluster)
	case d.rollbackInProgress():
		a = refuse("the rollback is still under way; retry when it has ended")
	case cluster != "":
		a = refuse("revision %s was rolled back on every cluster; retry it without naming one", d.Latest.Name)
	default:
		touched := slices.Collect(maps.Keys(record.Touched))
		record.resetRun()
		record.Run.retryJobs(touched)
		a = accept("trying revision %s again", d.Latest.Name)
	}
	if a.Answer == v1alpha1.AnswerAccepted {
		record.Run.StepsToResume, record.Run.Refused = d.failedStepIDs(), map[string]map[string]string{}
		record.Run.Retries++
	}
	return a
}

func (d *decision) retryTurns(cluster string) answer {
	run := &d.Record.Run
	retried := map[string]StepProgress{}
	var again []string
	halted := false
	for _, s := range d.steps {
		again = append(again, slices.Sorted(maps.Keys(run.Refused[s.Name]))...)
		if !s.started() {
			continue
		}
		before := run.Steps[s.Name]
		after := before.Retry(cluster)
		if left := after.Failed(); cluster != "" && !after.Completed() && len(left) > s.Schedule.MaxFailures {
			return refuse("step %q would halt again, for %s failed too; retry without naming a cluster", s.Name, input.SomeNames(left))
		}
		retried[s.Name], halted = after, halted || before.Halt != ""
		again = append(again, without(before.Failed(), after.Failed())...)
	}
	// A step stays halted even if its failed clusters have recovered by themselves.
	stopped := halted || len(d.failedStepIDs()) > 0
	switch {
	case cluster != "" && !slices.Contains(again, cluster) && (!stopped || len(again) > 0 || !d.Latest.selects(cluster)):
		return refuse("cluster %q has failed no turn of revision %s; see flotilla status %s", cluster, d.Latest.Name, d.Application.Name)
	case len(again) == 0 && !stopped:
		return refuse("no step of revision %s has failed, and no cluster has failed its turn", d.Latest.Name)
	}
	maps.Copy(run.Steps, retried)
	run.retryJobs(again)
	if len(again) == 0 {
		return accept("going on with revision %s", d.Latest.Name)
	}
	return accept("trying revision %s again on %s", d.Latest.Name, input.SomeNames(again))
}

// failedStepIDs returns the IDs of the clusterset-deploy steps that have failed in the workflow.
func (d *decision) failedStepIDs() []string {
	var ids []string
	for _, s := range d.steps {
		if s.workflowStep().Phase == StepFailed {
			ids = append(ids, s.workflowStep().ID)
		}
	}
	return ids
}

// mustResumeWorkflow reports whether the workflow has ended at a step that was retried. It is true only once
// per retry, because a step gets a new ID when it runs again.
func (d *decision) mustResumeWorkflow() bool {
	return d.Application.Workflow.Finished && slices.ContainsFunc(d.failedStepIDs(), func(id string) bool { return slices.Contains(d.Record.Run.StepsToResume, id) })
}
