package node

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/rights"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const crashingDeployment = `type: k8s-objects, properties: {objects: [{apiVersion: apps/v1, kind: Deployment, spec: {
    selector: {matchLabels: {app: %[1]s}},
    template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "registry.example.com/storefront:crashes"}]}}}}]}`

func TestAStatusQuotesLogsOnlyWithTheRightToReadThem(t *testing.T) {
	const logged = "the shelves have collapsed"
	f := newFixture(t)
	deploys := []string{rights.Rule("get, create, patch, delete", "deployments"), rights.Rule("list", "replicasets, pods")}
	denied, allowed := f.NewAuthor("logs-denied", deploys...), f.NewAuthor("logs-allowed", append(deploys, rights.Rule("get", "pods/log"))...)
	for _, a := range []rights.Author{denied, allowed} {
		a.Deploy(a.Application(fmt.Sprintf(crashingDeployment, a.Username), rights.ToBoth))
	}
	for _, cluster := range rights.BothClusters {
		f.ClusterStatus(allowed.Username+"-ship", cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "exit code 3", logged)
		f.ClusterStatus(denied.Username+"-ship", cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "exit code 3")
	}
	shown := f.Do("kubectl", "get", "application/"+denied.Username, "clustersetrollout/"+denied.Username+"-ship", "--output=yaml")
	for _, object := range []string{denied.Username, denied.Username + "-ship"} {
		shown += f.Do("kubectl", "get", "events", "--field-selector=involvedObject.name="+object, "--output=yaml")
	}
	if suite.Contains(shown, logged) == nil {
		t.Errorf("a log is shown that the author may not read:\n%s", shown)
	}
	f.Do("kubectl", "delete", "application", denied.Username, allowed.Username)
}

// Only on a node do vela-core and the controller have different addresses.
func TestTheControllerSendsNoRequestForADefinition(t *testing.T) {
	f := newFixture(t)
	var callers sync.Map
	f.ExpectHTTPCallRefused(f.Serve(func(_ http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.RemoteAddr)
		callers.Store(host, true)
	}))

	addresses := func(namespace, selector string) []string {
		return strings.Fields(f.Do("kubectl", "get", "pods", "--namespace="+namespace, "--selector="+selector, "--output=jsonpath={.items[*].status.podIP}"))
	}
	// KubeVela renders an Application to admit it, which shows that a call would be seen.
	if _, called := callers.Load(addresses("vela-system", "app.kubernetes.io/name=vela-core")[0]); !called {
		t.Error("not even vela-core has called the server")
	}
	for _, address := range addresses("flotilla-system", "app.oam.dev/component=flotilla") {
		if _, called := callers.Load(address); called {
			t.Errorf("the controller at %s has called the server", address)
		}
	}
}

func TestOurPodsAreRestricted(t *testing.T) {
	f := newFixture(t)
	ours := map[string][]corev1.PodSpec{}
	for _, chart := range []string{"knative-serving", "net-istio", "prometheus", "traefik"} {
		ours[chart] = f.PodsIn(f.Do("sh", "-c", `helm template "$0" 2>/dev/null`, "oci://"+lab.Registry+"/charts/"+chart))
	}
	// The controller has two replicas, and Crossplane runs our function and provider-helm for us.
	for namespace, label := range map[string]string{"flotilla-system": "app.oam.dev/component", "crossplane-system": "pkg.crossplane.io/revision"} {
		var running corev1.PodList
		if f.Must(f.User.Hub.List(t.Context(), &running, client.InNamespace(namespace), client.HasLabels{label})); len(running.Items) != 2 {
			t.Errorf("%s has %d pods of ours, want 2", namespace, len(running.Items))
		}
		for _, pod := range running.Items {
			ours[pod.Name] = []corev1.PodSpec{pod.Spec}
		}
	}
	f.ExpectRestricted(ours)
}
