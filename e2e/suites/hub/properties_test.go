package hub

import (
	"fmt"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestPropertiesDifferBySetThroughAnEditAndARollback(t *testing.T) {
	const (
		container = "spec.template.spec.containers[0]"
		badge     = "metadata.annotations.badge"
	)
	s := newShop(t, "varied", "member2")
	s.defineNotedType()
	defineBadge := func(shape string) {
		s.define(v1beta1.TraitDefinitionKind, "NAME-badge", "appliesToWorkloads: ['*']", `patch: metadata: annotations: badge: "`+shape+` \(parameter.tier)"`+"\nparameter: tier: string")
	}
	defineBadge("round")
	repository := s.newChartServer()
	for _, tag := range []string{"stable", "next"} {
		repository.publish(tag, configMap("settings", `chart: `+tag+`, site: "{{ .Values.site }}"`))
	}
	s.components = parts{
		fmt.Sprintf("{name: web, type: webservice, properties: {image: %s, args: [plain], env: [{name: DEBUG, value: '1'}, {name: LOG, value: info}]}}", works),
		storeChart(repository.source("stable"), "values: {site: none}"),
		source, "{name: consumer, type: NAME-noted, properties: {version: 'VERSION'}, inputs: [{from: version, parameterKey: properties.version}]}",
	}
	override := func(word string) {
		s.policies.put(fmt.Sprintf(`{name: overrides, type: clusterset-override, properties: {clusterSetOverrides: [
  {name: sited, componentOverrides: [
    {component: store, properties: {values: {site: "%[1]s on ${cluster.name}"}}}, {component: consumer, properties: {note: "%[1]s on ${cluster.name}"}}]},
  {clusterSetName: NAME-staging, extends: [sited]},
  {clusterSetName: NAME-prod, extends: [sited], componentOverrides: [
    {component: store, properties: {%[2]s}},
    {component: web, properties: {args: [%[1]s], env: [{name: DEBUG, $patch: delete}, {name: SITE, value: "${cluster.name}"}]}, traits: [
      {type: NAME-badge, properties: {tier: %[1]s}}, {type: scaler, properties: {replicas: '${cluster.labels.NAME-size | default "2" | number}'}}]}]}]}}`,
			word, repository.source("next")))
	}
	expect := func(word, shape string) {
		t.Helper()
		s.expectField("member1", theDeployment, container+".args", "[plain]")
		s.expectField("member1", theDeployment, container+".env", "[map[name:DEBUG value:1] map[name:LOG value:info]]")
		s.expectField("member1", theDeployment, badge, unset)
		s.expectField("member2", theDeployment, container+".args", "["+word+"]")
		s.expectField("member2", theDeployment, container+".env", "[map[name:LOG value:info] map[name:SITE value:member2]]")
		s.expectField("member2", theDeployment, badge, shape+" "+word)
		s.expectField("member2", theDeployment, "spec.replicas", "2")
		for cluster, chart := range map[string]string{"member1": "stable", "member2": "next"} {
			s.expectField(cluster, theSettings, "data", fmt.Sprintf("map[chart:%s site:%s on %s]", chart, word, cluster))
			s.expectField(cluster, "ConfigMap/consumer", "data.note", word+" on "+cluster)
		}
	}
	s.oneStep("")
	s.steps.put(step("prod", "", "overrides"))
	override("silver")
	s.ship()
	s.awaitDelegated("member2", "consumer", "source")
	expect("silver", "round")

	unchanged := s.snapshot(only("member1"), theDeployment)
	defineBadge("square")
	override("gold")
	s.ship()
	expect("gold", "square")
	unchanged.expectUnwritten()

	// The first revision has kept its charts, and the definition that KubeVela never saw it use.
	repository.withdraw("next")
	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack)
	expect("silver", "round")
}
