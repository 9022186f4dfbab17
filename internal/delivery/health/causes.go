package health

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// PullProblem explains why one of a pod's containers cannot pull its image, or returns an empty string. The
// text stays the same between attempts. The Events may include those of other objects.
func PullProblem(pod *corev1.Pod, events []corev1.Event) string {
	for _, status := range containerStatuses(pod) {
		var lastError string
		if i := slices.IndexFunc(events, func(e corev1.Event) bool { return e.InvolvedObject.UID == pod.UID && isPullError(e, status.Name) }); i >= 0 {
			lastError = events[i].Message
		}
		if result := imageResult(status, lastError); result.State != Ready {
			return result.Message
		}
	}
	return ""
}

func isPullError(e corev1.Event, container string) bool {
	return strings.HasPrefix(e.Message, "Failed to pull image") && strings.HasSuffix(e.InvolvedObject.FieldPath, "{"+container+"}")
}

// CrashProblem describes a container of the pod that keeps exiting, or returns an empty
// string. Unlike Check, whose result may fail a rollout, it also counts a container that has
// just restarted, so its result does not change with each restart.
func CrashProblem(pod *corev1.Pod) string {
	for _, status := range containerStatuses(pod) {
		exit := lastExit(pod, status)
		if exit != nil && !status.Ready && status.RestartCount >= crashLoopRestarts && !exit.ranStably() {
			return "container " + status.Name + " is in a crash loop (" + exit.cause() + ")"
		}
	}
	return ""
}

// RefusalText returns why the API server refused a pod. It removes the pod's name, which differs on each attempt.
func RefusalText(message string) string { return parseRefusal(message).text }
