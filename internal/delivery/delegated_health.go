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

// delegatedHealth returns how KubeVela says a component stands at its Application's
// present spec. A failure from before the turn began is about to be tried again.
func delegatedHealth(app *v1beta1.Application, d Delegation, hasTurn bool, turnBegan time.Time) rollout.ComponentHealth {
	say := func(state rollout.HealthState, message string) rollout.ComponentHealth {
		return rollout.ComponentHealth{State: state, Message: d.Component.Name + ": " + cmp.Or(message, "waiting for KubeVela")}
	}
	if app == nil || app.DeletionTimestamp != nil {
		return say(rollout.Progressing, "its Application was deleted, and is being created again")
	}
	// A change to another component runs all of the workflow again, which says nothing against this one.
	starting := rollout.Unknown
	if hasTurn {
		starting = rollout.Progressing
	}
	if !atPresentSpec(app) {
		if failure := reconcileError(app); failure != "" {
			return say(rollout.Progressing, failure)
		}
		return say(starting, "")
	}
	var step workflowv1alpha1.StepStatus
	for name, has := range delegationsOf(app) {
		if has.Component.Name == d.Component.Name && has.Namespace == d.Namespace {
			step = kubevela.CurrentStepStatuses(app)[name]
		}
	}
	if step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed {
		if app.Status.Workflow.Finished && !failedBefore(app, turnBegan) {
			return say(rollout.Refused, gist(step.Message))
		}
		return say(rollout.Progressing, gist(step.Message))
	}
	i := slices.IndexFunc(app.Status.Services, func(s common.ApplicationComponentStatus) bool {
		return s.Name == d.Component.Name && (d.Namespace == "" || s.Namespace == d.Namespace)
	})
	if i < 0 {
		return say(starting, step.Message)
	}
	service := app.Status.Services[i]
	health := rollout.ComponentHealth{}
	switch j := slices.IndexFunc(service.Traits, func(t common.ApplicationTraitStatus) bool { return !t.Healthy }); {
	case j >= 0 && service.WorkloadHealthy:
		health = say(rollout.Progressing, "trait "+service.Traits[j].Type+": "+cmp.Or(service.Traits[j].Message, "not healthy"))
	case !service.Healthy:
		health = say(rollout.Progressing, cmp.Or(service.Message, "not healthy"))
	case step.Phase != workflowv1alpha1.WorkflowStepPhaseSucceeded:
		health = say(starting, step.Message)
	}
	health.URL = service.Details["url"]
	return health
}

// atPresentSpec reports whether an Application's status is about its present components. Its generation
// does not tell, for that also moves when only the garbage collection changes.
func atPresentSpec(app *v1beta1.Application) bool {
	return app != nil && kubevela.WorkflowIsCurrent(app)
}

// failedBefore reports whether the workflow of an Application's present spec ended before some time.
func failedBefore(app *v1beta1.Application, t time.Time) bool {
	return kubevela.WorkflowIsCurrent(app) && app.Status.Workflow.Finished && app.Status.Workflow.EndTime.Time.Before(t)
}

// gist takes from a failed step's message what KubeVela's CUE wraps it in, which may end with all of the component.
func gist(message string) string {
	inner, wrapped := strings.CutPrefix(message, "function call error for : ")
	if wrapped {
		inner, _, _ = strings.Cut(inner, " (value: ")
	}
	return inner
}

// reconcileError is why KubeVela cannot get as far as the workflow, if it says.
func reconcileError(app *v1beta1.Application) string {
	for _, c := range app.Status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Reason == condition.ReasonReconcileError {
			return c.Message
		}
	}
	return ""
}
