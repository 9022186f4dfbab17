package delivery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// delegatedHealth returns the health that KubeVela reports for a component at the Application's current spec. A
// failure from before the turn began counts as progressing, because it is about to be retried.
func delegatedHealth(app *v1beta1.Application, d Delegation, hasTurn bool, turnBegan time.Time) rollout.ComponentHealth {
	healthOf := func(state rollout.HealthState, message string) rollout.ComponentHealth {
		return rollout.ComponentHealth{State: state, Message: d.Component.Name + ": " + cmp.Or(message, "waiting for KubeVela")}
	}
	if app == nil || app.DeletionTimestamp != nil {
		return healthOf(rollout.Progressing, "its Application was deleted, and is being created again")
	}
	// A change to another component restarts the whole workflow. That does not make this component unhealthy.
	starting := rollout.Unknown
	if hasTurn {
		starting = rollout.Progressing
	}
	if !statusIsCurrent(app) {
		if failure := reconcileError(app); failure != "" {
			return healthOf(rollout.Progressing, failure)
		}
		return healthOf(starting, "")
	}
	var step workflowv1alpha1.StepStatus
	for name, has := range delegationsOf(app) {
		if has.Component.Name == d.Component.Name && has.Namespace == d.Namespace {
			step = kubevela.CurrentStepStatuses(app)[name]
		}
	}
	if step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed {
		if app.Status.Workflow.Finished && !failedBefore(app, turnBegan) {
			return healthOf(rollout.Refused, unwrapStepMessage(step.Message))
		}
		return healthOf(rollout.Progressing, unwrapStepMessage(step.Message))
	}
	i := slices.IndexFunc(app.Status.Services, func(s common.ApplicationComponentStatus) bool {
		return s.Name == d.Component.Name && (d.Namespace == "" || s.Namespace == d.Namespace)
	})
	if i < 0 {
		return healthOf(starting, step.Message)
	}
	service := app.Status.Services[i]
	result := rollout.ComponentHealth{}
	switch j := slices.IndexFunc(service.Traits, func(t common.ApplicationTraitStatus) bool { return !t.Healthy }); {
	case j >= 0 && service.WorkloadHealthy:
		result = healthOf(rollout.Progressing, "trait "+service.Traits[j].Type+": "+cmp.Or(service.Traits[j].Message, "not healthy"))
	case !service.Healthy:
		result = healthOf(rollout.Progressing, cmp.Or(service.Message, "not healthy"))
	case step.Phase != workflowv1alpha1.WorkflowStepPhaseSucceeded:
		result = healthOf(starting, step.Message)
	}
	result.URL = service.Details["url"]
	return result
}

// statusIsCurrent reports whether an Application's status describes its current components. The generation
// cannot show this, because it also changes when only the garbage-collect policy does.
func statusIsCurrent(app *v1beta1.Application) bool {
	return app != nil && kubevela.WorkflowIsCurrent(app)
}

// failedBefore reports whether the workflow for the Application's current spec finished before t.
func failedBefore(app *v1beta1.Application, t time.Time) bool {
	return kubevela.WorkflowIsCurrent(app) && app.Status.Workflow.Finished && app.Status.Workflow.EndTime.Time.Before(t)
}

// unwrapStepMessage removes the text that KubeVela's CUE engine adds around a step's
// error. That text may include the whole component.
func unwrapStepMessage(message string) string {
	inner, wrapped := strings.CutPrefix(message, "function call error for : ")
	if wrapped {
		inner, _, _ = strings.Cut(inner, " (value: ")
	}
	return inner
}

// reconcileError returns the error that stops KubeVela before it runs the workflow, or an empty string.
func reconcileError(app *v1beta1.Application) string {
	for _, c := range app.Status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Reason == condition.ReasonReconcileError {
			return c.Message
		}
	}
	return ""
}
