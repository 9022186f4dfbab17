package diagnosis

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

// describe names a pod for a message. A synced pod gets the name that it has inside the vCluster.
func describe(pod *corev1.Pod) string {
	if namespace, synced := pod.Labels[v1alpha1.LabelInnerNamespace]; synced {
		return "the pod " + namespace + "/" + pod.Annotations[v1alpha1.AnnotationInnerName]
	}
	return "the control plane's pod " + pod.Namespace + "/" + pod.Name
}

func unschedulable(pod *corev1.Pod) Cause {
	for _, c := range pod.Status.Conditions {
		// A claim that is still being provisioned also makes a pod unschedulable. unboundClaim
		// reports it when that takes too long.
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && !strings.Contains(c.Message, "unbound immediate PersistentVolumeClaims") {
			why, _, _ := strings.Cut(c.Message, " preemption:")
			why = strings.TrimSuffix(why, " no new claims to deallocate,") // This refers to resource claims, which these pods do not have.
			return newCause(Unschedulable, "%s cannot be scheduled: %s", describe(pod), strings.TrimSuffix(why, "."))
		}
	}
	return Cause{}
}

func (f Facts) missingImage(pod *corev1.Pod) Cause {
	if problem := health.PullProblem(pod, f.Warnings); problem != "" {
		return newCause(ImageMissing, "in %s, %s", describe(pod), problem)
	}
	return Cause{}
}

func (f Facts) cannotStart(pod *corev1.Pod) Cause {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := status.State.Waiting; w != nil && (w.Reason == "CreateContainerConfigError" || w.Reason == "CreateContainerError") {
			return newCause(CannotStart, "in %s, container %s cannot be created: %s", describe(pod), status.Name, w.Message)
		}
	}
	// Events remain after their causes are fixed. All the causes below are fixed once the pod has a sandbox.
	hasSandbox := pod.Status.PodIP != "" || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionTrue
	})
	if hasSandbox || f.Now.Sub(pod.CreationTimestamp.Time) < slowStartTime {
		return Cause{}
	}
	for _, reason := range []string{"FailedCreatePodSandBox", "FailedAttachVolume", "FailedMount"} {
		if event, found := latestEvent(f.Warnings, reason, involves(pod)); found {
			return newCause(CannotStart, "%s cannot start: %s", describe(pod), event.Message)
		}
	}
	return Cause{}
}

// blockedDNS reports the network as the cause only for a running pod whose DNS queries take the blocked path.
func (f Facts) blockedDNS(pod *corev1.Pod) Cause {
	result, blocked := f.Network.BlockedDNS()
	_, synced := pod.Labels[v1alpha1.LabelInnerNamespace]
	if !blocked || !synced || pod.Labels[v1alpha1.LabelDNS] == v1alpha1.VClusterDNSApp || pod.Status.PodIP == "" || f.Now.Sub(pod.CreationTimestamp.Time) < slowStartTime {
		return Cause{}
	}
	if !slices.ContainsFunc(f.Synced, func(dns corev1.Pod) bool {
		return dns.Labels[v1alpha1.LabelDNS] == v1alpha1.VClusterDNSApp && isReady(dns) && (dns.Spec.NodeName != pod.Spec.NodeName || !result.CrossesNodes())
	}) {
		return Cause{}
	}
	return newCause(DNSBlocked, "%s cannot resolve names: %s; %s", describe(pod), result.DescribeDNS(), netprobe.FixDNS)
}

func crashLoop(pod *corev1.Pod) Cause {
	if problem := health.CrashProblem(pod); problem != "" {
		return newCause(CrashLoop, "in %s, %s; see kubectl logs --previous -n %s %s on the hub", describe(pod), problem, pod.Namespace, pod.Name)
	}
	return Cause{}
}
