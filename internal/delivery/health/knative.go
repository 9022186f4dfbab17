package health

import (
	"context"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// crashLoopTime is about how long the kubelet takes to restart a container crashLoopRestarts times.
const crashLoopTime = 45 * time.Second

// A cluster may run a newer Knative than these types come from. Decoding drops the fields that they do not know, so a
// decoded Service must never be written back.

// knativeService checks the pods itself, because Knative does not watch them. Knative may miss a
// crash loop for ten minutes, or report a revision as failed after its first restart.
func (c checker) knativeService(ctx context.Context, service *servingv1.Service, _ Result) Result {
	status := service.Status
	revisionReady := status.LatestCreatedRevisionName != "" && status.LatestCreatedRevisionName == status.LatestReadyRevisionName
	configuration := status.GetCondition(servingv1.ServiceConditionConfigurationsReady)
	switch {
	case status.ObservedGeneration < service.Generation:
		return notObserved
	case revisionReady && status.GetCondition(servingv1.ServiceConditionReady).IsTrue():
		return Result{}
	case configuration == nil || configuration.IsTrue():
		return routeResult(status)
	case configuration.Reason == "OutOfDate":
		return notObserved // The latest revision that it names is still the previous release's.
	}
	pods, listed := c.listPods(ctx, service.Namespace, serving.RevisionLabelKey+"="+status.LatestCreatedRevisionName)
	fromPods := c.podsResult(ctx, pods)
	starting := waiting("its latest revision is not ready yet")
	if !configuration.IsFalse() {
		return worst(fromPods, starting)
	}
	return worst(fromPods, c.failedRevisionResult(ctx, service, *configuration, pods, listed))
}

// failedRevisionResult decides whether a revision that Knative reports as failed may still recover.
func (c checker) failedRevisionResult(ctx context.Context, service *servingv1.Service, condition apis.Condition, pods []corev1.Pod, listed bool) Result {
	since := condition.LastTransitionTime.Inner.Time
	switch failure := parseRevisionFailure(condition.Message); failure.kind {
	case revisionCrashed:
		scaledToZero := listed && len(active(pods)) == 0
		if scaledToZero || !listed && c.now.Sub(since) >= crashLoopTime {
			return failed("the container of revision %s crashed%s", service.Status.LatestCreatedRevisionName, c.quote(ctx, service.Namespace, &service.Spec.Template.Spec.PodSpec, failure.detail))
		}
		return waiting("the container of revision %s has exited, and is being restarted", service.Status.LatestCreatedRevisionName)
	case revisionImage:
		state, cause := classifyPullError(failure.image, failure.detail)
		return Result{State: state, Message: "Knative cannot fetch image " + failure.image + ": " + cause}
	case revisionTimedOut:
		return failed("revision %s did not start within Knative's progress deadline", service.Status.LatestCreatedRevisionName)
	case revisionRefused:
		// The pods of earlier revisions count against a quota too.
		all, _ := c.listPods(ctx, service.Namespace, serving.ServiceLabelKey+"="+service.Name)
		return c.refusalResult(ctx, service.Namespace, &refusal{message: failure.detail, since: since}, all)
	default:
		return waiting("%s", condition.Message)
	}
}

func routeResult(status servingv1.ServiceStatus) Result {
	for _, name := range []apis.ConditionType{servingv1.ServiceConditionRoutesReady, servingv1.ServiceConditionReady} {
		if condition := status.GetCondition(name); condition != nil && !condition.IsTrue() {
			return waiting("%s", describeCondition(metav1.Condition{
				Type: string(name), Status: metav1.ConditionStatus(condition.Status), Reason: condition.Reason, Message: condition.Message,
			}))
		}
	}
	return waiting("its latest revision is not ready yet")
}

type revisionFailureKind int

const (
	revisionOther revisionFailureKind = iota
	revisionCrashed
	revisionImage
	revisionTimedOut
	revisionRefused
)

type revisionFailure struct {
	kind          revisionFailureKind
	image, detail string
}

var (
	knativeCrash   = regexp.MustCompile(`(?s)Container failed with: (.*?)\.?$`)
	knativeImage   = regexp.MustCompile(`(?s)Unable to fetch image "([^"]*)": (.*)`)
	knativeTimeout = regexp.MustCompile(`Initial scale was never achieved|has timed out progressing|did not become ready`)
	knativeRefusal = regexp.MustCompile(`(?s)with message: (.*(?:is forbidden|denied the request).*?)\.?$`)
)

// parseRevisionFailure parses Knative's message, because Knative uses the same reason for every failure of a revision.
func parseRevisionFailure(message string) revisionFailure {
	if match := knativeCrash.FindStringSubmatch(message); match != nil {
		return revisionFailure{kind: revisionCrashed, detail: match[1]}
	}
	if match := knativeImage.FindStringSubmatch(message); match != nil {
		return revisionFailure{kind: revisionImage, image: match[1], detail: match[2]}
	}
	if match := knativeRefusal.FindStringSubmatch(message); match != nil {
		return revisionFailure{kind: revisionRefused, detail: match[1]}
	}
	if knativeTimeout.MatchString(message) {
		return revisionFailure{kind: revisionTimedOut}
	}
	return revisionFailure{}
}
