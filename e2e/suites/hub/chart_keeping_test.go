package hub

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/registry"
	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/tools/oci"
)

// chartApplication returns the shop's Application as a file would have it.
func (s *shop) chartApplication() string {
	return s.fill(fmt.Sprintf(`---
# The shop
{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: NAME, namespace: %s},
  spec: {components: %s, policies: %s, workflow: {steps: %s}}}`, user.Namespace, list(s.components...), list(s.policies...), list(s.steps...)))
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestARollbackRestoresItsPasswordAndReadsOtherSecretsAgain(t *testing.T) {
	const login = "Secret/login"
	s := newShop(t, "looked-up", "member2")
	repository := s.newChartServer()
	repository.publish("stable",
		`# {{ $password := dig "data" "password" (randAlphaNum 24 | b64enc) (lookup "v1" "Secret" .Release.Namespace "login") | b64dec }}`,
		`# {{ $token := dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace "vault") | b64dec }}`,
		`# {{ $zone := dig "data" "zone" "" (lookup "v1" "ConfigMap" .Release.Namespace "site") }}`,
		secret("login", `password: "{{ .Values.password | default $password }}", token: "{{ $token }}", zone: "{{ $zone }}"`))
	s.create("member2", namespace("NAME"))
	s.create("member2", `{apiVersion: v1, kind: Secret, metadata: {name: vault, namespace: NAME}, stringData: {token: first}}`)
	s.create("member2", `{apiVersion: v1, kind: ConfigMap, metadata: {name: site, namespace: NAME}, data: {zone: east}}`)
	s.policies.drop("staging")
	s.steps, s.components = parts{step("prod", "")}, parts{storeChart(repository.source("stable"))}
	s.ship()
	generated, _, _ := unstructured.NestedString(s.get("member2", login).Object, "data", "password")
	expect := func(password, token, zone string) {
		t.Helper()
		s.awaitField("member2", login, "data", fmt.Sprintf("map[password:%s token:%s zone:%s]", password, inBase64(token), inBase64(zone)))
	}

	s.components = parts{storeChart(repository.source("stable"), "values: {password: chosen}")}
	s.ship()
	s.change("member2", "Secret/vault", `{"stringData": {"token": "rotated"}}`)
	s.change("member2", "ConfigMap/site", `{"data": {"zone": "west"}}`)
	s.change("member2", login, `{"stringData": {"password": "by-hand"}}`)
	expect(inBase64("chosen"), "first", "east")

	s.components = parts{storeChart(repository.source("stable"), "values: {unrelated: 1}")}
	s.ship()
	expect(inBase64("chosen"), "rotated", "west")

	s.Do("flotilla", "rollback", s.name, "--to="+s.revision(1), "--wait")
	expect(generated, "rotated", "east")
}

func TestAChartKeepsItsValuesFromKubeVelaAndIsNotHandedBackWithThem(t *testing.T) {
	const login = "Secret/login"
	s := newShop(t, "adopted-chart", "member2")
	repository := s.newChartServer()
	repository.publish("stable", `# {{ $ca := genCA "ca" 9 }}{{ $cert := genSignedCert "web" nil (list "web") 9 $ca }}`, configMap("settings", `version: "{{ .Values.version }}"`),
		`{{ if .Values.given }}`+secret("login", "password: given")+`{{ else }}`+secret("login",
			`ca: {{ quote $ca.Cert }}, cert: {{ quote $cert.Cert }}, key: {{ quote $cert.Key }}, made: "{{ now.UnixNano }}", password: "{{ randAlpha 9 | sha256sum }}"`)+`{{ end }}`)
	s.create("member2", namespace("NAME"))
	s.Apply(s.fill(namespace("NAME"))) // KubeVela installs the chart on the hub too.
	s.deleteAtEnd(s.parse(namespace("NAME")))
	s.policies = parts{"{name: prod, type: topology, properties: {clusters: [member2], namespace: NAME}}"}
	builtIn, release := parts{"{name: prod, type: deploy, properties: {policies: [prod]}}"}, "release: {name: NAME, namespace: NAME}"
	s.steps, s.components = builtIn, parts{storeChart(repository.source("stable"), release, "values: {version: VERSION}")}
	s.apply()
	s.Running(s.name)
	before := s.get("member2", login).Object["data"]

	s.steps = parts{step("prod", "")}
	s.ship()
	s.expectField("member2", theSettings, "data.version", "2")
	if diff := cmp.Diff(before, s.get("member2", login).Object["data"]); diff != "" {
		t.Errorf("taking the chart over has changed its Secret:\n%s", diff)
	}

	s.steps = builtIn
	refusal := []string{"would replace the passwords", "component store", "Secret " + s.name + "/login on cluster member2", "flotilla.oam.dev/regenerate: store"}
	out, err := s.User.RunOn(t.Context(), s.chartApplication(), "kubectl", "apply", "--dry-run=server")
	s.Must(suite.Contains(fmt.Sprint(out, err), refusal...))
	s.exitsOn(s.chartApplication(), "validate", 1, refusal...)

	s.steps, s.components = parts{step("prod", "")}, parts{storeChart(repository.source("stable"), release, "values: {given: true}")}
	s.ship()
	s.steps = builtIn
	_, err = s.User.RunOn(t.Context(), s.chartApplication(), "kubectl", "apply", "--dry-run=server")
	s.Must(err)
}

func TestAnEditToValuesThatOnlyAPolicyNamesTakesTheSameGates(t *testing.T) {
	s := newShop(t, "policy-values", "member2")
	repository := s.newChartServer()
	repository.publish("stable", configMap("settings", `greeting: "{{ .Values.greeting }}"`))
	greet := func(greeting string) {
		s.Apply(s.fill(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME-values, namespace: %s}, data: {values.yaml: "greeting: %s"}}`, user.Namespace, greeting)))
	}
	greet("hello")
	s.components = parts{storeChart(repository.source("stable"))}
	s.policies.put(storeOverride("valuesFrom: [{kind: ConfigMap, name: NAME-values}]"))
	s.steps = parts{step("staging", "", "store"), step("prod", needsApproval, "store")}
	s.shipApproved()

	greet("hi")
	s.awaitField("member1", theSettings, "data.greeting", "hi")
	s.RolloutStatus(s.rollout, v1alpha1.ReasonAwaitingApproval)
	s.AwaitStatusContains(s.name, "runningWorkflow")
	s.expectField("member2", theSettings, "data.greeting", "hello")
	s.approve()
	s.awaitField("member2", theSettings, "data.greeting", "hi")
	s.shipped()

	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack)
	s.expectField("member2", theSettings, "data.greeting", "hello")
}

func TestValidateAcceptsTheChartsThatKubeVelasWebhookDoes(t *testing.T) {
	s := newShop(t, "chart-admission", "member2")
	repository := s.newChartServer()
	repository.publish("stable", configMap("settings", "a: b"))
	repository.publish("needs", configMap("settings", `a: '{{ required "needs a" .Values.a }}'`))
	index := "{apiVersion: v1, entries: {store: [{apiVersion: v2, name: store, version: 1.0.0, urls: [stable.tgz]}]}}"
	s.Must(os.WriteFile(filepath.Join(repository.folder, "index.yaml"), []byte(index), 0o600))
	server := httptest.NewServer(registry.New())
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	s.Must(oci.Pusher{Transport: http.DefaultTransport}.PushChart(host+"/charts", &chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "store", Version: "1.0.0"},
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(configMap("settings", "a: b"))}},
	}))
	s.Apply(s.fill(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME-values, namespace: %s}, data: {values.yaml: "a: b"}}`, user.Namespace)))
	s.oneStep("")
	for properties, accepted := range map[string]bool{
		`chart: {source: store, repoURL: "URL"}`:                                               true,
		`chart: {source: store, repoURL: "URL", version: 1.x}`:                                 true,
		`chart: {source: store, repoURL: "URL", version: latest}`:                              false,
		`chart: {source: "oci://HOST/charts/store", version: 1.0.0}`:                           true,
		`chart: {source: "oci://HOST/charts/store:1.0.0"}`:                                     true,
		`chart: {source: "oci://HOST/charts/store:1.0.0", version: 1.0.0}`:                     false,
		`chart: {source: "oci://HOST/charts/store", version: 1.x}`:                             false,
		`chart: {source: "oci://HOST/charts/store", version: latest}`:                          false,
		`chart: {source: "oci://HOST/charts/store"}`:                                           false,
		`chart: {source: store, repoURL: "oci://HOST/charts", version: 1.0.0}`:                 false,
		`chart: {source: "URL/needs.tgz"}, values: {a: b}`:                                     true,
		`chart: {source: "URL/needs.tgz"}, valuesFrom: [{kind: ConfigMap, name: NAME-values}]`: false,
	} {
		s.components = parts{storeChart(strings.NewReplacer(`"URL`, `"`+repository.url, "HOST", host).Replace(properties))}
		_, byHub := s.User.RunOn(t.Context(), s.chartApplication(), "kubectl", "apply", "--dry-run=server")
		out, byPreview := s.User.RunOn(t.Context(), s.chartApplication(), "flotilla", "validate")
		if (byHub == nil) != accepted || (byPreview == nil) != accepted || !accepted && !strings.Contains(out, "KubeVela's webhook") {
			t.Errorf("%s: want it accepted: %t\nthe hub says: %v\nvalidate says: %s", properties, accepted, byHub, out)
		}
	}
}
