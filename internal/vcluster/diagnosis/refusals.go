package diagnosis

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/delivery/health"
)

// longestBackoff is more than a controller of Kubernetes waits between two attempts. An older refusal is over.
const longestBackoff = 20 * time.Minute

// controlPlaneRefusal reads Events, since a StatefulSet has no condition for it. No other workload is in that namespace.
func (f Facts) controlPlaneRefusal() Cause {
	event, found := latest(f.Warnings, "FailedCreate", func(corev1.Event) bool { return true })
	if !found || f.Now.Sub(lastSeen(event)) > longestBackoff || f.Now.Sub(event.CreationTimestamp.Time) < startTime {
		return Cause{}
	}
	return because(Refused, "the hub refuses the control plane's pod in %s: %s", event.Namespace, health.RefusalText(event.Message))
}

// innerRefusal finds the pods that never reach the hub.
func (f Facts) innerRefusal() Cause {
	for _, d := range f.InnerDeployments {
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && f.Now.Sub(c.LastTransitionTime.Time) >= startTime {
				return because(Refused, "the vCluster refuses the pods of the Deployment %s/%s: %s", d.Namespace, d.Name, health.RefusalText(c.Message))
			}
		}
	}
	for _, pod := range f.InnerPods {
		if !f.isUnsynced(pod) {
			continue
		}
		if event, found := latest(f.InnerWarnings, "SyncError", about(&pod)); found {
			why := health.RefusalText(strings.TrimPrefix(event.Message, "Error syncing to host cluster: "))
			return because(Refused, "the hub refuses the pod %s/%s: %s", pod.Namespace, pod.Name, why)
		}
	}
	return Cause{}
}

// isUnsynced reports whether a pod inside should have a copy on the hub by now, and has none.
func (f Facts) isUnsynced(inner corev1.Pod) bool {
	return f.isLate(inner) && !slices.ContainsFunc(f.Synced, func(pod corev1.Pod) bool {
		return pod.Labels[labelInnerNamespace] == inner.Namespace && pod.Annotations[annotationInnerName] == inner.Name
	})
}

func about(object metav1.Object) func(corev1.Event) bool {
	return func(e corev1.Event) bool { return e.InvolvedObject.UID == object.GetUID() }
}

func latest(events []corev1.Event, reason string, wanted func(corev1.Event) bool) (last corev1.Event, found bool) {
	for _, e := range events {
		if e.Reason == reason && wanted(e) && (!found || !lastSeen(e).Before(lastSeen(last))) {
			last, found = e, true
		}
	}
	return last, found
}

// lastSeen reads the times of both of Kubernetes' APIs for Events.
func lastSeen(e corev1.Event) time.Time {
	switch {
	case e.Series != nil:
		return e.Series.LastObservedTime.Time
	case e.LastTimestamp.IsZero():
		return e.EventTime.Time
	}
	return e.LastTimestamp.Time
}
