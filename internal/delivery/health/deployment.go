package health

import (
	"context"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const reasonDeadlineExceeded = "ProgressDeadlineExceeded"

func (c checker) deployment(ctx context.Context, d *appsv1.Deployment, _ Result) Result {
	progress := replicasResult(d)
	switch {
	case ptr.Deref(d.Spec.Replicas, 1) == 0 && d.Status.Replicas == 0:
		return Result{}
	case d.Status.ObservedGeneration < d.Generation:
		return notObserved
	case progress.State == Ready:
		return Result{}
	case d.Spec.Paused:
		return waiting("it is paused, and %s; run kubectl rollout resume", progress.Message)
	}
	pods, _ := c.listPods(ctx, d.Namespace, metav1.FormatLabelSelector(d.Spec.Selector))
	sets, err := c.cluster().AppsV1().ReplicaSets(d.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)})
	if err != nil {
		return worst(c.refusalResult(ctx, d.Namespace, deploymentRefusal(d), pods), deadlineResult(d, nil), progress)
	}
	current := currentReplicaSet(d, sets.Items)
	if current == nil {
		return progress
	}
	// Use the ReplicaSet's condition, because the Deployment's ReplicaFailure may be copied from an older ReplicaSet.
	cause := worst(
		c.podsResult(ctx, controlledBy(current, pods)),
		c.refusalResult(ctx, d.Namespace, replicaSetRefusal(current), pods),
		progress,
	)
	if deadline := deadlineResult(d, current); deadline.State > cause.State {
		return failed("%s: %s", deadline.Message, cause.Message)
	}
	return cause
}

func (c checker) replicaSet(ctx context.Context, set *appsv1.ReplicaSet, standard Result) Result {
	switch {
	case standard.State == Ready:
		return Result{}
	case set.Status.ObservedGeneration < set.Generation:
		return notObserved
	}
	pods, _ := c.listPods(ctx, set.Namespace, metav1.FormatLabelSelector(set.Spec.Selector))
	return worst(c.podsResult(ctx, controlledBy(set, pods)), c.refusalResult(ctx, set.Namespace, replicaSetRefusal(set), pods), standard)
}

// replicasResult compares the replica counts, as kubectl rollout status does. kstatus
// also requires conditions, which only repeat those counts.
func replicasResult(d *appsv1.Deployment) Result {
	wanted := ptr.Deref(d.Spec.Replicas, 1)
	switch {
	case d.Status.UpdatedReplicas < wanted:
		return waiting("%s", podCount(d.Status.UpdatedReplicas, wanted, "updated"))
	case d.Status.Replicas > wanted:
		return waiting("its old pods have not been replaced yet")
	case d.Status.AvailableReplicas < wanted:
		return waiting("%s", podCount(d.Status.AvailableReplicas, wanted, "available"))
	default:
		return Result{}
	}
}

// currentReplicaSet returns the ReplicaSet with the Deployment's current template, or nil. It cannot take the newest
// one: with the Recreate strategy, that belongs to the previous release until all its pods are deleted.
func currentReplicaSet(d *appsv1.Deployment, sets []appsv1.ReplicaSet) *appsv1.ReplicaSet {
	for i := range sets {
		template := sets[i].Spec.Template.DeepCopy()
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		if metav1.IsControlledBy(&sets[i], d) && equality.Semantic.DeepEqual(*template, d.Spec.Template) {
			return &sets[i]
		}
	}
	return nil
}

// deadlineResult fails a Deployment that has exceeded its progress deadline. Just after a rollback,
// the condition still refers to the ReplicaSet that was rolled back, and is ignored.
func deadlineResult(d *appsv1.Deployment, current *appsv1.ReplicaSet) Result {
	for _, condition := range d.Status.Conditions {
		if condition.Type != appsv1.DeploymentProgressing || condition.Reason != reasonDeadlineExceeded {
			continue
		}
		if current == nil || !isAboutAnotherReplicaSet(condition.Message, current.Name) {
			return failed("it made no progress within its progressDeadlineSeconds")
		}
	}
	return Result{}
}

func isAboutAnotherReplicaSet(message, name string) bool {
	return strings.HasPrefix(message, "ReplicaSet ") && !strings.Contains(message, strconv.Quote(name))
}

func deploymentRefusal(d *appsv1.Deployment) *refusal {
	for _, condition := range d.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue && condition.Reason == reasonFailedCreate {
			return &refusal{message: condition.Message, since: condition.LastTransitionTime.Time}
		}
	}
	return nil
}

func replicaSetRefusal(set *appsv1.ReplicaSet) *refusal {
	for _, condition := range set.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue && condition.Reason == reasonFailedCreate {
			return &refusal{message: condition.Message, since: condition.LastTransitionTime.Time}
		}
	}
	return nil
}
