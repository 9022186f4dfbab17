package node

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/overcommit/webhook"
)

const optedIn = "opted-in"

// hubOvercommit uses KubeVela's own steps. Its certificates last a minute, so they are renewed all along.
func hubOvercommit(mode string) string {
	return `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: crowded}
spec:
  components:
    - name: ratios
      type: resource-overcommit
      properties: {mode: ` + mode + `, limitCPUToMemoryPercent: 200, cpuRequestToLimitPercent: 25, memoryRequestToLimitPercent: 50}
      traits:
        - type: json-patch
          properties: {operations: [{op: add, path: /spec/template/spec/containers/0/args/-, value: --certificate-lifetime=1m}]}
  policies:
    - {name: where, type: topology, properties: {clusters: [local], namespace: overcommit}}
`
}

func TestOvercommitOnTheNode(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "Service mode", func(f fixture) {
		f.Namespace(f.User.Hub, "overcommit", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
		f.Namespace(f.User.Hub, optedIn, suite.OptedIn())
		f.Up(hubOvercommit("Service"))
		f.Running("crowded")
		f.expectOverriddenOnHub()
	})
	step(t, "its pods are replaced, and no admission fails", func(f fixture) {
		finish := f.KeepAdmitting(f.User.Hub, optedIn, suite.Overridden)
		f.Do("kubectl", "rollout", "restart", "deployment", user.OvercommitName, "--namespace=overcommit")
		f.Do("kubectl", "rollout", "status", "deployment", user.OvercommitName, "--namespace=overcommit")
		f.Eventually(func() error {
			log, _ := f.User.Run(f.Context(), "kubectl", "logs", "--namespace=overcommit", "--selector=flotilla.oam.dev/mode=Service", "--tail=-1")
			if strings.Count(log, "The certificate is renewed") < 2 {
				return fmt.Errorf("the replicas have not both renewed:\n%s", log)
			}
			return nil
		})
		finish()
	})
	step(t, "a reboot in Service mode", reboot)
	step(t, "a switch to Localhost mode, and no admission fails", switchToLocalhost)
	step(t, "a reboot in Localhost mode", reboot)
	step(t, "removal", func(f fixture) {
		f.Do("vela", "delete", "crowded", "--yes")
		f.Must(f.Absent(f.User.Hub, "", webhook.RegistrationName, &registrationv1.MutatingWebhookConfiguration{}))
		f.Eventually(func() error { return f.Admits(f.User.Hub, optedIn, suite.Untouched) })
	})
}

func (f fixture) expectOverriddenOnHub() {
	f.Helper()
	f.Eventually(func() error { return f.Admits(f.User.Hub, optedIn, suite.Overridden) })
	f.Must(f.Admits(f.User.Hub, user.Namespace, suite.Untouched))
	large, small := user.LimitedPod(optedIn, "8000m", "16Gi"), user.LimitedPod(optedIn, "500m", "64Mi")
	f.Must(f.User.Hub.Create(f.Context(), large, client.DryRunAll))
	f.Must(user.CheckResources(large.Spec.Containers[0], "cpu 8/32, memory 8Gi/16Gi"))
	f.Must(f.User.Hub.Create(f.Context(), small))
	f.Must(user.CheckResources(small.Spec.Containers[0], "cpu 31m/125m, memory 32Mi/64Mi"))
	f.Do("kubectl", "wait", "--for=condition=Ready", "--namespace="+optedIn, "pod/"+small.Name, "--timeout="+f.Limit.String())
	f.Must(f.User.Hub.Delete(f.Context(), small))
}

func switchToLocalhost(f fixture) {
	finish := f.KeepAdmitting(f.User.Hub, optedIn, suite.Overridden)
	f.Namespace(f.User.Hub, "overcommit", nil)
	f.Up(hubOvercommit("Localhost"))
	f.AwaitStatusContains("crowded", "no node has a control-plane role label")
	f.Do("kubectl", "label", "nodes", "--all", "node-role.kubernetes.io/control-plane=")
	f.Running("crowded")
	f.awaitDeleted("overcommit", "deployment/"+user.OvercommitName)
	finish()
	f.Must(suite.Contains(f.Do("kubectl", "get", "mutatingwebhookconfiguration", webhook.RegistrationName, "--output=jsonpath={..url}"), "https://localhost:9400"+webhook.Path))
	f.expectOverriddenOnHub()

	for _, address := range []string{f.Do("kubectl", "get", "nodes", "--output=jsonpath={.items[0].status.addresses[0].address}"), lab.IngressAddress} {
		if _, err := net.Dial("tcp", address+":9400"); !errors.Is(err, syscall.ECONNREFUSED) {
			f.Errorf("connecting to the port on %s ends with %v, want a refusal", address, err)
		}
	}
}

func reboot(f fixture) {
	began := time.Now().Truncate(time.Second)
	ended, err := f.User.Reboot()
	f.Must(err)
	f.Logf("ended %d processes", ended)
	restarted := func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.RestartCount > 0 && c.State.Running != nil && c.State.Running.StartedAt.After(began)
		})
	}
	f.Eventually(func() error {
		var pods corev1.PodList
		if err := f.User.Hub.List(f.Context(), &pods, client.InNamespace("overcommit")); err != nil || !slices.ContainsFunc(pods.Items, restarted) {
			return errors.Join(err, errors.New("the webhook has not been started again"))
		}
		return f.Admits(f.User.Hub, optedIn, suite.Overridden)
	})
	f.expectOverriddenOnHub()
	// The next step needs KubeVela's own webhook.
	f.Eventually(func() error {
		_, err := f.User.RunOn(f.Context(), f.Edit(hubOvercommit("Service"), "crowded", "trial"), "kubectl", "create", "--dry-run=server")
		return err
	})
}

func TestOvercommitInVClusters(t *testing.T) {
	const staging, prod = "dense-staging", "dense-prod"
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "each set gets its own ratios", func(f fixture) {
		f.Do("vela", "up", "-f", "examples/overcommit.yaml")
		f.Running("dense")
		for cluster, want := range map[string]string{staging: suite.Overridden, prod: "cpu 500m/1, memory 384Mi/512Mi"} {
			f.Namespace(f.Cluster(cluster), user.Namespace, suite.OptedIn())
			f.Eventually(func() error { return f.Admits(f.Cluster(cluster), user.Namespace, want) })
		}
	})
	step(t, "a Knative Service becomes Ready", func(f fixture) {
		f.Up(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: stall}, spec: {
  components: [{name: stall, type: knative-service, properties: {image: "registry.example.com/storefront:1.0",
    environment: {GREETING: cramped}, resources: {cpu: 500m, memory: 512Mi}, autoscaling: {minScale: 1}}}],
  policies: [{name: where, type: topology, properties: {clusters: [dense-staging]}}]}}`)
		f.Running("stall")
		f.expectAnswerSoon(staging, "stall", "cramped")
		var pods corev1.PodList
		f.Must(f.Cluster(staging).List(f.Context(), &pods, client.InNamespace(user.Namespace)))
		containers := pods.Items[0].Spec.Containers
		f.Must(user.CheckResources(containers[0], suite.Overridden))
		f.Must(suite.Contains(pods.Items[0].Annotations["flotilla.oam.dev/asked-resources"], `"queue-proxy":`))
	})
	step(t, "deletion", func(f fixture) {
		f.Do("vela", "delete", "stall", "--yes")
		f.Do("vela", "delete", "dense", "--yes")
		f.expectGone(staging, prod)
	})
}
