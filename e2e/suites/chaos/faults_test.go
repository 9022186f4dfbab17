package chaos

import (
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// cutOff is long enough for a cluster to be reported unreachable.
const cutOff = 40 * time.Second

// A fault returns as soon as it has broken something, and does not wait for recovery.
type fault struct {
	name   string
	strike func(*run)
}

var faults = []fault{
	{"kill Flotilla's leader", (*run).killLeader},
	{"kill vela-core", func(r *run) { r.killPod("vela-system", "kubevela-vela-core-") }},
	{"kill the gateway", func(r *run) { r.killPod("vela-system", "kubevela-cluster-gateway-") }},
	{"kill Crossplane", func(r *run) { r.killPod("crossplane-system", "crossplane-") }},
	{"kill the hub's API server", func(r *run) {
		r.Eventually(func() error {
			_, err := r.User.KillDaemon(lab.HubAPIServer)
			return err
		})
	}},
	{"cut two members off", func(r *run) {
		for _, i := range r.random.Perm(len(r.proxies))[:2] {
			r.proxies[i].Hang()
			time.AfterFunc(cutOff, r.proxies[i].Restore)
		}
	}},
}

// killLeader leaves the Lease alone, so that the other replica must take it over.
func (r *run) killLeader() {
	r.Eventually(func() error {
		var lease coordinationv1.Lease
		if err := r.User.Hub.Get(r.Context(), types.NamespacedName{Namespace: "flotilla-system", Name: "flotilla"}, &lease); err != nil {
			return err
		}
		leader, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
		return r.killOne("flotilla-system", func(pod string) bool { return pod == leader })
	})
}

func (r *run) killPod(namespace, prefix string) {
	r.Eventually(func() error {
		return r.killOne(namespace, func(pod string) bool { return strings.HasPrefix(pod, prefix) && !strings.Contains(pod, "rbac-manager") })
	})
}

// killOne also deletes the pod. Otherwise, after a few kills, the kubelet would back off for minutes before restarting
// it.
func (r *run) killOne(namespace string, is func(pod string) bool) error {
	var pods corev1.PodList
	if err := r.User.Hub.List(r.Context(), &pods, client.InNamespace(namespace)); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if is(pod.Name) && pod.DeletionTimestamp == nil {
			if err := r.User.KillPod(pod.UID); err != nil {
				return err
			}
			return r.User.Hub.Delete(r.Context(), &pod, client.GracePeriodSeconds(0))
		}
	}
	return fmt.Errorf("%s has no such pod", namespace)
}
