package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// stall is the name of an Application and its vCluster.
const stall = "stall"

// stallWith returns the Application, with the given properties of its vCluster.
func stallWith(properties string) string {
	return `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: stall}
spec:
  components:
    - {name: stall, type: vcluster, properties: {` + properties + `}}
    - name: storefront
      type: knative-service
      properties: {image: "registry.example.com/storefront:1.0", port: 8080, environment: {GREETING: open}, autoscaling: {minScale: 1}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusters: [stall]}}
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [stall]}}
      - {name: ship, type: clusterset-deploy, properties: {policies: [where]}}
`
}

func TestPublishing(t *testing.T) {
	var pod types.UID
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "a vCluster that is not published answers at a forwarded port", func(f fixture) {
		f.Up(stallWith(""))
		f.Running(stall)
		pod = f.storefrontPod().UID
		f.expectForwardedPortAnswers(stall, stall)
	})
	step(t, "through the Ingress, once its certificate is right", publishThroughIngress)
	step(t, "no other vCluster gets its hosts", conflictingHosts)
	step(t, "its domain and Knative's values change", changeDomain)
	step(t, "through a load balancer, with TLS", func(f fixture) {
		f.storeCertificate("balanced", "*.balanced.example.com")
		f.Up(stallWith("domain: balanced.example.com, publish: {via: LoadBalancer, tlsSecret: balanced}"))
		f.expectServedAt("https://storefront-default.balanced.example.com")
		f.Must(f.Absent(f.User.Hub, "vcluster-stall", "stall-published", &networkingv1.Ingress{}))
	})
	step(t, "through a Gateway, once there is one", func(f fixture) {
		f.Up(stallWith("domain: gated.example.com, publish: {via: Gateway}"))
		f.AwaitStatusContains(stall, "Publish", "waiting for the Gateway")
		f.Must(f.User.StartGateway(f.Context()))
		f.expectServedAt("http://storefront-default.gated.example.com")
	})
	step(t, "a value that Traefik's chart does not have is refused", func(f fixture) {
		f.Up(stallWith("addons: {traefik: {values: {service: {type: LoadBalancer}}}}"))
		f.Fails(stall, "addons.traefik.values", "service")
	})
	step(t, "unpublished, it leaves no route, and its workload never restarted", func(f fixture) {
		f.Up(stallWith(""))
		f.Running(stall)
		f.Eventually(func() error {
			if left := f.Do("kubectl", "get", "services,ingresses,httproutes,secrets", "--namespace=vcluster-stall", "--output=name"); strings.Contains(left, "published") {
				return fmt.Errorf("the hub still has:\n%s", left)
			}
			return nil
		})
		if now := f.storefrontPod().UID; now != pod {
			f.Errorf("the pod %s was replaced by %s", pod, now)
		}
	})
	step(t, "vela delete leaves nothing", func(f fixture) {
		f.Do("vela", "delete", stall, "--yes")
		f.expectGone(stall)
	})
}

func (f fixture) storefrontPod() corev1.Pod {
	f.Helper()
	return f.pods("vcluster-stall", "serving.knative.dev/service", demo.Service)[0]
}

// storeCertificate stores a certificate that the lab trusts in one of the user's Secrets.
func (f fixture) storeCertificate(name, host string) {
	f.Helper()
	authority, err := pki.LoadAuthority(f.User.Path("pki", "ca.crt"), f.User.Path("pki", "ca.key"))
	f.Must(err)
	pair, err := authority.Issue(name, nil, []string{host})
	f.Must(err)
	folder := f.TempDir()
	certificate, key := filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key")
	f.Must(errors.Join(os.WriteFile(certificate, pair.Cert, 0o600), os.WriteFile(key, pair.Key, 0o600)))
	f.Apply(f.Do("kubectl", "create", "secret", "tls", name, "--cert="+certificate, "--key="+key, "--dry-run=client", "--output=yaml"))
}

// expectServedAt waits for the Application, and for a URL to be printed and to answer.
func (f fixture) expectServedAt(url string) {
	f.Helper()
	f.Running(stall)
	f.Eventually(func() error {
		answer, err := f.curlWaiting(url)
		return errors.Join(err, suite.Contains(answer, "open"), suite.Contains(f.Do("flotilla", "urls", stall), url))
	})
}

func publishThroughIngress(f fixture) {
	f.Up(stallWith("domain: stall.example.com, publish: {tlsSecret: stall}"))
	f.AwaitStatusContains(stall, "Publish", "waiting for the Secret default/stall")
	f.storeCertificate(stall, "stall.example.com")
	f.AwaitStatusContains(stall, "does not cover *.stall.example.com")
	f.storeCertificate(stall, "*.stall.example.com")
	f.expectServedAt("https://storefront-default.stall.example.com")
}

func conflictingHosts(f fixture) {
	const rival = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: VClusterEnvironment, metadata: {name: rival}, spec: {%s}}`
	for spec, want := range map[string]string{
		"domain: stall.example.com, publish: {via: LoadBalancer}":     "domain: *.stall.example.com overlaps",
		"expose: Ingress, host: storefront-default.stall.example.com": "host: storefront-default.stall.example.com:443 overlaps",
	} {
		f.Apply(fmt.Sprintf(rival, spec))
		f.Eventually(func() error {
			accepted := f.Do("kubectl", "get", "vclusterenvironment", "rival", `--output=jsonpath={.status.conditions[?(@.type=="Accepted")]}`)
			return suite.Contains(accepted, "False", want, "leads to vCluster stall")
		})
		f.Must(f.Absent(f.User.Hub, "", "vcluster-rival", &corev1.Namespace{}))
	}
	f.Do("kubectl", "delete", "vclusterenvironment", "rival")
	f.expectServedAt("https://storefront-default.stall.example.com")
}

func changeDomain(f fixture) {
	f.Up(stallWith("domain: moved.example.com, publish: {}, addons: {knative-serving: {values: {config: {autoscaler: {stable-window: 45s}}}}}"))
	f.expectServedAt("http://storefront-default.moved.example.com")
	configs := map[string]map[string]string{}
	for _, name := range []string{"config-autoscaler", "config-domain"} {
		var config corev1.ConfigMap
		f.Must(f.Cluster(stall).Get(f.Context(), client.ObjectKey{Namespace: "knative-serving", Name: name}, &config))
		delete(config.Data, "_example")
		configs[name] = config.Data
	}
	want := map[string]map[string]string{"config-autoscaler": {"stable-window": "45s"}, "config-domain": {"moved.example.com": ""}}
	if diff := cmp.Diff(want, configs); diff != "" {
		f.Errorf("Knative's configuration: -want +got:\n%s", diff)
	}
	f.Must(f.Absent(f.User.Hub, "vcluster-stall", "stall-published", &corev1.Secret{}))
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: user.Namespace, Name: stall}, &corev1.Secret{}))
}
