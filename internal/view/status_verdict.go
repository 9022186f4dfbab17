package view

import (
	"fmt"
	"slices"
	"strings"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// verdict decides whether the latest revision is in progress, has succeeded or has failed. It checks for failures
// first, so that a pipeline never continues after the workflow has failed at another step.
func verdict(app *v1beta1.Application, rollouts []Rollout) (State, string) {
	if app.DeletionTimestamp != nil {
		return Failed, "the Application is being deleted"
	}
	if message := waitingForKubeVela(app); message != "" {
		return InProgress, message
	}
	for _, r := range rollouts {
		if r.is(v1alpha1.ConditionStalled) || r.is(v1alpha1.ConditionRolledBack) {
			reason, message := r.ReasonAndMessage()
			return Failed, joined(fmt.Sprintf("step %q", r.Step), reason, message)
		}
	}
	// After a rollback the workflow has failed, but a restart that follows must still count as in progress.
	if restart := anyCurrent(rollouts).Restart; restart != nil && restart.Outcome == v1alpha1.OutcomeInProgress {
		return InProgress, restarting
	}
	if why := workflowFailure(app); why != "" {
		return Failed, why
	}

	steps, skipped := deploySteps(app), 0
	for _, step := range steps {
		switch r := rolloutOf(step, rollouts); {
		case r != nil && r.is(v1alpha1.ConditionReady):
			if reason, _ := r.ReasonAndMessage(); reason == v1alpha1.ReasonSkipped {
				skipped++
			}
		case !kubevela.WorkflowSucceeded(app) && (r == nil || r.isPending()):
			return InProgress, waitingForWorkflow(app)
		case r != nil && r.isOutsideWindow():
			return InProgress, fmt.Sprintf("step %q is waiting for a deployment window", step)
		default:
			return InProgress, fmt.Sprintf("waiting for step %q", step)
		}
	}
	switch {
	case skipped < len(steps):
		return Succeeded, "every rollout is ready"
	case !kubevela.WorkflowSucceeded(app):
		return InProgress, waitingForWorkflow(app)
	}
	return Succeeded, "the workflow has succeeded, with no rollout"
}

// isPending reports whether a rollout has not started. The workflow's status then explains the wait best.
func (r Rollout) isPending() bool {
	reason, _ := r.ReasonAndMessage()
	return reason == v1alpha1.ReasonPending
}

func (r Rollout) isOutsideWindow() bool {
	reason, _ := r.ReasonAndMessage()
	return reason == v1alpha1.ReasonOutsideWindow
}

// waitingForKubeVela returns a message while the Application's status does not describe its current spec yet.
// Otherwise it returns an empty string.
func waitingForKubeVela(app *v1beta1.Application) string {
	const waiting = "waiting for KubeVela to take up the latest change"
	if app.Status.ObservedGeneration != app.Generation {
		return waiting
	}
	// KubeVela marks an edit as observed even if it cannot parse it, and the revision is then still the old one.
	unparsed := app.Status.Phase == common.ApplicationStarting || app.Status.Phase == common.ApplicationRendering
	if unparsed || !kubevela.WorkflowIsCurrent(app) {
		return joined(waiting, kubeVelaError(app))
	}
	return ""
}

func kubeVelaError(app *v1beta1.Application) string {
	for _, c := range app.Status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Message != "" {
			return c.Message
		}
	}
	return ""
}

func workflowFailure(app *v1beta1.Application) string {
	switch run := app.Status.Workflow; {
	case kubevela.WorkflowSucceeded(app):
		return ""
	case run.Phase == workflowv1alpha1.WorkflowStateFailed:
		step, found := firstStep(app, workflowv1alpha1.WorkflowStepPhaseFailed)
		if found {
			return joined(fmt.Sprintf("the workflow failed at step %q", step.Name), step.Message)
		}
		return joined("the workflow failed", run.Message)
	case run.Terminated, run.Phase == workflowv1alpha1.WorkflowStateTerminated:
		return joined("the workflow was terminated", run.Message)
	case app.Status.Phase == common.ApplicationWorkflowFailed && len(run.Steps) == 0:
		return joined("the workflow could not start", kubeVelaError(app))
	}
	return ""
}

// waitingForWorkflow returns a message that says what the workflow is waiting for.
func waitingForWorkflow(app *v1beta1.Application) string {
	if app.Status.Workflow.Suspend {
		return "the workflow is suspended"
	}
	// KubeVela retries a failed step until the workflow fails.
	if step, found := firstStep(app, workflowv1alpha1.WorkflowStepPhaseRunning, workflowv1alpha1.WorkflowStepPhaseFailed); found {
		return joined(fmt.Sprintf("waiting for step %q", step.Name), step.Message)
	}
	return "waiting for the workflow"
}

// firstStep returns the first step in one of the phases. It prefers a sub-step to its group, which has no message.
func firstStep(app *v1beta1.Application, phases ...workflowv1alpha1.WorkflowStepPhase) (workflowv1alpha1.StepStatus, bool) {
	for _, group := range app.Status.Workflow.Steps {
		for _, step := range append(slices.Clone(group.SubStepsStatus), group.StepStatus) {
			if slices.Contains(phases, step.Phase) {
				return step, true
			}
		}
	}
	return workflowv1alpha1.StepStatus{}, false
}

// joined joins the parts that are not empty with colons.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
