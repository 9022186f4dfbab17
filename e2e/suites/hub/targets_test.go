package hub

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

var theHub = only(fleet.Hub)

func TestClustersShareTheObjectOfAControlPlaneOnlyTrait(t *testing.T) {
	const note = "ConfigMap/default/NAME-note"
	s := newShop(t, "on-hub", "member2, member3")
	s.define(v1beta1.TraitDefinitionKind, "NAME-note", "controlPlaneOnly: true", `
parameter: version: string
outputs: note: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "NAME-note", data: version: parameter.version}`)
	s.components.put(with(component("web", deployment("web", works)), `traits: [{type: NAME-note, properties: {version: "VERSION"}}]`))
	s.bothSteps("rolloutStrategy: {type: Progressive}")
	s.ship()
	s.complete("member3")
	s.expectField(fleet.Hub, note, "data.version", "1")
	s.Must(s.missing(members, note, "ConfigMap/NAME-note"))
	before := s.snapshot(theHub, note)

	// The clusters that wait do not put the old version back.
	s.steps.put(step("prod", needsApproval))
	s.submit()
	s.waiting("member2", v1alpha1.ReasonAwaitingApproval, 1)
	s.expectRepairedTo(1, "member2")
	s.expectField(fleet.Hub, note, "data.version", "2")

	s.dropMember3()
	s.expectField(fleet.Hub, note, "data.version", "3")
	before.expectKept()

	s.remove()
	s.Must(s.missing(theHub, note))
}

func TestTheHubIsATargetLikeAnyOther(t *testing.T) {
	s := newShop(t, "at-home", "member2")
	s.policies.put(topology("prod", "clusters: [local], namespace: NAME"))
	s.ship()
	kept := s.snapshot(theHub, theSettings, theDeployment, theClaim)

	s.components.drop("setup", "data")
	s.ship()
	s.expectRevision(s.entry("prod", fleet.Hub, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy), 2)
	s.awaitGone(theHub, theJob)
	s.retained("prod", fleet.Hub, theClaim)
	s.change(fleet.Hub, theSettings, `{"data": {"version": "spoilt"}}`)
	s.awaitField(fleet.Hub, theSettings, "data.version", "2")
	kept.expectKept()

	s.remove()
	s.Must(s.missing(theHub, shopObjects...))
}

func TestReferredObjectsAreCopiedWithOverrides(t *testing.T) {
	const original, copied = "ConfigMap/default/NAME-source", "ConfigMap/NAME-source"
	s := newShop(t, "referred", "member2")
	s.create(fleet.Hub, withMetadata(configMap("NAME-source", "region: anywhere, size: small"), "namespace: default"))
	before := s.snapshot(theHub, original)
	s.components.put("{name: copies, type: ref-objects, properties: {objects: [{resource: configmap, name: NAME-source}]}}")
	s.policies.put(overrides("NAME-prod", `{resourceIdentifier: {component: copies}, override: {mergePatch: {data: {region: "${cluster.name}"}}}}`))
	s.steps.put(step("prod", "", "overrides"))
	s.ship()
	s.expectField("member1", copied, "data", "map[region:anywhere size:small]")
	s.expectField("member2", copied, "data", "map[region:member2 size:small]")

	s.remove()
	s.Must(s.missing(firstTwo, copied))
	before.expectUnwritten()
}

func TestOneApplicationDeploysToTwoNamespacesOfACluster(t *testing.T) {
	const settings, web, data, setup = "ConfigMap/NAME-eu/settings", "Deployment/NAME-eu/web", "PersistentVolumeClaim/NAME-eu/data", "Job/NAME-eu/setup"
	s := newShop(t, "two-homes", "member1")
	s.policies.put(topology("eu", "clusterSets: [NAME-prod], namespace: NAME-eu"))
	s.steps.put(step("prod", "", "eu"))
	s.ship()
	first, second := s.snapshot(only("member1"), shopObjects...), s.snapshot(only("member1"), settings, web, data, setup)
	secondClaim := s.snapshot(only("member1"), data)

	// Now each step has a namespace of its own.
	s.policies.drop("eu")
	s.policies.put(topology("prod", "clusterSets: [NAME-prod], namespace: NAME-eu"))
	s.steps.put(step("prod", ""))
	s.ship()
	s.Eventually(s.collected)
	s.expectVersion(2, "member1")
	s.expectField("member1", settings, "data.version", "2")
	first.expectKept()
	second.expectKept()

	s.policies.put(topology("prod", "clusterSets: [NAME-prod], namespace: NAME"))
	s.ship()
	s.awaitGone(only("member1"), settings, web, setup)
	s.retained("prod", "member1", theClaim)
	first.expectKept()
	secondClaim.expectKept()
}
