package kubevela

import (
	"slices"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ResumeFailedSteps changes the status of a failed workflow so that it continues from the failed steps. A
// restart would repeat the steps that succeeded, and ask for every approval again.
func ResumeFailedSteps(app *v1beta1.Application) {
	status := app.Status.Workflow
	status.Finished, status.Terminated, status.EndTime, status.Message = false, false, metav1.Time{}, ""
	status.Phase, app.Status.Phase = workflowv1alpha1.WorkflowStateExecuting, common.ApplicationRunningWorkflow
	for i := range status.Steps {
		if group := &status.Steps[i]; slices.ContainsFunc(group.SubStepsStatus, mustRunAgain) && mustRunAgain(group.StepStatus) {
			group.SubStepsStatus = slices.DeleteFunc(group.SubStepsStatus, mustRunAgain)
			group.Phase, group.Reason, group.Message = workflowv1alpha1.WorkflowStepPhaseRunning, "", ""
		}
	}
	status.Steps = slices.DeleteFunc(status.Steps, func(s workflowv1alpha1.WorkflowStepStatus) bool { return mustRunAgain(s.StepStatus) })
}

func mustRunAgain(step workflowv1alpha1.StepStatus) bool {
	return step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed || step.Phase == workflowv1alpha1.WorkflowStepPhaseSkipped
}
