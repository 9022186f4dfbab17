package hub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	// claimOutput gives a component a claim of its name.
	claimOutput = `outputs: claim: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: context.name, ` +
		`spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: "1Gi"}}`

	plainSource = `{name: source, type: NAME-noted, properties: {version: "VERSION"}}`
	consumer    = `{name: consumer, type: NAME-noted, properties: {version: "VERSION"}, inputs: [{from: version, parameterKey: properties.note}]}`
)

var source = with(plainSource, "outputs: [{name: version, valueFrom: output.data.version}]")

// defineNotedType defines the type of source and consumer, which has a health policy and a claim.
func (s *shop) defineNotedType() {
	s.Helper()
	s.defineType(s.name+"-noted", claimOutput, `parameter: note: *"none" | string`, "output: data: note: parameter.note")
}

// awaitDelegated waits until KubeVela has the given components for a cluster, and no others.
func (s *shop) awaitDelegated(cluster string, components ...string) {
	s.Helper()
	name := v1alpha1.NameForCluster(s.name, cluster)
	s.Eventually(func() error {
		if len(components) == 0 {
			return s.Absent(s.User.Hub, user.Namespace, name, &v1beta1.Application{})
		}
		app, err := s.User.Application(s.Context(), name)
		if err != nil {
			return err
		}
		var got []string
		for _, c := range app.Spec.Components {
			got = append(got, c.Name)
		}
		if diff := cmp.Diff(components, slices.Sorted(slices.Values(got))); diff != "" {
			return fmt.Errorf("the delegated components of %s differ (-want +got):\n%s", cluster, diff)
		}
		return nil
	})
}

func TestComponentsWithInputsAreDelegatedAndFollowed(t *testing.T) {
	s := newShop(t, "piped", "member2")
	s.defineNotedType()
	s.components.put(source, consumer)
	s.ship()
	s.awaitDelegated("member2", "consumer", "source")
	s.expectField("member2", "ConfigMap/consumer", "data.note", "1")
	s.expectField("member2", theDeployment, ownerLabel, "NAME")

	s.setUnhealthy("member2", "consumer", 2, true)
	s.submit()
	unhealthy := s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "consumer: version 2 is sick")
	s.expectComponent(unhealthy, "consumer", v1alpha1.ComponentNonCompliant)
	setUnhealthy := func(unhealthy bool) {
		s.setUnhealthy("member2", "consumer", 2, unhealthy)
		// Otherwise KubeVela would check again only after a minute.
		s.Do("kubectl", "annotate", "--overwrite", "applications.core.oam.dev", v1alpha1.NameForCluster(s.name, "member2"), fmt.Sprint("sick=", unhealthy))
	}
	setUnhealthy(false)
	s.shipped()
	s.expectField("member2", "ConfigMap/consumer", "data.note", "2")

	setUnhealthy(true)
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "consumer: version 2 is sick")
	s.AwaitStatusContains(s.name, "Healthy: ❌", "Details: unhealthy")

	s.remove()
	s.awaitDelegated("member2")
	s.Must(s.missing(firstTwo, "ConfigMap/source", "ConfigMap/consumer", "PersistentVolumeClaim/source"))
}

func TestADefinitionThatCallsAProviderIsDelegatedAndItsClaimSurvivesAPrune(t *testing.T) {
	s := newShop(t, "provided", "member2, member3")
	s.create(fleet.Hub, withMetadata(configMap("NAME-source", "region: north"), "namespace: default"))
	s.define(v1beta1.ComponentDefinitionKind, "NAME-lookup", "workload: {type: autodetects.core.oam.dev}", `
import "vela/kube"

parameter: {}
found: kube.#Get & {$params: {cluster: "local", resource: {apiVersion: "v1", kind: "ConfigMap", metadata: {name: "NAME-source", namespace: "default"}}}}
output: {
	apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name
	if found.$returns.data != _|_ {data: found.$returns.data}
}
`+claimOutput)
	s.components.put("{name: lookup, type: NAME-lookup}")
	s.ship()
	s.awaitDelegated("member3", "lookup")
	s.expectField("member3", "ConfigMap/lookup", "data.region", "north")
	claims := s.snapshot(members, "PersistentVolumeClaim/lookup")

	s.dropMember3()
	s.awaitDelegated("member3")
	s.awaitGone(only("member3"), "ConfigMap/lookup")
	claims.expectKept()
	s.retained("prod", "member3", theClaim, "PersistentVolumeClaim/lookup")

	s.components.drop("lookup")
	s.ship()
	s.awaitDelegated("member2")
	s.awaitGone(firstTwo, "ConfigMap/lookup")
	claims.expectKept()
	s.retained("prod", "member2", "PersistentVolumeClaim/lookup")

	s.remove()
	s.awaitGone(members, "PersistentVolumeClaim/lookup")
}

// serveChart returns the URL of a chart that has the given objects.
func (s *shop) serveChart(objects ...string) string {
	s.Helper()
	c := &chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: s.name, Version: "1.0.0"},
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(s.fill("---\n" + strings.Join(objects, "\n---\n")))}},
	}
	folder := s.TempDir()
	archive, err := chartutil.Save(c, folder)
	s.Must(err)
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	s.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(archive)
}

func TestAChartsObjectsDecideItsHealthAndTheApplicationsPhase(t *testing.T) {
	s := newShop(t, "charted", "member2")
	s.components = parts{fmt.Sprintf("{name: chart, type: helmchart, properties: {chart: {source: %q}}}",
		s.serveChart(deployment("web", waits.on("member2")), claim("data")))}
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Deployment NAME/web: 0 of 1 pods are available")
	s.Must(s.readyDeployments("member2"))
	s.shipped()

	var web appsv1.Deployment
	s.Must(s.clusters["member2"].Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: "web"}, &web))
	web.Status.ReadyReplicas, web.Status.AvailableReplicas = 0, 0
	s.Must(s.clusters["member2"].Status().Update(s.Context(), &web))
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "Deployment NAME/web: 0 of 1 pods are available")
	s.awaitPhase(common.ApplicationUnhealthy)
	s.Must(s.readyDeployments("member2"))
	s.Running(s.name)

	s.components = parts{fmt.Sprintf("{name: chart, type: helmchart, properties: {chart: {source: %q}, release: {namespace: NAME}}}",
		s.serveChart(deployment("web", waits.on("member2")), claim("data"), configMap("extra", "a: b")))}
	s.ship()
	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack)
	s.awaitPhase(common.ApplicationUnhealthy)
	s.Must(s.missing(only(fleet.Hub), theDeployment, "ConfigMap/extra"))

	s.remove()
	s.Must(s.missing(firstTwo, theDeployment))
}

func (s *shop) awaitPhase(want common.ApplicationPhase) {
	s.Helper()
	s.Eventually(func() error {
		app, err := s.User.Application(s.Context(), s.name)
		if err == nil && app.Status.Phase != want {
			return fmt.Errorf("the Application is %s, not %s", app.Status.Phase, want)
		}
		return err
	})
}

func TestAnObjectThatADelegatedComponentDropsIsRemovedLikeAnyOther(t *testing.T) {
	const cache, store = "ConfigMap/cache", "PersistentVolumeClaim/store"
	s := newShop(t, "piped-drop", "member2")
	s.defineNotedType()
	piped := func(objects ...string) string {
		return with(component("piped", append([]string{configMap("piped", `version: "VERSION"`)}, objects...)...),
			`inputs: [{from: version, parameterKey: "properties.objects[0].data.note"}]`)
	}
	whole := piped(configMap("cache", "a: b"), claim("store"))
	s.components = parts{source, whole}
	s.create("member1", namespace("NAME"), configMap("theirs", "a: b"))
	s.steps.put(step("prod", needsApproval))
	s.shipApproved()
	before, claims := s.snapshot(firstTwo, cache), s.snapshot(firstTwo, store)
	adopted := s.snapshot(only("member1"), "ConfigMap/theirs")

	s.components.put(piped(configMap("theirs", "a: c"), configMap("new", "a: b")))
	s.policies.put(policy("take-over", rulesFor("ConfigMap", "")))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonAwaitingApproval)
	s.awaitField("member1", "ConfigMap/piped", "data.version", "2")
	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack)
	s.awaitGone(only("member1"), "ConfigMap/new")
	before.expectKept()
	adopted.expectKept()

	s.components.put(piped())
	s.shipApproved()
	s.awaitGone(firstTwo, cache)
	s.retained("prod", "member2", store)

	// KubeVela is offered the claim with each change of its component, and adopts it only if the component has the
	// claim again.
	s.shipApproved()
	s.awaitField("member2", store, ownerLabel, "NAME")
	s.retained("prod", "member2", store)
	s.components.put(whole)
	s.shipApproved()
	s.retained("prod", "member2")
	claims.expectKept()

	s.remove()
	s.awaitGone(firstTwo, store)
}

func TestAComponentKeepsItsObjectsBetweenPlannedAndDelegated(t *testing.T) {
	const settings, data = "ConfigMap/source", "PersistentVolumeClaim/source"
	s := newShop(t, "handed", "member2")
	s.defineNotedType()
	s.components.put(plainSource)
	s.ship()
	s.awaitDelegated("member2")
	before := s.snapshot(firstTwo, settings, data)

	s.components.put(source, consumer)
	s.ship()
	s.awaitDelegated("member2", "consumer", "source")
	s.Eventually(s.collected)
	s.expectField("member2", settings, "data.version", "2")
	s.expectField("member2", data, ownerLabel, v1alpha1.NameForCluster(s.name, "member2"))
	before.expectKept()

	s.components.drop("consumer")
	s.components.put(plainSource)
	s.ship()
	s.awaitDelegated("member1")
	s.awaitDelegated("member2")
	s.awaitGone(firstTwo, "ConfigMap/consumer")
	s.expectField("member2", settings, "data.version", "3")
	s.expectField("member2", data, ownerLabel, "NAME")
	before.expectKept()
}

func TestADelegatedComponentMayNotGoToOneClusterInTwoSteps(t *testing.T) {
	s := newShop(t, "piped-twice", "member1")
	s.defineNotedType()
	s.components = parts{source, consumer}
	s.policies.put(topology("prod", "clusterSets: [NAME-prod], namespace: NAME-live"))
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonInvalidPlan, "both would change at once")
}

func TestARuleForOneDelegatedClaimLeavesTheOthersProtected(t *testing.T) {
	s := newShop(t, "piped-gc", "member2")
	s.defineNotedType()
	s.components.put(source, consumer)
	s.policies.put(policy("garbage-collect", "rules: [{selector: {resourceTypes: [PersistentVolumeClaim], resourceNames: [cache]}, strategy: onAppUpdate}]"))
	s.ship()
	before := s.snapshot(firstTwo, "PersistentVolumeClaim/source", "PersistentVolumeClaim/consumer")
	s.components.drop("source", "consumer")
	s.ship()
	s.awaitGone(firstTwo, "ConfigMap/consumer")
	s.awaitDelegated("member1")
	s.awaitDelegated("member2")
	before.expectKept()
}

func TestARenamedDelegatedComponentGetsItsNewContentInItsTurn(t *testing.T) {
	s := newShop(t, "piped-rename", "member2")
	s.defineNotedType()
	piped := func(name string) string {
		return with(component(name, configMap("piped", `version: "VERSION"`)), `inputs: [{from: version, parameterKey: "properties.objects[0].data.note"}]`)
	}
	s.components = parts{source, consumer, piped("old")}
	s.steps.put(step("prod", needsApproval))
	s.shipApproved()
	s.components = parts{source, piped("new")}
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonAwaitingApproval)
	s.expectRevision(s.entry("staging", "member1", v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy), 2)
	s.awaitDelegated("member1", "new", "source")
	s.expectField("member1", "ConfigMap/piped", "data.version", "2")
	before := s.snapshot(only("member1"), "ConfigMap/piped")
	s.get("member1", "ConfigMap/consumer") // What is dropped stays until the revision has completed.

	s.approve()
	s.shipped()
	s.awaitGone(firstTwo, "ConfigMap/consumer")
	before.expectKept()
}
