package health

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (c checker) pod(ctx context.Context, pod *corev1.Pod, standard Result) Result {
	pods := []corev1.Pod{*pod}
	switch {
	case pod.Status.Phase == corev1.PodFailed:
		if exit := lastFailure(pods); exit != nil {
			return c.withLastLines(ctx, failed("%s", exit), exit)
		}
		return failed("%s", strings.TrimSuffix("it failed: "+pod.Status.Message, ": "))
	case standard.State == Ready:
		return Result{}
	default:
		// kstatus would fail the pod at its first restart, or while a node is being added for it.
		return worst(c.podsResult(ctx, pods), waiting("it is not ready yet"))
	}
}

// listPods returns pods sorted by name, so that the same pod is reported each time. The user
// may have no right to list pods, so a failure only sets listed to false.
func (c checker) listPods(ctx context.Context, namespace, selector string) (pods []corev1.Pod, listed bool) {
	list, err := c.cluster().CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, false
	}
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, true
}

// podsResult reports the problem with pods that should keep running. It is Ready if they show no problem.
func (c checker) podsResult(ctx context.Context, pods []corev1.Pod) Result {
	if exit := crashLoop(pods); exit != nil {
		return c.withLastLines(ctx, failed("container %s is in a crash loop (%s)", exit.container, exit.cause()), exit)
	}
	return worst(startResult(pods, c.pullErrors(ctx, pods)), restartResult(pods))
}

// startResult explains why pods cannot start. The pullErrors are the last error for each image, where known.
func startResult(pods []corev1.Pod, pullErrors map[string]string) Result {
	var result Result
	for _, pod := range active(pods) {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
				cause, _, _ := strings.Cut(condition.Message, " preemption:")
				result = worst(result, waiting("a pod cannot be scheduled: %s", cause))
			}
		}
		for _, status := range containerStatuses(&pod) {
			switch reason := waitingReason(status); reason {
			case "CreateContainerConfigError", "CreateContainerError":
				result = worst(result, waiting("container %s cannot be created: %s", status.Name, status.State.Waiting.Message))
			default:
				result = worst(result, imageResult(status, pullErrors[status.Image]))
			}
		}
	}
	return result
}

// active returns the pods that have not finished and are not being deleted.
func active(pods []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
}

func controlledBy(owner metav1.Object, pods []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, owner) })
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func waitingReason(status corev1.ContainerStatus) string {
	if status.State.Waiting == nil {
		return ""
	}
	return status.State.Waiting.Reason
}

func podCount(have, wanted int32, state string) string {
	return fmt.Sprintf("%d of %d pods are %s", have, wanted, state)
}
