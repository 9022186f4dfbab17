package node

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const pooled = "pooled"

func TestAVClusterOnANodePool(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	f := newFixture(t)
	f.setParameters("vclusterNodeSelector.pool=tenants", "vclusterTolerations={pool=tenants:NoSchedule,spot}", "loadBalancerPort=6443")
	f.Do("kubectl", "label", "node", "lab", "pool=tenants")
	f.Do("kubectl", "taint", "node", "lab", "pool=tenants:NoSchedule", "spot=yes:NoSchedule")
	step(t, "its pods run on the tainted pool, behind the addon's port", func(f fixture) {
		defer f.Do("kubectl", "taint", "node", "lab", "pool-", "spot-")
		f.Up(bareVCluster(pooled, "expose: LoadBalancer"))
		f.Running(pooled)
		_, err := f.User.StartProbe(f.Context(), pooled, user.Namespace, "worker")
		f.Must(err)
		for _, pod := range slices.Concat(f.pods("vcluster-pooled", "app", "vcluster"), f.pods("vcluster-pooled", "app", "worker")) {
			if pod.Spec.NodeSelector["pool"] != "tenants" {
				f.Errorf("%s has the node selector %v", pod.Name, pod.Spec.NodeSelector)
			}
		}
		f.Must(suite.Contains(string(f.secret(fleet.SecretNamespace, pooled).Data["endpoint"]), f.loadBalancerAddress(pooled)+":6443"))
	})
	step(t, "the hub honours a disruption budget inside the vCluster", honourBudget)
	step(t, "a budget with maxUnavailable lets a node be drained", drainDespiteBudgets)
	step(t, "vela delete leaves nothing", func(f fixture) {
		f.Do("vela", "delete", pooled, "--yes")
		f.expectGone(pooled)
		f.Do("vela", append(f.addonArgs(), "reset={vclusterNodeSelector,vclusterTolerations,loadBalancerPort}")...)
	})
}

// setParameters changes some of the addon's parameters, and keeps the others.
func (f fixture) setParameters(parameters ...string) {
	f.Helper()
	f.Do("vela", append([]string{"addon", "upgrade", "./dist/flotilla"}, parameters...)...)
}

func honourBudget(f fixture) {
	pod := f.pods("vcluster-pooled", "app", "worker")[0]
	evict := func() error {
		eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
		return f.User.Hub.SubResource("eviction").Create(f.Context(), &corev1.Pod{ObjectMeta: pod.ObjectMeta}, eviction)
	}
	f.Must(evict())

	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: "worker"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "worker"}},
		},
	}
	f.Must(f.Cluster(pooled).Create(f.Context(), budget))
	f.Eventually(func() error {
		if err := evict(); !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
			return fmt.Errorf("the hub answers an eviction with %w", err)
		}
		return nil
	})
}
