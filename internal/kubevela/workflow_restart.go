package kubevela

import "github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

// WorkflowRunID identifies the current run of the latest revision's workflow. It is empty until the run
// has reached its first step.
func WorkflowRunID(app *v1beta1.Application) string {
	if !WorkflowIsCurrent(app) || len(app.Status.Workflow.Steps) == 0 {
		return ""
	}
	// A step's ID changes when it is retried, so the start time of the run is used instead.
	return app.Status.Workflow.StartTime.String()
}

// RestartWorkflow clears the revision in the workflow's status, which makes KubeVela start the workflow
// again. KubeVela's restart annotation would wait until the current run has ended.
func RestartWorkflow(app *v1beta1.Application) { app.Status.Workflow.AppRevision = "" }
