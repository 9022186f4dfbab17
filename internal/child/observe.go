package child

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

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// Health is how one component stands in a child.
type Health struct {
	State   v1alpha1.ComponentState
	Message string
}

func isCurrent(child *v1beta1.Application) bool {
	return child.Status.ObservedGeneration == child.Generation && workflow.IsCurrent(child)
}

// Finished reports whether a child has once had all of its present spec healthy.
func Finished(child *v1beta1.Application) bool {
	return isCurrent(child) && workflow.Succeeded(child)
}

// Observe returns the health of a component at the child's present spec.
func Observe(child *v1beta1.Application, component string) Health {
	if !isCurrent(child) {
		return Health{v1alpha1.ComponentNotApplied, cmp.Or(Conceal(child, reconcileError(child)), "waiting for KubeVela")}
	}
	step := workflow.Statuses(child)[component]
	if step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed {
		return Health{v1alpha1.ComponentNotApplied, Conceal(child, gist(step.Message))}
	}
	i := slices.IndexFunc(child.Status.Services, func(s common.ApplicationComponentStatus) bool { return s.Name == component })
	if i < 0 {
		return Health{v1alpha1.ComponentNotApplied, cmp.Or(Conceal(child, step.Message), "waiting for KubeVela")}
	}
	service := child.Status.Services[i]
	for _, trait := range service.Traits {
		if !trait.Healthy && service.Healthy {
			return Health{v1alpha1.ComponentNonCompliant, "trait " + trait.Type + ": " + cmp.Or(trait.Message, "not healthy")}
		}
	}
	if !service.Healthy || step.Phase != workflowv1alpha1.WorkflowStepPhaseSucceeded {
		return Health{v1alpha1.ComponentNonCompliant, cmp.Or(service.Message, "not healthy")}
	}
	return Health{State: v1alpha1.ComponentCompliant}
}

// gist takes from a failed step's message what KubeVela's CUE wraps it in, which
// may end with all of the component.
func gist(message string) string {
	inner, wrapped := strings.CutPrefix(message, "function call error for : ")
	if wrapped {
		inner, _, _ = strings.Cut(inner, " (value: ")
	}
	return inner
}

// URLs returns the address of each of some components whose definition reports
// one, as the detail url. It returns nil if there is none.
func URLs(child *v1beta1.Application, components []string) map[string]string {
	var urls map[string]string
	for _, service := range child.Status.Services {
		if url := service.Details["url"]; url != "" && slices.Contains(components, service.Name) {
			if urls == nil {
				urls = map[string]string{}
			}
			urls[service.Name] = url
		}
	}
	return urls
}

// reconcileError is why KubeVela cannot get as far as the workflow, if it says.
func reconcileError(child *v1beta1.Application) string {
	for _, c := range child.Status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Reason == condition.ReasonReconcileError {
			return c.Message
		}
	}
	return ""
}

const (
	retryDelay = 10 * time.Second
	// KubeVela itself polls a waiting step every second at first.
	eagerPolling = 5 * time.Second
	minNudgeGap  = 2 * time.Second
	// maxBackoff is the longest that KubeVela leaves a waiting step alone.
	maxBackoff = time.Minute
)

// NeedsRetry reports whether a child's workflow should be started again.
// KubeVela gives up for good after some fifty seconds of errors.
func NeedsRetry(child *v1beta1.Application, now time.Time) bool {
	status := child.Status
	return isCurrent(child) && status.Phase == common.ApplicationWorkflowFailed && status.Workflow.Finished &&
		status.WorkflowRestartScheduledAt == nil && now.Sub(status.Workflow.EndTime.Time) >= retryDelay
}

// NeedsNudge reports whether a child that waits for its workloads should look
// at them again. KubeVela's own backoff can double the wait; this adds a tenth.
// A child with errors is left alone, since each look would spend one of its retries.
func NeedsNudge(child *v1beta1.Application, now time.Time) bool {
	if !isCurrent(child) || child.Status.Phase != common.ApplicationRunningWorkflow {
		return false
	}
	for _, step := range workflow.Statuses(child) {
		if step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed {
			return false
		}
	}
	waited := now.Sub(child.Status.Workflow.StartTime.Time)
	gap := max(minNudgeGap, waited/10)
	return waited >= eagerPolling && gap < maxBackoff && now.Sub(workflow.LastWake(child).LastTransitionTime.Time) >= gap
}

// lookCondition is one that KubeVela puts back, with the time, whenever it finds it gone.
var lookCondition = condition.ConditionType(common.RenderCondition.String())

// LookedAt returns a time that a child's health is no older than. It is zero
// from AskForLook until KubeVela has looked.
func LookedAt(child *v1beta1.Application) time.Time {
	return child.Status.GetCondition(lookCondition).LastTransitionTime.Time
}

// AskForLook makes a change of status that has KubeVela look at a child's health now.
func AskForLook(child *v1beta1.Application) {
	child.Status.Conditions = slices.DeleteFunc(child.Status.Conditions, func(c condition.Condition) bool { return c.Type == lookCondition })
}
