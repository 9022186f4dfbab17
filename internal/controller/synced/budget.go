package synced

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const hostNamespacePrefix = "vcluster-"

// A budgetReader returns a PodDisruptionBudget from inside a vCluster.
type budgetReader func(ctx context.Context, cluster string, name types.NamespacedName) (*policyv1.PodDisruptionBudget, error)

// Handle rewrites the hub's copy of a budget. As vCluster writes it, it could keep a node from ever being drained:
// it selects the pods of every namespace inside, and a pod with two budgets cannot be evicted. And for maxUnavailable
// or a percentage, the hub asks the pods' owner for its scale, which the Service that owns all copies does not have.
//
// The result differs from vCluster's own version, so that is written again, and comes here,
// whenever the original or its status changes.
func (read budgetReader) Handle(ctx context.Context, request admission.Request) admission.Response {
	var copied policyv1.PodDisruptionBudget
	if err := json.Unmarshal(request.Object.Raw, &copied); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	name, spec := types.NamespacedName{Namespace: copied.Annotations[annotationInnerNamespace], Name: copied.Annotations[annotationInnerName]}, copied.Spec
	if spec.Selector != nil { // With none, it selects no pod.
		metav1.AddLabelToSelector(spec.Selector, labelInnerNamespace, name.Namespace)
	}
	if needsScale(spec) {
		cluster := strings.TrimPrefix(request.Namespace, hostNamespacePrefix)
		original, err := read(ctx, cluster, name)
		if err != nil {
			return admission.Errored(http.StatusServiceUnavailable, fmt.Errorf(
				"cannot read how many pods the PodDisruptionBudget %s needs in vCluster %s, which must be joined; this is tried again: %w", name, cluster, err))
		}
		spec.MinAvailable, spec.MaxUnavailable = new(intstr.FromInt32(podsNeeded(original))), nil
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec", spec))
}

func needsScale(spec policyv1.PodDisruptionBudgetSpec) bool {
	return spec.MaxUnavailable != nil || spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.String
}

// podsNeeded allows no eviction until the vCluster has counted them, as Kubernetes does.
func podsNeeded(original *policyv1.PodDisruptionBudget) int32 {
	if original.Status.ObservedGeneration < original.Generation {
		return math.MaxInt32
	}
	return original.Status.DesiredHealthy
}
