package health

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// labelTemplateGeneration is the label on a DaemonSet's pod that has the generation of its template.
const labelTemplateGeneration = "pod-template-generation"

// A podSet is what StatefulSets and DaemonSets have in common.
type podSet struct {
	metav1.Object
	selector           *metav1.LabelSelector
	observedGeneration int64
	onDelete           bool
	// ordered is true if no pod is replaced while another is not ready.
	ordered bool
	// The pods of the current template have this label and value.
	revisionLabel, revision          string
	wanted, existing, updated, ready int32
}

func (c checker) statefulSet(ctx context.Context, s *appsv1.StatefulSet, standard Result) Result {
	return c.podSet(ctx, standard, podSet{
		Object: s, selector: s.Spec.Selector, observedGeneration: s.Status.ObservedGeneration,
		onDelete:      s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		ordered:       s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		revisionLabel: appsv1.StatefulSetRevisionLabel, revision: s.Status.UpdateRevision,
		wanted: ptr.Deref(s.Spec.Replicas, 1), existing: s.Status.Replicas, updated: s.Status.UpdatedReplicas, ready: s.Status.ReadyReplicas,
	})
}

func (c checker) daemonSet(ctx context.Context, d *appsv1.DaemonSet, standard Result) Result {
	if d.Status.ObservedGeneration == 0 {
		return notObserved // Only its status says how many pods it wants.
	}
	return c.podSet(ctx, standard, podSet{
		Object: d, selector: d.Spec.Selector, observedGeneration: d.Status.ObservedGeneration,
		onDelete:      d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
		revisionLabel: labelTemplateGeneration, revision: d.Annotations[appsv1.DeprecatedTemplateGeneration],
		wanted: d.Status.DesiredNumberScheduled, existing: d.Status.CurrentNumberScheduled, updated: d.Status.UpdatedNumberScheduled, ready: d.Status.NumberReady,
	})
}

func (c checker) podSet(ctx context.Context, standard Result, set podSet) Result {
	own := set.statusResult(standard)
	if own.State == Ready || own == notObserved {
		return own
	}
	pods, _ := c.listPods(ctx, set.GetNamespace(), metav1.FormatLabelSelector(set.selector))
	var current, previous []corev1.Pod
	for _, pod := range controlledBy(set, pods) {
		if pod.Labels[set.revisionLabel] == set.revision {
			current = append(current, pod)
		} else {
			previous = append(previous, pod)
		}
	}
	if set.ordered {
		own = worst(blockedResult(previous), own)
	}
	var refused *refusal
	if set.existing < set.wanted {
		refused = c.refusalInEvents(ctx, set, pods)
	}
	return worst(c.podsResult(ctx, current), c.refusalResult(ctx, set.GetNamespace(), refused, pods), own)
}

// statusResult returns the result from the set's own status. With OnDelete nothing replaces the old pods, so
// they do not have to be updated, and their problems do not count against this release.
func (s podSet) statusResult(standard Result) Result {
	onlyOldPods := s.updated == 0 && s.existing >= s.wanted
	switch {
	case s.wanted == 0 && s.existing == 0 && s.observedGeneration == 0:
		return Result{}
	case s.observedGeneration < s.GetGeneration():
		return notObserved
	case s.onDelete && (s.ready >= s.wanted || onlyOldPods):
		return Result{}
	case s.ready < s.wanted:
		return waiting("%s", podCount(s.ready, s.wanted, "ready"))
	default:
		return standard
	}
}

// blockedResult reports a broken pod of a previous template. A StatefulSet waits for
// such a pod, and never replaces it.
func blockedResult(previous []corev1.Pod) Result {
	for _, pod := range previous {
		one := []corev1.Pod{pod}
		if worst(startResult(one, nil), restartResult(one)).State != Ready {
			return waiting("pod %s has the previous template and is not ready, which holds up the update; delete that pod", pod.Name)
		}
	}
	return Result{}
}
