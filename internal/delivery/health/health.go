package health

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// annotationDisableHealthCheck is KubeVela's annotation. Its definitions skip their
// health check if it is present, with any value.
const annotationDisableHealthCheck = "app.oam.dev/disable-health-check"

// Check returns the health of an object that was read from a cluster.
//
// It calls cluster only if the object's own status is not ready. If that client may not read
// pods, logs or Events, the result is based on the object's status alone.
func Check(ctx context.Context, cluster func() kubernetes.Interface, live *unstructured.Unstructured) Result {
	c := checker{cluster: sync.OnceValue(cluster), now: time.Now()}
	return c.check(ctx, live).about(live)
}

// A checker reads the related objects that the health of one object depends on.
type checker struct {
	cluster func() kubernetes.Interface
	now     time.Time
}

func (c checker) check(ctx context.Context, live *unstructured.Unstructured) Result {
	if live.GetDeletionTimestamp() != nil {
		return waiting("it is being deleted")
	}
	if Ignored(live.GetAnnotations()) {
		return Result{}
	}
	switch live.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		return checkAs(ctx, live, c.deployment)
	case "ReplicaSet.apps":
		return checkAs(ctx, live, c.replicaSet)
	case "StatefulSet.apps":
		return checkAs(ctx, live, c.statefulSet)
	case "DaemonSet.apps":
		return checkAs(ctx, live, c.daemonSet)
	case "Job.batch":
		return checkAs(ctx, live, c.job)
	case "Pod":
		return checkAs(ctx, live, c.pod)
	case "PersistentVolumeClaim":
		return checkAs(ctx, live, c.claim)
	case "Service.serving.knative.dev":
		return checkAs(ctx, live, c.knativeService)
	case "HorizontalPodAutoscaler.autoscaling", "PodDisruptionBudget.policy":
		// Their status describes another object, which is checked separately.
		return Result{}
	default:
		return standardStatus(live)
	}
}

// Ignored reports whether an object's annotations turn off its health check.
func Ignored(annotations map[string]string) bool {
	_, disabled := annotations[annotationDisableHealthCheck]
	return disabled || annotations[v1alpha1.AnnotationHealth] == v1alpha1.HealthIgnore
}

// checkAs converts an object to its Go type, and calls the check for that kind with kstatus's result to refine.
// The conversion ignores unknown fields, so it accepts objects from newer versions of an API.
func checkAs[T any](ctx context.Context, live *unstructured.Unstructured, check func(context.Context, *T, Result) Result) Result {
	var typed T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &typed); err != nil {
		return waiting("cannot read its status: %v", err)
	}
	return check(ctx, &typed, standardStatus(live))
}
