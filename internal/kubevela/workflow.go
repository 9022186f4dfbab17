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

// A Step is a step or sub-step, with its path in the Application.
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

// LatestRevision returns the name of the Application's latest revision, or an empty string if it has none yet.
func LatestRevision(app *v1beta1.Application) string {
	if app.Status.LatestRevision == nil {
		return ""
	}
	return app.Status.LatestRevision.Name
}

// ParseFailure returns why KubeVela cannot create a revision from an Application, or an empty string.
// After such a failure the generation counts as observed, although the latest revision is still the old
// one.
func ParseFailure(app *v1beta1.Application) string {
	for _, c := range app.Status.Conditions {
		if c.Status == corev1.ConditionFalse && (c.Type == "Parsed" || c.Type == "Revision" || app.Status.Phase == common.ApplicationStarting) {
			return c.Message
		}
	}
	return ""
}

// WorkflowIsCurrent reports whether the workflow's status describes the latest revision. For a moment
// after an edit, it still describes the previous one.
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

// ValuesFingerprint returns KubeVela's digest of the valuesFrom data of the latest revision's charts, or
// an empty string if there is none yet. KubeVela runs the workflow again when the digest changes.
func ValuesFingerprint(app *v1beta1.Application) string {
	if _, pinned := app.Annotations[oam.AnnotationPublishVersion]; pinned || !WorkflowIsCurrent(app) {
		return ""
	}
	_, fingerprint, _ := strings.Cut(app.Status.Workflow.AppRevision, LatestRevision(app)+"-vf-")
	return fingerprint
}

// WorkflowSucceeded reports whether the workflow of the latest revision has finished successfully.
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
