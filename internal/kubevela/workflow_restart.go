package kubevela

import "github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

// WorkflowRunID tells one run of the latest revision's workflow from another. It is empty until a run has reached its first step.
func WorkflowRunID(app *v1beta1.Application) string {
	if !WorkflowIsCurrent(app) || len(app.Status.Workflow.Steps) == 0 {
		return ""
	}
	// A step gets another ID when it is retried, so the time that the run began must do.
	return app.Status.Workflow.StartTime.String()
}

// RestartWorkflow changes an Application's status so that KubeVela starts its workflow afresh, as it does for a
// run that is of no revision. Its annotation for that would wait for the end of the present run.
func RestartWorkflow(app *v1beta1.Application) { app.Status.Workflow.AppRevision = "" }
