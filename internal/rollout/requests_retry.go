package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// retry retries the failed turns of one cluster or of all. After a rollback, it starts the whole revision again.
func (d *decision) retry(cluster string) answer {
	record := &d.Record
	for _, s := range d.steps {
		stalled := record.Run.Steps[s.Name].Halt != "" || len(record.Run.Refused[s.Name]) > 0 || record.hasRollback() && !d.rollbackInProgress()
		if stalled && s.workflowStep().Phase == StepRunning {
			return answer{} // KubeVela is about to fail the step. After an earlier retry, nothing would resume it.
		}
		if s.workflowStep().Phase == StepFailed && !s.started() && s.invalidReason() != "" && !record.hasRollback() {
			return refuse("step %q would fail again: %s", s.Name, Truncate(s.invalidReason(), maxConditionMessage))
		}
	}
	var a answer
	switch {
	case !record.hasRollback():
		a = d.retryTurns(cluster)
	case d.rollbackInProgress():
		a = refuse("the rollback is still in progress; retry when it has ended")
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
		record.Run.Promoted = false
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
			return refuse("step %q would halt again, because %s failed too; retry without naming a cluster", s.Name, input.AbbreviateList(left))
		}
		if d.isHalted() {
			// Like the failed clusters, those that lost their traffic in mid-step wait for a new turn.
			f := stageFacts{Traffic: s.Traffic}
			maps.DeleteFunc(after.Turns, func(_ string, turn Turn) bool { return inFlight(turn) && f.awaitsFirstStep(turn.Stage) })
			s.dropClosedPassedTurns(after.Turns)
		}
		retried[s.Name], halted = after, halted || before.Halt != ""
		again = append(again, without(before.Failed(), after.Failed())...)
	}
	// A step stays halted even if its failed clusters have recovered by themselves.
	stopped := halted || len(d.failedStepIDs()) > 0
	switch {
	case cluster != "" && !slices.Contains(again, cluster) && (!stopped || len(again) > 0 || !d.Latest.selects(cluster)):
		return refuse("cluster %q has not failed at revision %s; see flotilla status %s", cluster, d.Latest.Name, d.Application.Name)
	case len(again) == 0 && !stopped:
		return refuse("no step of revision %s has failed, and no cluster has failed its turn", d.Latest.Name)
	}
	maps.Copy(run.Steps, retried)
	run.retryJobs(again)
	if len(again) == 0 {
		return accept("continuing with revision %s", d.Latest.Name)
	}
	return accept("trying revision %s again on %s", d.Latest.Name, input.AbbreviateList(again))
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
	return d.Application.Workflow.Finished && slices.ContainsFunc(d.failedStepIDs(), func(id string) bool {
		return slices.Contains(d.Record.Run.StepsToResume, id)
	})
}
