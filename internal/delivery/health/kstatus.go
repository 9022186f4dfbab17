package health

import (
	"cmp"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// notObserved is the result while an object's status still describes its previous spec.
var notObserved = waiting("its controller has not seen the latest change yet")

// standardStatus returns the result of kstatus, which needs only the object itself.
func standardStatus(live *unstructured.Unstructured) Result {
	observed, _, _ := unstructured.NestedFieldNoCopy(live.Object, "status", "observedGeneration")
	if _, isText := observed.(string); isText {
		// Argo Rollouts writes this field as a string, which makes kstatus fail.
		live = live.DeepCopy()
		unstructured.RemoveNestedField(live.Object, "status", "observedGeneration")
	}
	computed, err := kstatus.Compute(live)
	if err != nil {
		return waiting("cannot read its status: %v", err)
	}
	ready := readyCondition(live)
	switch {
	case ready != nil && ready.ObservedGeneration != 0 && ready.ObservedGeneration < live.GetGeneration():
		return notObserved
	case computed.Status == kstatus.CurrentStatus:
		return Result{}
	case computed.Status == kstatus.FailedStatus:
		return failed("%s", cmp.Or(computed.Message, "its controller has given up"))
	case computed.Message == "" && ready != nil:
		return waiting("%s", describeCondition(*ready))
	default:
		return waiting("%s", cmp.Or(computed.Message, "its controller is still working on it"))
	}
}

// readyCondition returns the object's Ready condition, or nil if it has none in the standard format.
func readyCondition(live *unstructured.Unstructured) *metav1.Condition {
	var object struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &object); err != nil {
		return nil
	}
	return meta.FindStatusCondition(object.Status.Conditions, "Ready")
}

func describeCondition(c metav1.Condition) string {
	text := c.Type + " is " + string(c.Status)
	if detail := cmp.Or(c.Message, c.Reason); detail != "" {
		text += ": " + detail
	}
	return text
}
