package overcommitpreview

import "github.com/flotilla-oam/flotilla/internal/overcommit"

// Total returns the sum of one request or limit over all pods of the workloads, before and after the rules.
func Total(workloads []Workload, of func(overcommit.Resources) overcommit.Quantity) (before, after overcommit.Quantity) {
	for _, w := range workloads {
		before, after = before.Plus(podAmount(w.Before, of).Times(w.Pods)), after.Plus(podAmount(w.After, of).Times(w.Pods))
	}
	return before, after
}

// podAmount returns a pod's request or limit. Like the scheduler, it prefers a pod-level value to the containers'
// values.
func podAmount(pod overcommit.Pod, of func(overcommit.Resources) overcommit.Quantity) overcommit.Quantity {
	if own := of(pod.Spec.Resources); own.Sign() > 0 {
		return own
	}
	return pod.Peak(of)
}
