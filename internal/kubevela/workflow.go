// Package workflow reads an Application's workflow, as written and as it runs.
package kubevela

import (
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The types of Flotilla's steps.
const (
	StepJoinCluster      = "join-cluster"
	StepClusterSetDeploy = "clusterset-deploy"
)

// A Step is a step or sub-step, with where it is written.
type Step struct {
	oamv1alpha1.WorkflowStepBase
	Path *field.Path
}

// Steps lists the steps written in an Application, each followed by its sub-steps.
func Steps(app *v1beta1.Application) []Step {
	if app.Spec.Workflow == nil {
		return nil
	}
	var steps []Step
	for i, step := range app.Spec.Workflow.Steps {
		path := field.NewPath("spec", "workflow", "steps").Index(i)
		steps = append(steps, Step{step.WorkflowStepBase, path})
		for j, sub := range step.SubSteps {
			steps = append(steps, Step{sub, path.Child("subSteps").Index(j)})
		}
	}
	return steps
}

// RawProperties returns properties as JSON, which is empty if there are none.
func RawProperties(properties *runtime.RawExtension) []byte {
	if properties == nil {
		return nil
	}
	return properties.Raw
}

// LatestRevision names the Application's latest revision, if it has one yet.
func LatestRevision(app *v1beta1.Application) string {
	if app.Status.LatestRevision == nil {
		return ""
	}
	return app.Status.LatestRevision.Name
}

// ParseFailure says why KubeVela cannot make a revision of an Application, if it cannot.
// The edit then counts as observed, though the latest revision is still the old one.
func ParseFailure(app *v1beta1.Application) string {
	for _, c := range app.Status.Conditions {
		if c.Status == corev1.ConditionFalse && (c.Type == "Parsed" || c.Type == "Revision" || app.Status.Phase == common.ApplicationStarting) {
			return c.Message
		}
	}
	return ""
}

// WorkflowIsCurrent reports whether the workflow's status is about the latest revision.
// For a moment after an edit it is still about the one before.
func WorkflowIsCurrent(app *v1beta1.Application) bool {
	if app.Status.Workflow == nil || LatestRevision(app) == "" {
		return false
	}
	running := app.Status.Workflow.AppRevision
	if version, pinned := app.Annotations[oam.AnnotationPublishVersion]; pinned {
		return running == version
	}
	// KubeVela may append a fingerprint of Helm values.
	return strings.HasPrefix(running+"-", LatestRevision(app)+"-")
}

// ValuesFingerprint returns KubeVela's digest of what the valuesFrom of the latest revision's
// charts hold. It runs the workflow again when that changes. It is empty if there is none, or none yet.
func ValuesFingerprint(app *v1beta1.Application) string {
	if _, pinned := app.Annotations[oam.AnnotationPublishVersion]; pinned || !WorkflowIsCurrent(app) {
		return ""
	}
	_, fingerprint, _ := strings.Cut(app.Status.Workflow.AppRevision, LatestRevision(app)+"-vf-")
	return fingerprint
}

// WorkflowSucceeded reports whether the workflow of the latest revision has ended well.
func WorkflowSucceeded(app *v1beta1.Application) bool {
	return WorkflowIsCurrent(app) && app.Status.Workflow.Finished && app.Status.Workflow.Phase == workflowv1alpha1.WorkflowStateSucceeded
}

// CurrentStepStatuses maps step names to their status in the workflow of the latest revision.
func CurrentStepStatuses(app *v1beta1.Application) map[string]workflowv1alpha1.StepStatus {
	if !WorkflowIsCurrent(app) {
		return nil
	}
	return StepStatuses(app.Status.Workflow)
}

// StepStatuses maps the names of a workflow's steps and sub-steps to their status.
func StepStatuses(run *common.WorkflowStatus) map[string]workflowv1alpha1.StepStatus {
	statuses := map[string]workflowv1alpha1.StepStatus{}
	for _, step := range run.Steps {
		statuses[step.Name] = step.StepStatus
		for _, sub := range step.SubStepsStatus {
			statuses[sub.Name] = sub
		}
	}
	return statuses
}
