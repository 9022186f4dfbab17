package hub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A chartServer serves chart archives. The content at a URL can change, like that of a registry's tag.
type chartServer struct {
	shop        *shop
	folder, url string
}

func (s *shop) newChartServer() chartServer {
	folder := s.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	s.Cleanup(server.Close)
	return chartServer{s, folder, server.URL}
}

func (c chartServer) source(tag string) string {
	return fmt.Sprintf(`chart: {source: "%s/%s.tgz"}`, c.url, tag)
}

// publish puts a chart under a tag. Its one template has the objects, each on a line of its own.
func (c chartServer) publish(tag string, objects ...string) {
	c.shop.Helper()
	saved, err := chartutil.Save(&chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "store", Version: "1.0.0"},
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(c.shop.fill("---\n" + strings.Join(objects, "\n---\n")))}},
	}, c.folder)
	c.shop.Must(err)
	c.shop.Must(os.Rename(saved, filepath.Join(c.folder, tag+".tgz")))
}

func (c chartServer) withdraw(tag string) {
	c.shop.Must(os.Remove(filepath.Join(c.folder, tag+".tgz")))
}

func storeChart(properties ...string) string {
	return fmt.Sprintf("{name: store, type: helmchart, properties: {%s}}", strings.Join(properties, ", "))
}

// storeOverride returns KubeVela's override policy, under the name "store".
func storeOverride(properties string) string {
	return fmt.Sprintf("{name: store, type: override, properties: {components: [{name: store, properties: {%s}}]}}", properties)
}

func TestAChartDiffersBySetAndAnEditToItsValuesTakesTheSameGates(t *testing.T) {
	s := newShop(t, "valued", "member2")
	repository := s.newChartServer()
	repository.publish("stable", deployment("web", works), configMap("settings", `greeting: "{{ .Values.greeting }}", size: "{{ .Values.size }}", `+
		`leases: '{{ .Capabilities.APIVersions.Has "coordination.k8s.io/v1/Lease" }}', cluster: '{{ dig "metadata" "uid" "" (lookup "v1" "Namespace" "" "kube-system") }}'`))
	greet := func(greeting string) {
		s.Apply(s.fill(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME-values, namespace: %s}, data: {values.yaml: "{greeting: %s, size: tiny}"}}`, user.Namespace, greeting)))
	}
	greet("hello")
	s.components = parts{storeChart(repository.source("stable"), "values: {size: small}", "valuesFrom: [{kind: ConfigMap, name: NAME-values}]",
		"healthStatus: [{resource: {kind: Deployment}, condition: {type: Reviewed}}]")}
	s.policies.put(storeOverride("values: {size: large}"), overrides("NAME-prod", "{resourceIdentifier: {kind: Deployment}, override: {mergePatch: {spec: {minReadySeconds: 1}}}}"))
	s.steps.put(step("prod", needsApproval, "store", "overrides"))
	s.submit()
	s.entry("staging", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Deployment NAME/web: waiting for the condition Reviewed=True")

	s.components = parts{storeChart(repository.source("stable"), "values: {size: small}", "valuesFrom: [{kind: ConfigMap, name: NAME-values}]")}
	s.shipApproved()
	for cluster, size := range map[string]string{"member1": "small", "member2": "large"} {
		var system corev1.Namespace
		s.Must(s.clusters[cluster].Get(t.Context(), client.ObjectKey{Name: "kube-system"}, &system))
		s.expectField(cluster, theSettings, "data", fmt.Sprintf("map[cluster:%s greeting:hello leases:true size:%s]", system.UID, size))
	}
	s.expectField("member1", theDeployment, "spec.minReadySeconds", unset)
	s.expectField("member2", theDeployment, "spec.minReadySeconds", "1")

	repository.publish("stable", configMap("settings", "moved: 'true'"))
	greet("hi")
	s.RolloutStatus(s.rollout, v1alpha1.ReasonAwaitingApproval)
	s.expectField("member1", theSettings, "data.greeting", "hi")
	s.expectField("member2", theSettings, "data.greeting", "hello")
	s.AwaitStatusContains(s.name, "runningWorkflow")
	s.approve()
	s.awaitField("member2", theSettings, "data.greeting", "hi")
	s.shipped()

	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack)
	for _, cluster := range firstTwo {
		s.expectField(cluster, theSettings, "data.greeting", "hello")
	}

	s.Must(s.missing(only(fleet.Hub), theSettings, theDeployment, "Deployment/"+user.Namespace+"/web"))
	var releases corev1.SecretList
	if s.Must(s.User.Hub.List(t.Context(), &releases, client.MatchingLabels{"owner": "helm", "name": "store"})); len(releases.Items) > 0 {
		t.Errorf("the hub has the release %s/%s", releases.Items[0].Namespace, releases.Items[0].Name)
	}
}

// TestAChartIsPinnedAndItsPasswordStays is not parallel, because it stops the controller.
func TestAChartIsPinnedAndItsPasswordStays(t *testing.T) {
	const login, password = "Secret/login", `password: "{{ $password }}"`
	const generate = `# {{ $password := randAlphaNum 24 }}`
	s := fixture{suite.New(t, limit), "pinned"}.openShop("member2")
	settings := func(chart string) string {
		return configMap("settings", `version: "{{ .Values.version }}", chart: `+chart)
	}
	repository := s.newChartServer()
	repository.publish("stable", generate, secret("login", password), settings("first"))
	s.components = parts{storeChart(repository.source("stable"), "values: {version: VERSION}")}
	s.oneStep("rolloutStrategy: {type: ProgressivePerGroup, approveBefore: [NAME-prod]}")
	s.shipApproved()
	passwords := map[string]string{}
	for _, cluster := range firstTwo {
		passwords[cluster], _, _ = unstructured.NestedString(s.get(cluster, login).Object, "data", "password")
	}
	if len(passwords["member1"]) != 32 || passwords["member1"] == passwords["member2"] {
		t.Fatalf("want each cluster to have a password of its own, got %v", passwords)
	}
	expect := func(version, chart string) {
		t.Helper()
		for _, cluster := range firstTwo {
			s.expectField(cluster, theSettings, "data", fmt.Sprintf("map[chart:%s version:%s]", chart, version))
			s.awaitField(cluster, login, "data.password", passwords[cluster])
		}
	}
	inventory, err := s.Inventory(s.name, "member1")
	s.Must(err)
	content, err := delivery.Decode(inventory.Spec.Components[0], nil)
	if s.Must(err); fmt.Sprint(content.Objects[0].Manifest["stringData"]) != "map[password:"+delivery.Omitted+"]" {
		t.Errorf("the inventory mentions the password: %v", content.Objects[0].Manifest)
	}

	// In mid-rollout the controller restarts, with the chart gone from its server and a Secret from its cluster.
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonAwaitingApproval)
	staging := s.snapshot(only("member1"), login, theSettings)
	func() {
		defer s.scaleController(2)
		s.scaleController(0)
		repository.withdraw("stable")
		s.delete("member2", login)
	}()
	s.approve()
	s.shipped()
	expect("2", "first")
	staging.expectUnwritten()

	repository.publish("stable", `# {{ $other := randAlphaNum 24 }}`, generate, secret("login", `other: "{{ $other }}", `+password), settings("second"))
	s.shipApproved()
	expect("3", "second")
	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack)
	expect("2", "first")

	s.remove()
	var left corev1.SecretList
	if s.Must(s.User.Hub.List(t.Context(), &left, client.InNamespace(s.record().Namespace), client.MatchingLabels{v1alpha1.LabelApplication: s.name})); len(left.Items) > 0 {
		t.Errorf("the Secret %s has outlived the Application", left.Items[0].Name)
	}
}

func TestAChartThatCannotBeFetchedOrRenderedChangesNothing(t *testing.T) {
	s := newShop(t, "misfit", "member2")
	repository := s.newChartServer()
	settings := configMap("settings", `greeting: '{{ required "greeting must be set" .Values.greeting }}'`)
	repository.publish("stable", settings)
	s.components = parts{component("notes", configMap("notes", versionedSettings)), storeChart(repository.source("stable"), "values: {greeting: hello}")}
	s.oneStep("")
	s.ship()
	before := s.snapshot(firstTwo, theSettings, "ConfigMap/notes")

	// The problems are in an override, which KubeVela's own admission does not check.
	s.steps = parts{step("prod", "", "store")}
	s.policies.put(storeOverride("values: {greeting: ''}"))
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonInvalidPlan, `component "store": store/templates/all.yaml:2: greeting must be set; correct the values`)

	s.policies.put(storeOverride(repository.source("next") + ", values: {greeting: hi}"))
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonInvalidPlan, `component "store"`, "next.tgz")
	s.Must(s.User.AwaitFailure(t.Context(), s.name, s.Limit))
	before.expectUnwritten()
	s.awaitNextCheck("member2", theSettings)

	repository.publish("next", settings)
	s.Succeeds(s.name)
	s.expectField("member2", theSettings, "data.greeting", "hi")
}
