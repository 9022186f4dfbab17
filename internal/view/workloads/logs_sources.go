package workloads

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A source is a container that has a log.
type source struct {
	pod       *corev1.Pod
	container string
	restarts  int32
	// ended identifies the container's last run. It is empty while the container is running.
	ended string
}

func (s source) String() string { return s.pod.Name + "/" + s.container }

// choose returns the logs to read, and a note for each workload or container that has none.
func (o LogOptions) choose(workloads []Workload) (sources []source, notes []string, err error) {
	var components, containers []string
	for _, w := range workloads {
		if w.Component != "" {
			components = append(components, w.Component)
		}
		if o.Component != "" && o.Component != cmp.Or(w.Component, w.Name) {
			continue
		}
		if len(w.Pods) == 0 {
			notes = append(notes, fmt.Sprintf("%s %s", w.Ref, w.Idle))
		}
		for i := range w.Pods {
			pod := &w.Pods[i]
			for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
				containers = append(containers, c.Name)
			}
			for _, name := range o.containers(pod, w.Sidecar) {
				if s, whyNoLog := o.source(pod, name); whyNoLog != "" {
					notes = append(notes, fmt.Sprintf("%s %s", s, whyNoLog))
				} else {
					sources = append(sources, s)
				}
			}
		}
	}
	switch {
	case len(sources)+len(notes) > 0:
		return sources, notes, nil
	case len(containers) > 0:
		return nil, nil, fmt.Errorf("no pod has a container %q%s", o.Container, input.Suggest(o.Container, containers))
	}
	return nil, nil, fmt.Errorf("no component %q runs pods on this cluster%s", o.Component, input.Suggest(o.Component, components))
}

// containers returns the containers whose logs to print. Unless one is asked for by name, it skips the sidecar and
// init containers that have succeeded.
func (o LogOptions) containers(pod *corev1.Pod, sidecar string) []string {
	var names []string
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		ended := statusOf(pod, c.Name).State.Terminated
		done := i < len(pod.Spec.InitContainers) && ended != nil && ended.ExitCode == 0
		if c.Name == o.Container || o.Container == "" && c.Name != sidecar && !done {
			names = append(names, c.Name)
		}
	}
	return names
}

// source returns a container's log source. If there is no log to read, it also returns the reason.
func (o LogOptions) source(pod *corev1.Pod, container string) (s source, whyNoLog string) {
	status := statusOf(pod, container)
	s = source{pod: pod, container: container, restarts: status.RestartCount}
	now, before := status.State, status.LastTerminationState.Terminated
	switch {
	case o.Previous && before == nil:
		return s, "has not restarted, so it has no previous log"
	case now.Running != nil:
	case now.Terminated != nil:
		s.ended = cmp.Or(now.Terminated.ContainerID, "lost")
	case before != nil: // Between the runs of a crash loop, Kubernetes serves the last one's log.
		s.ended = cmp.Or(before.ContainerID, "lost")
	default:
		return s, strings.TrimRight("has not started: "+whyWaiting(pod, now.Waiting), ": ")
	}
	return s, ""
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func whyWaiting(pod *corev1.Pod, waiting *corev1.ContainerStateWaiting) string {
	if waiting != nil {
		return waiting.Reason + ": " + waiting.Message
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Reason + ": " + c.Message
		}
	}
	return pod.Status.Message
}
