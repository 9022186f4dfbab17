package node

import (
	"errors"
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// ClusterIP is how every other test's vClusters are reached.
func TestExposure(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "a load balancer whose address comes late", lateAddress)
	step(t, "the same vCluster moves behind the ingress", moveToIngress)
	step(t, "a load balancer whose name comes late, and resolves later", lateName)
	step(t, "deletion leaves no load balancer", func(f fixture) {
		f.Do("kubectl", "delete", "application", "balanced", "named")
		f.expectGone("balanced", "named")
		if left, err := os.ReadDir(f.User.LoadBalancers()); err != nil || len(left) > 0 {
			f.Errorf("load balancers are left: %v, %v", left, err)
		}
	})
}

// awaitHeldLoadBalancer creates a vCluster whose load balancer gets no address yet.
func (f fixture) awaitHeldLoadBalancer(name string) {
	f.Must(os.WriteFile(f.User.LoadBalancerControlFile("vcluster-"+name), nil, 0o600))
	f.Up(bareVCluster(name, "expose: LoadBalancer"))
	f.AwaitStatusContains(name, "Expose", "load balancer vcluster-"+name+"/"+name+"-external")
}

func (f fixture) loadBalancerAddress(name string) string {
	var service corev1.Service
	f.Eventually(func() error {
		err := f.User.Hub.Get(f.Context(), types.NamespacedName{Namespace: "vcluster-" + name, Name: name + "-external"}, &service)
		if err == nil && len(service.Status.LoadBalancer.Ingress) == 0 {
			err = errors.New("the load balancer has no address")
		}
		return err
	})
	return service.Status.LoadBalancer.Ingress[0].IP
}

// expectJoinedAt asks through KubeVela's gateway, which verifies the certificate.
func (f fixture) expectJoinedAt(name, host string) {
	f.Helper()
	f.Running(name)
	if got, want := string(f.secret(fleet.SecretNamespace, name).Data["endpoint"]), fmt.Sprintf("https://%s:443", host); got != want {
		f.Errorf("%s is joined at %s, want %s", name, got, want)
	}
	f.Must(f.Cluster(name).Get(f.Context(), types.NamespacedName{Namespace: user.Namespace, Name: name}, &corev1.ConfigMap{}))
}

func lateAddress(f fixture) {
	f.awaitHeldLoadBalancer("balanced")
	f.Must(os.Remove(f.User.LoadBalancerControlFile("vcluster-balanced")))
	f.expectJoinedAt("balanced", f.loadBalancerAddress("balanced"))
}

func moveToIngress(f fixture) {
	const host = "balanced.lab.test"
	f.Must(f.User.Publish(user.NewName(host, lab.IngressAddress)))
	f.Up(bareVCluster("balanced", "expose: Ingress, host: "+host))
	f.expectJoinedAt("balanced", host)
	f.Eventually(func() error { return f.Absent(f.User.Hub, "vcluster-balanced", "balanced-external", &corev1.Service{}) })
}

func lateName(f fixture) {
	const host = "lb-7.lab.test"
	f.awaitHeldLoadBalancer("named")
	f.Must(os.WriteFile(f.User.LoadBalancerControlFile("vcluster-named"), []byte(host), 0o600))
	f.AwaitStatusContains("named", "DNS", host)
	f.Must(f.User.Publish(user.NewName(host, f.loadBalancerAddress("named"))))
	f.expectJoinedAt("named", host)
}
