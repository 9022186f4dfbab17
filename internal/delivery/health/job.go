package health

import (
	"cmp"
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// job does not use kstatus, which calls a Job ready as soon as it has started.
func (c checker) job(ctx context.Context, job *batchv1.Job, _ Result) Result {
	failure := jobCondition(job, batchv1.JobFailed)
	if failure == nil && (jobCondition(job, batchv1.JobComplete) != nil || ptr.Deref(job.Spec.Suspend, false)) {
		return Result{}
	}
	pods, listed := c.listPods(ctx, job.Namespace, metav1.FormatLabelSelector(job.Spec.Selector))
	pods = controlledBy(job, pods)
	if failure != nil {
		result := failed("it failed (%s)", cmp.Or(failure.Message, failure.Reason))
		if exit := lastFailure(pods); exit != nil {
			return c.withLastLines(ctx, failed("%s: %s", result.Message, exit), exit)
		}
		return result
	}
	var refused *refusal
	if job.Status.Active == 0 {
		refused = c.refusalInEvents(ctx, job, pods)
	}
	// Crash loops are not checked, because the Job's backoffLimit decides how often its containers may crash.
	starting := startResult(pods, c.pullErrors(ctx, pods))
	result := worst(starting, c.refusalResult(ctx, job.Namespace, refused, pods), notCompleted)
	result.Running = result.State == Waiting && job.Status.Active > 0 && (!listed || slices.ContainsFunc(pods, hasRunningContainer))
	return result
}

var notCompleted = waiting("it has not completed yet")

// CheckToCompletion is like Check, except that a Pod is ready only when it has completed, like a Job.
func CheckToCompletion(ctx context.Context, cluster func() kubernetes.Interface, live *unstructured.Unstructured) Result {
	result := Check(ctx, cluster, live)
	var pod corev1.Pod
	if live.GetKind() != "Pod" || result.State == Failed || Ignored(live.GetAnnotations()) ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &pod) != nil || pod.Status.Phase == corev1.PodSucceeded {
		return result
	}
	result = worst(result, notCompleted.about(live))
	result.Running = hasRunningContainer(pod)
	return result
}

func hasRunningContainer(pod corev1.Pod) bool {
	return slices.ContainsFunc(containerStatuses(&pod), func(status corev1.ContainerStatus) bool { return status.State.Running != nil })
}

func jobCondition(job *batchv1.Job, wanted batchv1.JobConditionType) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Type == wanted && condition.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}
