package kubevela

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
)

func TestResumeFailedSteps(t *testing.T) {
	type steps = []workflowv1alpha1.StepStatus
	approved := workflowv1alpha1.StepStatus{Name: "approve", Phase: "succeeded"}
	staged := workflowv1alpha1.StepStatus{Name: "staging", Phase: "succeeded"}
	app := application("shop-v1", "", &common.WorkflowStatus{
		AppRevision: "shop-v1", Phase: "failed", Finished: true, Terminated: true, Message: "it failed",
		Steps: []workflowv1alpha1.WorkflowStepStatus{
			{StepStatus: approved},
			{StepStatus: workflowv1alpha1.StepStatus{Name: "group", Phase: "failed", Reason: "Action"}, SubStepsStatus: steps{staged, {Name: "prod", Phase: "failed"}}},
			{StepStatus: workflowv1alpha1.StepStatus{Name: "notify", Phase: "skipped"}},
		},
	})
	ResumeFailedSteps(app)
	want := &common.WorkflowStatus{AppRevision: "shop-v1", Phase: "executing", Steps: []workflowv1alpha1.WorkflowStepStatus{
		{StepStatus: approved},
		{StepStatus: workflowv1alpha1.StepStatus{Name: "group", Phase: "running"}, SubStepsStatus: steps{staged}},
	}}
	if diff := cmp.Diff(want, app.Status.Workflow); diff != "" {
		t.Errorf("Only what failed or was skipped runs again.\n-want, +got:\n%s", diff)
	}
}
