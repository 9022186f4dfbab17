package providers

import (
	"slices"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// hasEnded reports whether the workflow for an Application's current spec has ended.
func hasEnded(app *v1beta1.Application) bool {
	return app.DeletionTimestamp == nil && app.Status.ObservedGeneration == app.Generation && kubevela.WorkflowIsCurrent(app) && app.Status.Workflow.Finished
}

// endedJoins returns the join-cluster steps of a workflow that has ended.
func endedJoins(app *v1beta1.Application) []kubevela.Step {
	if !hasEnded(app) {
		return nil
	}
	return slices.DeleteFunc(kubevela.Steps(app), func(s kubevela.Step) bool { return s.Type != kubevela.StepJoinCluster })
}

// updateAfterJoins returns the status change that the join-cluster steps of an ended workflow need, or
// nil. It resumes the workflow after a successful retry, and updates expiry warnings. KubeVela never runs
// an ended step again by itself.
func updateAfterJoins(app *v1beta1.Application, joins []kubevela.Step, applied []client.Object) func(*v1beta1.Application) {
	statuses, warnings := kubevela.CurrentStepStatuses(app), map[string]string{}
	for _, step := range joins {
		switch status := statuses[step.Name]; {
		case awaitsRetry(status) && stepVerdict(app, step, applied).Done:
			return kubevela.ResumeFailedSteps
		case status.Phase == workflowv1alpha1.WorkflowStepPhaseSucceeded:
			if warning, known := expiryWarning(app, step, applied); known && warning != status.Message {
				warnings[step.Name] = warning
			}
		}
	}
	if len(warnings) == 0 {
		return nil
	}
	return func(app *v1beta1.Application) { setMessages(app, warnings) }
}

// awaitsRetry reports whether a step failed because a join gave up. A step that timed out or was terminated stays failed.
func awaitsRetry(step workflowv1alpha1.StepStatus) bool {
	_, retriable := fleet.CutRetryAdvice(step.Message)
	return retriable && step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed
}

// expiryWarning returns the message for a step that joined an existing cluster. Unlike a vCluster, such a
// cluster has no component that could show the warning.
func expiryWarning(app *v1beta1.Application, step kubevela.Step, applied []client.Object) (warning string, known bool) {
	join, _ := kubevela.ReadJoin(app, step)
	for _, object := range applied {
		if r, ok := object.(*v1alpha1.ClusterRegistration); ok && r.Name == join.Name {
			return r.GetCondition(v1alpha1.ConditionCredentialsExpiring).Message, true
		}
	}
	return "", false
}

func setMessages(app *v1beta1.Application, messages map[string]string) {
	set := func(step *workflowv1alpha1.StepStatus) {
		if message, ok := messages[step.Name]; ok {
			step.Message = message
		}
	}
	for i := range app.Status.Workflow.Steps {
		step := &app.Status.Workflow.Steps[i]
		set(&step.StepStatus)
		for j := range step.SubStepsStatus {
			set(&step.SubStepsStatus[j])
		}
	}
}
