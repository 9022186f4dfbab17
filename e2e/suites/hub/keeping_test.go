package hub

import (
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestRenamingAndMovingComponentsKeepsTheirObjects(t *testing.T) {
	s := newShop(t, "reshuffled", "member1")
	split := func(first, second string) {
		s.steps.put(step("staging", "components: ["+first+"]"), step("prod", "components: ["+second+"]"))
	}
	split("settings, web", "data, setup")
	s.ship()
	before := s.snapshot(only("member1"), shopObjects...)
	expectKept := func(claimsComponent string) {
		t.Helper()
		s.ship()
		s.Eventually(s.collected)
		before.expectKept()
		s.expectField("member1", theClaim, "metadata.labels[app.oam.dev/component]", claimsComponent)
	}

	t.Log("renaming the components of the second step")
	s.components.drop("data", "setup")
	s.components.put(component("database", claim("data")), component("seed", job("setup", works)))
	split("settings, web", "database, seed")
	expectKept("database")

	t.Log("moving a component to each of the other steps, and reversing their order")
	slices.Reverse(s.components)
	split("settings, database", "web, seed")
	expectKept("database")

	t.Log("moving objects between the components of different steps")
	s.components.put(component("database", job("setup", works), deployment("web", works)), component("seed", claim("data")))
	s.components.drop("web")
	split("settings, database", "seed")
	expectKept("seed")
}

func TestADroppedObjectStaysUntilItsRevisionHasCompletedEverywhere(t *testing.T) {
	s := newShop(t, "lingering", "member2")
	s.ship()
	dropped := s.snapshot(firstTwo, theDeployment, theJob)

	s.components.drop("web", "setup")
	s.migrate(waits.on("member2"))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/migration-2: it has not completed yet")
	s.expectRepairedTo(2, "member1")
	dropped.expectKept()

	s.endJob("member2", "migration-2", batchv1.JobComplete)
	s.shipped()
	s.awaitGone(firstTwo, theDeployment, theJob)
}

func TestARevisionThatOnlyDropsAComponentWaitsForApproval(t *testing.T) {
	s := newShop(t, "only-drops", "member2")
	s.components.put(component("settings", configMap("settings", `version: "1", greeting: hello`)))
	s.steps.put(step("prod", needsApproval))
	s.shipApproved()
	dropped := s.snapshot(firstTwo, theDeployment)

	s.components.drop("web")
	s.submit()
	s.waiting("member2", v1alpha1.ReasonAwaitingApproval, 1)
	s.expectRepairedTo(1, "member2")
	dropped.expectKept()

	s.approve()
	s.shipped()
	s.awaitGone(firstTwo, theDeployment)
}

// protectedObjects has one object of each kind that holds data, and the manifests that make them.
var (
	protectedObjects   = []string{theClaim, "PersistentVolume/NAME", "Namespace/NAME-archive", theWidgetKind}
	protectedManifests = []string{
		claim("data"), namespace("NAME-archive"), widgetKind,
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: NAME}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}",
	}
)

func TestObjectsThatHoldDataAreRetainedUntilTheirCommandsAreRun(t *testing.T) {
	s := newShop(t, "retained", "member2")
	s.components.put(component("data", protectedManifests...))
	s.ship()
	before := s.snapshot(firstTwo, protectedObjects...)

	s.components.drop("data", "setup")
	s.ship()
	s.awaitGone(firstTwo, theJob)
	s.retained("staging", "member1", protectedObjects...)
	retained := s.retained("prod", "member2", protectedObjects...)
	before.expectKept()

	staging := s.snapshot(only("member1"), protectedObjects...)
	for _, o := range retained {
		command := strings.Fields(o.Command)
		s.Do(command[0], command[1:]...)
	}
	s.awaitGone(only("member2"), protectedObjects...)
	s.retained("prod", "member2")

	// When they are declared again, the retained objects belong to the Application as before.
	s.components.put(component("data", protectedManifests...))
	s.ship()
	s.retained("staging", "member1")
	staging.expectKept()
}

func TestDeletingASetThatHasOverridesChangesNoWorkload(t *testing.T) {
	s := newShop(t, "unset", "member2, member3")
	s.defineSet("big", "member3")
	s.policies.put(overrides("NAME-big",
		"{resourceIdentifier: {kind: PersistentVolumeClaim}, override: {metadataOverride: {name: data-big}}}",
		"{resourceIdentifier: {kind: Deployment}, override: {mergePatch: {spec: {replicas: 20}}}}"))
	s.steps.put(step("prod", "", "overrides"))
	s.ship()
	s.expectField("member3", theDeployment, "spec.replicas", "20")
	big := s.snapshot(only("member3"), theDeployment, "PersistentVolumeClaim/data-big")

	s.Do("kubectl", "delete", "clusterset", "unset-big")
	s.RolloutStatus(s.rollout, v1alpha1.ReasonInvalidPlan, "unset-big")
	s.expectRepairedTo(1, "member3")
	big.expectUnwritten()
	s.Must(s.missing(only("member3"), theClaim))

	s.defineSet("big", "member3")
	s.RolloutStatus(s.rollout, v1alpha1.ReasonHealthy)
	big.expectUnwritten()
}

func TestSwitchingToFlotillaAndBackKeepsEveryObject(t *testing.T) {
	const droppedFirst, droppedLast = "PersistentVolumeClaim/first", "PersistentVolumeClaim/last"
	s := newShop(t, "switched", "member2")
	for _, cluster := range firstTwo {
		s.create(cluster, namespace("NAME")) // KubeVela's built-in step does not create the namespace.
	}
	s.policies = parts{
		"{name: staging, type: topology, properties: {clusters: [member1], namespace: NAME}}",
		"{name: prod, type: topology, properties: {clusters: [member2], namespace: NAME}}",
	}
	flotilla := s.steps
	builtIn := parts{"{name: staging, type: deploy, properties: {policies: [staging]}}", "{name: prod, type: deploy, properties: {policies: [prod]}}"}
	s.components.put(
		component("settings", configMap("settings", versionedSettings+", old: field")),
		component("first", claim("first"), configMap("first", "")), component("last", claim("last"), configMap("last", "")))
	s.steps = builtIn
	s.apply()
	s.Running(s.name)
	everything := append([]string{droppedFirst, droppedLast}, shopObjects...)
	before := s.snapshot(firstTwo, everything...)

	s.steps = flotilla
	s.components.drop("first")
	s.components.put(component("settings", configMap("settings", versionedSettings)))
	s.ship()
	s.awaitGone(firstTwo, "ConfigMap/first")
	s.Eventually(s.collectedByKubeVela)
	s.retained("prod", "member2", droppedFirst)
	s.expectVersion(2, firstTwo...)
	s.expectField("member2", theSettings, "data.old", unset)
	before.expectKept()

	s.steps = builtIn
	s.components.drop("last")
	s.apply()
	s.Running(s.name)
	s.awaitGone(firstTwo, "ConfigMap/last")
	s.Eventually(s.collectedByKubeVela)
	s.expectRepairedTo(3, "member2")
	before.expectKept()

	s.remove()
	s.Must(s.missing(firstTwo, everything...))
}

func TestApplicationsWhoseRolloutsWouldHaveOneNameBothRun(t *testing.T) {
	first := newShop(t, "clash", "member2")
	first.policies = parts{topology("of-names", "clusters: [member1], namespace: NAME")}
	first.steps = parts{step("of-names", "")}
	first.ship()

	second := fixture{first.Test, "clash-of"}.openShop("member2")
	second.policies = parts{topology("names", "clusters: [member2], namespace: NAME")}
	second.steps = parts{step("names", "")}
	second.ship()
	second.complete("member2")

	first.ship()
	first.complete("member1")
	if first.rollout != "clash-of-names" || second.rollout == first.rollout {
		t.Errorf("want the first rollout alone to be clash-of-names, got %s and %s", first.rollout, second.rollout)
	}
}
