package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/user"
)

// drainDespiteBudgets uses CoreDNS, since a budget with maxUnavailable needs a Deployment.
func drainDespiteBudgets(f fixture) {
	const label, app = "k8s-app", "vcluster-kube-dns"
	inside := f.Cluster(pooled)
	evict := func() error {
		pod := f.pods("vcluster-pooled", label, app)[0]
		eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
		return f.User.Hub.SubResource("eviction").Create(f.Context(), &corev1.Pod{ObjectMeta: pod.ObjectMeta}, eviction)
	}
	create := func(namespace string) *policyv1.PodDisruptionBudget {
		budget := &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "dns"},
			Spec: policyv1.PodDisruptionBudgetSpec{
				MaxUnavailable: new(intstr.FromInt32(0)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{label: app}},
			},
		}
		f.Must(inside.Create(f.Context(), budget))
		return budget
	}

	create(user.Namespace) // The budget has no effect in another namespace.
	budget := create(metav1.NamespaceSystem)
	f.Eventually(func() error {
		if err := evict(); !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
			return fmt.Errorf("the hub answers an eviction with %w", err)
		}
		return nil
	})
	f.Must(inside.Patch(f.Context(), budget, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"maxUnavailable": 1}}`))))
	f.Eventually(evict)
}
