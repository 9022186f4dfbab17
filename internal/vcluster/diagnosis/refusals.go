package diagnosis

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
)

// longestBackoff is longer than any Kubernetes controller waits between two attempts.
// An older refusal no longer applies.
const longestBackoff = 20 * time.Minute

// controlPlaneRefusal finds why the control plane's pod cannot be created. It reads Events, because a StatefulSet has
// no condition for this. Any FailedCreate Event counts, since the namespace has no other workload.
func (f Facts) controlPlaneRefusal() Cause {
	event, found := latestEvent(f.Warnings, "FailedCreate", func(corev1.Event) bool { return true })
	if !found || f.Now.Sub(lastSeen(event)) > longestBackoff || f.Now.Sub(event.CreationTimestamp.Time) < startTime {
		return Cause{}
	}
	return newCause(Refused, "the hub refuses the control plane's pod in %s: %s", event.Namespace, health.RefusalText(event.Message))
}

// innerRefusal finds why a pod inside the vCluster was never created, or never synced to the hub.
func (f Facts) innerRefusal() Cause {
	for _, d := range f.InnerDeployments {
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && f.Now.Sub(c.LastTransitionTime.Time) >= startTime {
				return newCause(Refused, "the vCluster refuses the pods of the Deployment %s/%s: %s", d.Namespace, d.Name, health.RefusalText(c.Message))
			}
		}
	}
	for _, pod := range f.InnerPods {
		if !f.isUnsynced(pod) {
			continue
		}
		if event, found := latestEvent(f.InnerWarnings, "SyncError", involves(&pod)); found {
			why := health.RefusalText(strings.TrimPrefix(event.Message, "Error syncing to host cluster: "))
			return newCause(Refused, "the hub refuses the pod %s/%s: %s", pod.Namespace, pod.Name, why)
		}
	}
	return Cause{}
}

// isUnsynced reports whether a pod inside the vCluster should have a copy on the hub by now, and has none.
func (f Facts) isUnsynced(inner corev1.Pod) bool {
	return f.isLate(inner) && !slices.ContainsFunc(f.Synced, func(pod corev1.Pod) bool {
		return pod.Labels[v1alpha1.LabelInnerNamespace] == inner.Namespace && pod.Annotations[v1alpha1.AnnotationInnerName] == inner.Name
	})
}

func involves(object metav1.Object) func(corev1.Event) bool {
	return func(e corev1.Event) bool { return e.InvolvedObject.UID == object.GetUID() }
}

func latestEvent(events []corev1.Event, reason string, wanted func(corev1.Event) bool) (last corev1.Event, found bool) {
	for _, e := range events {
		if e.Reason == reason && wanted(e) && (!found || !lastSeen(e).Before(lastSeen(last))) {
			last, found = e, true
		}
	}
	return last, found
}

// lastSeen returns when an Event last occurred. The core and events.k8s.io APIs use different fields for this.
func lastSeen(e corev1.Event) time.Time {
	switch {
	case e.Series != nil:
		return e.Series.LastObservedTime.Time
	case e.LastTimestamp.IsZero():
		return e.EventTime.Time
	}
	return e.LastTimestamp.Time
}
