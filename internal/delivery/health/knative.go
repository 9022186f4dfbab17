package health

import (
	"context"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	labelKnativeRevision = "serving.knative.dev/revision"

	// crashLoopTime is about how long the kubelet takes to restart a container crashLoopRestarts times.
	crashLoopTime = 45 * time.Second
)

// A knativeService is the part of a Knative Service that tells of its health.
type knativeService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
		LatestCreated      string             `json:"latestCreatedRevisionName"`
		LatestReady        string             `json:"latestReadyRevisionName"`
	} `json:"status"`
}

// knativeService checks the pods itself, because Knative does not watch them. Knative may miss a
// crash loop for ten minutes, or report a revision as failed after its first restart.
func (c checker) knativeService(ctx context.Context, service *knativeService, _ Result) Result {
	status := service.Status
	revisionReady := status.LatestCreated != "" && status.LatestCreated == status.LatestReady
	configuration := meta.FindStatusCondition(status.Conditions, "ConfigurationsReady")
	switch {
	case status.ObservedGeneration < service.Generation:
		return notObserved
	case revisionReady && meta.IsStatusConditionTrue(status.Conditions, "Ready"):
		return Result{}
	case configuration == nil || configuration.Status == metav1.ConditionTrue:
		return routeResult(status.Conditions)
	case configuration.Reason == "OutOfDate":
		return notObserved // The latest revision that it names is still the previous release's.
	}
	pods, listed := c.listPods(ctx, service.Namespace, labelKnativeRevision+"="+status.LatestCreated)
	fromPods := c.podsResult(ctx, pods)
	starting := waiting("its latest revision is not ready yet")
	if configuration.Status != metav1.ConditionFalse {
		return worst(fromPods, starting)
	}
	return worst(fromPods, c.failedRevisionResult(ctx, service, *configuration, pods, listed))
}

// failedRevisionResult decides whether a revision that Knative reports as failed may still recover.
func (c checker) failedRevisionResult(ctx context.Context, service *knativeService, condition metav1.Condition, pods []corev1.Pod, listed bool) Result {
	since := condition.LastTransitionTime.Time
	switch failure := parseRevisionFailure(condition.Message); failure.kind {
	case revisionCrashed:
		scaledToZero := listed && len(active(pods)) == 0
		if scaledToZero || !listed && c.now.Sub(since) >= crashLoopTime {
			return failed("the container of revision %s crashed%s", service.Status.LatestCreated, c.quote(ctx, service.Namespace, &service.Spec.Template.Spec, failure.detail))
		}
		return waiting("the container of revision %s has exited, and is being restarted", service.Status.LatestCreated)
	case revisionImage:
		state, cause := classifyPullError(failure.image, failure.detail)
		return Result{State: state, Message: "Knative cannot fetch image " + failure.image + ": " + cause}
	case revisionTimedOut:
		return failed("revision %s did not start within Knative's progress deadline", service.Status.LatestCreated)
	case revisionRefused:
		// The pods of earlier revisions count against a quota too.
		all, _ := c.listPods(ctx, service.Namespace, "serving.knative.dev/service="+service.Name)
		return c.refusalResult(ctx, service.Namespace, &refusal{message: failure.detail, since: since}, all)
	default:
		return waiting("%s", condition.Message)
	}
}

func routeResult(conditions []metav1.Condition) Result {
	for _, name := range []string{"RoutesReady", "Ready"} {
		if condition := meta.FindStatusCondition(conditions, name); condition != nil && condition.Status != metav1.ConditionTrue {
			return waiting("%s", describeCondition(*condition))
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
