package workloads

import (
	"context"
	"slices"

	"github.com/oam-dev/kubevela/pkg/oam"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// A Workload is an object with the pods that it has now.
type Workload struct {
	Ref
	// Component is empty if the object does not exist.
	Component string
	// Pods is sorted, oldest first.
	Pods []corev1.Pod
	// Sidecar is the name of a container that the platform adds to each pod.
	Sidecar string
	// Idle says why the object has no pod, and is used only then. Its text follows the object's name in a
	// sentence.
	Idle string
}

// Workloads reads the given objects and their pods.
func (c Cluster) Workloads(ctx context.Context, refs []Ref) ([]Workload, error) {
	var workloads []Workload
	for _, ref := range refs {
		w := Workload{Idle: "does not exist"}
		live, err := c.get(ctx, ref)
		if err == nil && live != nil {
			w, err = kinds[ref.Kind].pods(ctx, c, live)
			w.Component = live.GetLabels()[oam.LabelAppComponent]
		}
		if err != nil {
			return nil, gateway.ExplainError(c.Name, err)
		}
		w.Ref = ref
		slices.SortStableFunc(w.Pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		workloads = append(workloads, w)
	}
	return workloads, nil
}

func readPod(_ context.Context, _ Cluster, pod *corev1.Pod) (Workload, error) {
	return Workload{Pods: []corev1.Pod{*pod}}, nil
}

// A podController has the fields that Deployments, StatefulSets, DaemonSets and Jobs have in common.
type podController struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas *int32               `json:"replicas"`
		Selector metav1.LabelSelector `json:"selector"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (s *podController) idle() string {
	if s.Spec.Replicas != nil && *s.Spec.Replicas == 0 {
		return "is scaled to zero, and its logs went with its pods; give it a replica"
	}
	for _, c := range s.Status.Conditions {
		if c.Status == metav1.ConditionTrue && (c.Type == "ReplicaFailure" || c.Type == "Failed") {
			return "has no pod: " + c.Message
		}
	}
	return "has no pod"
}

func readSelectedPods(ctx context.Context, c Cluster, s *podController) (Workload, error) {
	selector, err := metav1.LabelSelectorAsSelector(&s.Spec.Selector)
	if err != nil {
		return Workload{}, err
	}
	pods, err := c.pods(ctx, s.Namespace, selector)
	return Workload{Pods: pods, Idle: s.idle()}, err
}

func readCronJobPods(ctx context.Context, c Cluster, cron *batchv1.CronJob) (Workload, error) {
	w := Workload{Idle: "has no pod left from a run; its schedule is " + cron.Spec.Schedule}
	jobs, err := c.api.BatchV1().Jobs(cron.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return w, err
	}
	for _, job := range jobs.Items {
		if !metav1.IsControlledBy(&job, cron) {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(job.Spec.Selector)
		if err != nil {
			return w, err
		}
		pods, err := c.pods(ctx, job.Namespace, selector)
		if err != nil {
			return w, err
		}
		w.Pods = append(w.Pods, pods...)
	}
	return w, nil
}
