package hub

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// register applies the ClusterRegistration NAME, with no Application.
func (f fixture) register(config *clientcmdapi.Config, parameters string) {
	f.Helper()
	f.Must(f.User.StoreKubeconfig(f.Context(), f.name, config))
	f.Apply(f.fill(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterRegistration, metadata: {name: NAME},
  spec: {forProvider: {kubeconfigSecretRef: {namespace: default, name: NAME}, ` + parameters + `}}}`))
}

// registrationIs waits until the registration's current generation has a condition with the given status, and a
// message that contains every fragment.
func (f fixture) registrationIs(condition xpv1.ConditionType, status corev1.ConditionStatus, fragments ...string) (r *v1alpha1.ClusterRegistration) {
	f.Helper()
	f.Eventually(func() error {
		r = &v1alpha1.ClusterRegistration{}
		if err := f.User.Hub.Get(f.Context(), types.NamespacedName{Name: f.name}, r); err != nil {
			return err
		}
		if r.Status.ObservedGeneration != r.Generation || r.GetCondition(condition).Status != status {
			return fmt.Errorf("%s is not %s at generation %d: %+v", condition, status, r.Generation, r.Status)
		}
		return suite.Contains(r.Status.AtProvider.Message, f.fillAll(fragments)...)
	})
	return r
}

func (f fixture) fillAll(texts []string) (filled []string) {
	for _, text := range texts {
		filled = append(filled, f.fill(text))
	}
	return filled
}

func (f fixture) clusterSecret() *corev1.Secret {
	f.Helper()
	secret := &corev1.Secret{}
	f.Must(f.User.Hub.Get(f.Context(), types.NamespacedName{Namespace: fleet.SecretNamespace, Name: f.name}, secret))
	return secret
}

// onMember runs kubectl on member3.
func (f fixture) onMember(args ...string) string {
	f.Helper()
	return f.Do("kubectl", append([]string{"--context=member3"}, f.fillAll(args)...)...)
}

func (f fixture) applyOnMember(manifests string) {
	f.Helper()
	_, err := f.User.RunOn(f.Context(), f.fill(manifests), "kubectl", "--context=member3", "apply")
	f.Must(err)
}

func TestAJoinWaitsWhileAProxyServesItsOwnCertificate(t *testing.T) {
	f := parallel(t, "proxied")
	config := f.kubeconfig("member3")
	endpoint, err := user.NewLateEndpoint(config, ownPort())
	f.Must(err)
	stranger, err := pki.NewAuthority("ingress")
	f.Must(err)
	fallback, err := tls.X509KeyPair(stranger.Cert, stranger.Key)
	f.Must(err)
	listener, err := net.Listen("tcp", strings.TrimPrefix(config.Clusters["member3"].Server, "https://"))
	f.Must(err)
	ingress := &httptest.Server{
		Listener: listener, Config: &http.Server{ErrorLog: log.New(io.Discard, "", 0)},
		TLS: &tls.Config{Certificates: []tls.Certificate{fallback}},
	}
	ingress.StartTLS()
	defer ingress.Close()

	f.register(config, "proxied: true, dnsTimeout: 2s")
	f.registrationIs("Ready", "False", "does not cover", "after 2s", "pass TLS through")
	f.register(config, "proxied: true, attempts: 1")
	f.registrationIs("Ready", "False", "does not cover")
	ingress.Close()
	f.Must(endpoint.Open(t.Context()))
	f.registrationIs("Ready", "True")
}

// servedPod has the objects that a node would create for a Service whose pod is one of the test's servers. In a
// hub-only lab, addresses in the Service range are local.
const servedPod = `{apiVersion: v1, kind: Pod, metadata: {namespace: NAME, name: web}, spec: {containers: [{name: web, image: none}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: NAME, name: web}, spec: {ports: [{port: 80, targetPort: PORT}]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {namespace: NAME, name: web},
  subsets: [{addresses: [{ip: ADDRESS, targetRef: {kind: Pod, namespace: NAME, name: web}}], ports: [{port: PORT}]}]}`

const gadgets = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.checks.test},
  spec: {group: checks.test, scope: Namespaced, names: {kind: Gadget, plural: gadgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func TestARegistrationChecksServicesAndConditions(t *testing.T) {
	f := parallel(t, "checked")
	f.onMember("create", "namespace", "NAME")
	f.register(f.kubeconfig("member3"), `checks: [
    {name: site, namespace: NAME, services: [{name: web, port: 80, path: /}]},
    {name: parts, namespace: NAME, conditions: [{apiVersion: checks.test/v1, resource: gadgets, type: Healthy}]}]`)
	f.registrationIs("Ready", "False", "site is waiting for Service web to answer GET / (status 404)", "gadgets of checks.test/v1 to be served")

	address := f.onMember("get", "service", "kubernetes", "-o", "jsonpath={.spec.clusterIP}")
	port := strconv.Itoa(ownPort())
	listener, err := net.Listen("tcp", net.JoinHostPort(address, port))
	f.Must(err)
	var status atomic.Int32
	status.Store(http.StatusFound)
	web := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "https://127.0.0.1:6446/version") // This would answer 200.
		w.WriteHeader(int(status.Load()))
	})}}
	web.Start()
	defer web.Close()
	f.applyOnMember(strings.NewReplacer("ADDRESS", address, "PORT", port).Replace(servedPod))
	f.onMember("-n", "NAME", "patch", "pod", "web", "--subresource=status", "-p", fmt.Sprintf(`{"status": {"podIP": %[1]q, "podIPs": [{"ip": %[1]q}]}}`, address))
	f.applyOnMember(gadgets)
	f.awaitEstablished("member3", "gadgets.checks.test")
	const gadget = `{apiVersion: checks.test/v1, kind: Gadget, metadata: {namespace: NAME, name: one}, status: {conditions: [{type: Healthy, status: "%s"}]}}`
	f.applyOnMember(fmt.Sprintf(gadget, "False"))
	f.registrationIs("Ready", "False", "GET / (status 302)", "parts is waiting for gadgets NAME/one to be Healthy")

	status.Store(http.StatusNoContent)
	f.applyOnMember(fmt.Sprintf(gadget, "True"))
	if passed := f.registrationIs("Ready", "True").Status.AtProvider.PassedChecks; len(passed) != 2 {
		t.Errorf("want both checks passed, got %v", passed)
	}

	// An upgrade breaks the site. The first status of the new generation must report that.
	status.Store(http.StatusServiceUnavailable)
	f.Do("kubectl", "patch", "clusterregistration", f.name, "--type=json", "-p", `[{"op": "add", "path": "/spec/forProvider/checks/0/revision", "value": 1}]`)
	var upgraded v1alpha1.ClusterRegistration
	f.Eventually(func() error {
		err := f.User.Hub.Get(t.Context(), types.NamespacedName{Name: f.name}, &upgraded)
		if err == nil && upgraded.Status.ObservedGeneration != upgraded.Generation {
			return errors.New("the new generation has no status")
		}
		return err
	})
	if passed := upgraded.Status.AtProvider.PassedChecks; slices.Contains(passed, "site") {
		t.Errorf("a check passed from before the upgrade: %v", passed)
	}
}

// statusUpdates counts the requests, with or without effect, to update any registration's status.
func (f fixture) statusUpdates() (count float64) {
	f.Helper()
	for line := range strings.Lines(f.Do("kubectl", "get", "--raw", "/metrics")) {
		if suite.Contains(line, "apiserver_request_total{", `resource="clusterregistrations"`, `subresource="status"`) == nil {
			n, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			f.Must(err)
			count += n
		}
	}
	return count
}

// This test is not parallel, because the hub counts the requests for all registrations together.
func TestAnIdleRegistrationWritesNothing(t *testing.T) {
	f := fixture{suite.New(t, limit), "idle"}
	var checks, writes atomic.Int32
	config := f.proxyToHub(func(r *http.Request) bool {
		if r.Method != http.MethodGet {
			writes.Add(1)
		} else if r.URL.Path == "/api/v1/secrets" {
			checks.Add(1)
		}
		return true
	})
	f.Apply(f.pullSecret("Opaque", "one"))
	f.register(config, "secrets: [{namespace: default, name: NAME-pull, namespaces: [NAME]}]")
	before, secret, written := f.registrationIs("Ready", "True"), f.clusterSecret(), writes.Load()

	f.Eventually(func() error {
		updates := f.statusUpdates()
		for range 3 { // Updating the source triggers a reconcile, as the next poll would.
			seen := checks.Load()
			f.Do("kubectl", "annotate", "--overwrite", "secret", "idle-pull", fmt.Sprint("touched=", seen))
			f.Eventually(func() error {
				if checks.Load() == seen {
					return errors.New("the controller has not checked again")
				}
				return nil
			})
		}
		if now := f.statusUpdates(); updates == 0 || now != updates {
			return fmt.Errorf("status updates went from %.0f to %.0f", updates, now)
		}
		return nil
	})
	if f.registrationIs("Ready", "True").ResourceVersion != before.ResourceVersion || f.clusterSecret().ResourceVersion != secret.ResourceVersion {
		t.Error("the registration or the cluster's Secret was written")
	}
	if more := writes.Load() - written; more != 0 {
		t.Errorf("the cluster got %d writes", more)
	}
	if events := f.Do("kubectl", "get", "events", "-A", "-o", "name", "--field-selector=involvedObject.uid="+string(before.UID)); events != "" {
		t.Errorf("want no events, got %s", events)
	}
	f.Do("kubectl", "delete", "clusterregistration", f.name)
}
