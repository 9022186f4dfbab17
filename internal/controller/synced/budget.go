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

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A budgetReader returns a PodDisruptionBudget from inside a vCluster.
type budgetReader func(ctx context.Context, cluster string, name types.NamespacedName) (*policyv1.PodDisruptionBudget, error)

// Handle rewrites the hub's copy of a PodDisruptionBudget. As vCluster writes it, the copy could block the
// draining of a node forever, for two reasons. It selects the pods of every namespace inside the vCluster, and a
// pod with two budgets cannot be evicted. And for maxUnavailable or a percentage, the hub reads the scale of the
// pods' owner, but all synced pods are owned by a Service, which has no scale.
//
// The result differs from vCluster's own version. So vCluster writes that again, and the webhook runs again,
// whenever the original or its status changes.
func (read budgetReader) Handle(ctx context.Context, request admission.Request) admission.Response {
	var copied policyv1.PodDisruptionBudget
	if err := json.Unmarshal(request.Object.Raw, &copied); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	name, spec := types.NamespacedName{Namespace: copied.Annotations[v1alpha1.AnnotationInnerNamespace], Name: copied.Annotations[v1alpha1.AnnotationInnerName]}, copied.Spec
	if spec.Selector != nil { // A budget with no selector selects no pod.
		metav1.AddLabelToSelector(spec.Selector, v1alpha1.LabelInnerNamespace, name.Namespace)
	}
	if needsScale(spec) {
		cluster := strings.TrimPrefix(request.Namespace, v1alpha1.HostNamespace(""))
		original, err := read(ctx, cluster, name)
		if err != nil {
			return admission.Errored(http.StatusServiceUnavailable, fmt.Errorf(
				"cannot read how many pods the PodDisruptionBudget %s needs in vCluster %s, which must be joined; vCluster will try again: %w", name, cluster, err))
		}
		spec.MinAvailable, spec.MaxUnavailable = new(intstr.FromInt32(podsNeeded(original))), nil
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec", spec))
}

func needsScale(spec policyv1.PodDisruptionBudgetSpec) bool {
	return spec.MaxUnavailable != nil || spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.String
}

// podsNeeded returns how many pods must stay available. Like Kubernetes, it allows no eviction while the
// original's status is out of date.
func podsNeeded(original *policyv1.PodDisruptionBudget) int32 {
	if original.Status.ObservedGeneration < original.Generation {
		return math.MaxInt32
	}
	return original.Status.DesiredHealthy
}
