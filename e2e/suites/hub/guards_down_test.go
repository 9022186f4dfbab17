package hub

import (
	"fmt"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// TestNothingIsLostWhileTheGuardsAreDown is not parallel, because it stops the controller.
func TestNothingIsLostWhileTheGuardsAreDown(t *testing.T) {
	s := fixture{suite.New(t, limit), "unguarded"}.openShop("member2")
	repository := s.newChartServer()
	repository.publish("stable", secret("login", `password: "{{ randAlpha 9 }}"`))
	s.define(v1beta1.TraitDefinitionKind, "NAME-note", "podDisruptive: false", `patch: metadata: labels: noted: "yes"`)
	s.policies = parts{"{name: prod, type: topology, properties: {clusters: [member2], namespace: NAME}}"}
	chart := with(storeChart(repository.source("stable"), "values: {version: VERSION}"), "traits: [{type: NAME-note}]")
	s.steps, s.components = parts{step("prod", "")}, parts{chart}
	s.ship()
	login := s.snapshot(only("member2"), "Secret/login")
	addedTrait := s.fill(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: NAME-scaled}, spec: {
  components: [{name: web, type: knative-service, properties: {image: web}}],
  policies: [{name: more, type: override, properties: {components: [{name: web, traits: [{type: scaler, properties: {replicas: 2}}]}]}}]}}`)
	edited := func(steps, components parts) string {
		other := *s
		other.steps, other.components = steps, components
		return other.chartApplication()
	}
	refused := func(object string, fragments ...string) {
		t.Helper()
		s.Eventually(func() error {
			out, err := s.User.RunOn(t.Context(), object, "kubectl", "apply", "--dry-run=server")
			return suite.Contains(fmt.Sprint(out, err), fragments...)
		})
	}
	renamed := edited(s.steps, parts{s.Edit(chart, "name: store", "name: shelf")})
	refused(renamed, "set release.name: store")

	func() {
		defer s.scaleController(2)
		s.scaleController(0)
		const unanswered = "failed calling webhook"
		refused(edited(parts{"{name: prod, type: deploy, properties: {policies: [prod]}}"}, s.components), unanswered, "chart-handover")
		refused(renamed, unanswered, "chart-handover")
		refused(addedTrait, unanswered, "added-traits")

		// A freeze can be added and lifted.
		s.Apply(s.fill(fmt.Sprintf(deploymentWindow, "deny: [{from: 2020-01-01}]")))
		s.Do("kubectl", "delete", "deploymentwindow", s.name)

		// An edit that stays with Flotilla is admitted, though the trait now has the chart delegated.
		s.define(v1beta1.TraitDefinitionKind, "NAME-note", "stage: PostDispatch",
			`outputs: note: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "note", data: of: context.output.kind}`)
		s.apply()
	}()
	s.RolloutStatus(s.awaitRollout("prod"), v1alpha1.ReasonInvalidPlan, "component store is now delegated", "Secret "+s.name+"/login")
	login.expectUnwritten()
	s.awaitDelegated("member2")
}
