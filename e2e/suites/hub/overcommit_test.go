package hub

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/overcommit/webhook"
)

const overcommitApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: dense, annotations: {app.oam.dev/reconcile-interval: 10s}}
spec:
  components:
    - name: ratios
      type: resource-overcommit
      properties: {mode: Localhost, limitCPUToMemoryPercent: 200, cpuRequestToLimitPercent: 25, memoryRequestToLimitPercent: 50}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [dense-staging, dense-prod], namespace: dense}}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSetName: dense-prod
            manifestOverrides:
              - resourceIdentifier: {kind: ConfigMap, name: ratios}
                override: {mergePatch: {data: {memoryRequestToLimitPercent: "75"}}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}
`

const optedIn = "dense-tenant"

// An overcommitFixture runs the webhook on member1 as staging, and on member2 as prod. The members share the lab's
// loopback interface, so each server gets its own port.
type overcommitFixture struct {
	fixture
	staging, prod *user.Webhook
	port          int
}

func TestOvercommit(t *testing.T) {
	f := &overcommitFixture{fixture: parallel(t, "dense"), port: ownPort()}
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	for _, part := range []func(){
		f.refuseBadRatios, f.registerOnceServing, f.overridePods, f.admitAsPreviewed, f.rejectBadRequests,
		f.exemptAsAKSDoes, f.renewUnderLoad, f.keepLastGoodRatios, f.failClosed, f.changeRatios, f.expectStillExempt, f.removeComponent,
	} {
		part()
	}
}

func (f *overcommitFixture) start(member string, port int, flags ...string) (w *user.Webhook) {
	f.Helper()
	f.Eventually(func() (err error) {
		w, err = f.User.StartWebhook(f.Context(), member, f.name, append(flags, fmt.Sprint("--port=", port))...)
		return err
	})
	return w
}

func (f *overcommitFixture) refuseBadRatios() {
	f.Refused(f.Edit(overcommitApplication, "Percent: 25", "Percent: 101"), "cpuRequestToLimitPercent is 101", "from 1 to 100")
	f.Up(f.Edit(overcommitApplication, `"75"`, `"0"`))
	f.Fails(f.name, `set "dense-prod"`, `data.memoryRequestToLimitPercent: "0" is not a whole number from 1 to 100`)
	f.Must(f.Absent(f.Cluster("member1"), f.name, "ratios", &corev1.ConfigMap{}))
}

func (f *overcommitFixture) registerOnceServing() {
	f.Up(overcommitApplication)
	member := f.Cluster("member1")
	f.Namespace(member, optedIn, suite.OptedIn())
	f.Namespace(f.Cluster("member2"), optedIn, suite.OptedIn())
	f.Eventually(func() error { return f.Webhooks(member) })
	f.staging, f.prod = f.start("member1", f.port), f.start("member2", ownPort())
	f.Eventually(func() error { return f.Webhooks(member, "probe."+webhook.RegistrationName) })
	f.Must(f.Admits(member, optedIn, suite.Untouched))

	f.Eventually(func() error { return f.staging.ReportReady(f.Context()) })
	f.Eventually(func() error { return f.prod.ReportReady(f.Context()) })
	f.Running(f.name)
	f.Must(f.Webhooks(member, webhook.RegistrationName))
	image := f.Do("kubectl", "--context=member1", "get", "daemonset", user.OvercommitName, "--namespace=dense", "--output=jsonpath={..image}")
	f.Must(suite.Contains(image, "registry.example.com/flotilla/flotilla-overcommit:v"))
}

func (f *overcommitFixture) overridePods() {
	member := f.staging.Member
	f.Eventually(func() error { return f.Admits(member, optedIn, suite.Overridden) })
	f.Eventually(func() error { return f.Admits(f.prod.Member, optedIn, "cpu 250m/1, memory 384Mi/512Mi") })

	runLevel := func(key, level string) map[string]string {
		return map[string]string{overcommit.LabelEnabled: "true", key: level}
	}
	for namespace, labels := range map[string]map[string]string{
		"dense-plain": nil, f.name: suite.OptedIn(), "kube-system": suite.OptedIn(),
		"dense-level-0": runLevel("openshift.io/run-level", "0"), "dense-level-1": runLevel("runlevel", "1"),
	} {
		f.Namespace(member, namespace, labels)
		f.Must(f.Admits(member, namespace, suite.Untouched))
	}

	// A pod that was created before its namespace opted in can still be updated.
	old := user.LimitedPod("dense-plain", "500m", "512Mi")
	f.Must(member.Create(f.Context(), old))
	f.Namespace(member, old.Namespace, suite.OptedIn())
	f.Eventually(func() error { return f.Admits(member, old.Namespace, suite.Overridden) })
	old.Labels = map[string]string{"edited": "true"}
	f.Must(member.Update(f.Context(), old))
	f.Must(user.CheckResources(old.Spec.Containers[0], suite.Untouched))
}

// Each of these pods either relies on the API server's defaults, or would violate a LimitRange if the rules used
// only the ratios.
const edgeCaseLimits, edgeCasePods = `
{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, max: {cpu: "3"}, default: {memory: 300M}, maxLimitRequestRatio: {memory: 1100m}}]}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: b}, spec: {limits: [{type: Pod, max: {cpu: "4"}}]}}
`, `
{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: exact-ratio}, spec: {containers: [{name: a, image: a, resources: {limits: {memory: 1100Mi}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: fraction}, spec: {containers: [{name: a, image: a, resources: {limits: {memory: 1.1Gi}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: sidecar, annotations: {kept: "yes"}}, spec: {securityContext: {seLinuxChangePolicy: Recursive},
  initContainers: [{name: s, image: a, restartPolicy: Always, resources: {limits: {memory: 2Gi}}}, {name: i, image: a, resources: {limits: {memory: 1Gi}}}],
  containers: [{name: a, image: a, resources: {limits: {memory: 8Gi}}}]}}
`

func (f *overcommitFixture) admitAsPreviewed() {
	const namespace = "dense-limited"
	f.Namespace(f.staging.Member, namespace, suite.OptedIn())
	run := func(text, name string, args ...string) (string, error) {
		return f.User.RunOn(f.Context(), text, name, append(args, "--namespace="+namespace, "--output=json")...)
	}
	_, err := run(edgeCaseLimits, "kubectl", "--context=member1", "apply")
	f.Must(err)
	out, err := run(edgeCaseLimits+"---"+edgeCasePods, "flotilla", "overcommit",
		"--limit-cpu-to-memory-percent=200", "--cpu-request-to-limit-percent=25", "--memory-request-to-limit-percent=50")
	f.Must(err)
	var previewed []corev1.Pod
	f.Must(json.Unmarshal([]byte(out), &previewed))
	summary := func(pods []corev1.Pod) (all []any) {
		for _, p := range pods {
			all = append(all, p.Name, p.Annotations["kept"], p.Annotations[overcommit.AnnotationOriginalResources])
			for _, c := range append(p.Spec.InitContainers, p.Spec.Containers...) {
				all = append(all, c.Resources)
			}
		}
		return all
	}
	f.Eventually(func() error {
		var admitted corev1.PodList
		if out, err = run(edgeCasePods, "kubectl", "--context=member1", "apply", "--dry-run=server"); err != nil {
			return err
		}
		// A warning about the fractional byte comes first.
		f.Must(json.Unmarshal([]byte(out[strings.Index(out, "{\n"):]), &admitted))
		if diff := cmp.Diff(summary(admitted.Items), summary(previewed)); diff != "" {
			return fmt.Errorf("(-admitted +previewed):\n%s", diff)
		}
		// This field is newer than our Kubernetes libraries, and must survive the webhook.
		return suite.Contains(out, `"seLinuxChangePolicy": "Recursive"`)
	})
}

// call sends a request to staging's server on a new connection, and returns the response and the server's
// certificate.
func (f *overcommitFixture) call(token, body string) (answer string, served *x509.Certificate) {
	f.Helper()
	request, err := http.NewRequestWithContext(f.Context(), http.MethodPost, fmt.Sprintf("https://127.0.0.1:%d%s", f.port, webhook.Path), strings.NewReader(body))
	f.Must(err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	f.Must(err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	f.Must(err)
	return response.Status + ": " + string(text), response.TLS.PeerCertificates[0]
}

func (f *overcommitFixture) rejectBadRequests() {
	for _, c := range []struct{ token, body, want string }{
		{f.staging.Token, "{}", "403 Forbidden: system:serviceaccount:dense:flotilla-overcommit may not create"},
		{"made-up", "{}", "401 Unauthorized"},
		{"", "{", "400 Bad Request: the request is not an AdmissionReview"},
		{"", strings.Repeat(" ", 5<<20), "413 Request Entity Too Large: the request is over the limit of 4 MiB"},
	} {
		answer, _ := f.call(c.token, c.body)
		f.Must(suite.Contains(answer, c.want))
	}
	f.Must(f.Admits(f.staging.Member, optedIn, suite.Overridden))
}

// restartStagingServer restarts the server, and waits until the API server trusts the new one.
func (f *overcommitFixture) restartStagingServer(flags ...string) {
	f.Helper()
	f.Must(f.staging.Stop())
	f.staging = f.start("member1", f.port, flags...)
	f.Eventually(func() error { return f.Admits(f.staging.Member, optedIn, suite.Overridden) })
}

// renewUnderLoad admits pods while the certificate is renewed and KubeVela repairs drift. It deletes a Role to see
// when the repair has run. The certificate is replaced after five eighths of its lifetime, which is 45 s before it
// expires.
func (f *overcommitFixture) renewUnderLoad() {
	f.restartStagingServer("--certificate-lifetime=2m")
	_, first := f.call("", "")
	finish := f.KeepAdmitting(f.staging.Member, optedIn, suite.Overridden)
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: f.name, Name: user.OvercommitName + "-hostnetwork"}}
	f.Must(f.staging.Member.Delete(f.Context(), role))
	f.Eventually(func() error { return f.staging.Member.Get(f.Context(), client.ObjectKeyFromObject(role), role) })
	f.Eventually(func() error {
		_, served := f.call("", "")
		// The API server reuses its connection, so admissions alone would not show an untrusted certificate.
		f.expectTrusted(served)
		if served.Equal(first) {
			return errors.New("the server still has its first certificate")
		}
		return nil
	})
	finish()
	f.restartStagingServer()
}

func (f *overcommitFixture) expectTrusted(served *x509.Certificate) {
	f.Helper()
	var registration registrationv1.MutatingWebhookConfiguration
	f.Must(f.staging.Member.Get(f.Context(), client.ObjectKey{Name: webhook.RegistrationName}, &registration))
	trusted, err := cert.ParseCertsPEM(registration.Webhooks[0].ClientConfig.CABundle)
	f.Must(err)
	if !slices.ContainsFunc(trusted, served.Equal) {
		f.Fatal("the server has a certificate that the API server does not trust")
	}
}

func (f *overcommitFixture) keepLastGoodRatios() {
	const warning = `keeping the last good ratios; ConfigMap dense/ratios: data.cpuRequestToLimitPercent: "lots" is not a whole number`
	pod, err := json.Marshal(user.LimitedPod(optedIn, "500m", "512Mi"))
	f.Must(err)
	// KubeVela may repair the ConfigMap at any moment, so each attempt makes it invalid again.
	warns := func() error {
		f.Do("kubectl", "--context=member1", "patch", "configmap", "ratios", "--namespace=dense", `--patch={"data": {"cpuRequestToLimitPercent": "lots"}}`)
		out, _ := f.User.RunOn(f.Context(), f.Edit(string(pod), `{"metadata"`, `{"apiVersion":"v1","kind":"Pod","metadata"`),
			"kubectl", "--context=member1", "create", "--dry-run=server", "--output=jsonpath={..requests}")
		return suite.Contains(out, "Warning: resource-overcommit is "+warning, `{"cpu":"250m","memory":"256Mi"}`)
	}
	f.Eventually(warns)
	f.Must(f.staging.Stop())
	f.staging = f.start("member1", f.port)
	f.Eventually(warns)
}

func (f *overcommitFixture) failClosed() {
	f.Must(f.staging.Stop())
	f.Must(suite.Contains(fmt.Sprint(f.Admits(f.staging.Member, optedIn, suite.Overridden)), "failed calling webhook"))
	f.Must(f.Admits(f.staging.Member, "kube-system", suite.Untouched))
	f.staging = f.start("member1", f.port)
	f.Eventually(func() error { return f.Admits(f.staging.Member, optedIn, suite.Overridden) })
}

// changeRatios expects the new ratios to be in effect as soon as the rollout has finished.
func (f *overcommitFixture) changeRatios() {
	f.Up(f.Edit(overcommitApplication, "limitCPUToMemoryPercent: 200, cpuRequestToLimitPercent: 25", "cpuRequestToLimitPercent: 10"))
	f.Running(f.name)
	f.Must(f.Admits(f.staging.Member, optedIn, "cpu 50m/500m, memory 256Mi/512Mi"))
	f.Must(f.Admits(f.prod.Member, optedIn, "cpu 50m/500m, memory 384Mi/512Mi"))

	f.Up(f.Edit(overcommitApplication, `"75"`, "null"))
	f.Running(f.name)
	f.Must(f.Admits(f.prod.Member, optedIn, "cpu 250m/1, memory 512Mi/512Mi"))
}

func (f *overcommitFixture) exemptAsAKSDoes() {
	f.Do("kubectl", "--context=member1", "patch", "mutatingwebhookconfiguration", webhook.RegistrationName, "--type=json",
		`--patch=[{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}}]`)
}

// expectStillExempt checks that AKS's selector expression has survived restarts, a renewal, drift repair and new
// revisions.
func (f *overcommitFixture) expectStillExempt() {
	f.Must(suite.Contains(f.Do("kubectl", "--context=member1", "get", "mutatingwebhookconfiguration", webhook.RegistrationName, "--output=jsonpath={..key}"), "kubernetes.azure.com/managedby"))
}

func (f *overcommitFixture) removeComponent() {
	f.Do("vela", "delete", f.name, "--yes")
	for _, w := range []*user.Webhook{f.staging, f.prod} {
		f.Eventually(func() error { return f.Admits(w.Member, optedIn, suite.Untouched) })
		f.Must(w.Stop())
		f.Must(f.Absent(w.Member, "", webhook.RegistrationName, &registrationv1.MutatingWebhookConfiguration{}))
	}
}
