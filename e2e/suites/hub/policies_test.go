package hub

import (
	"testing"

	"github.com/oam-dev/kubevela/pkg/oam"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// dropMember3 ships a version that no longer selects member3, and prunes that.
func (s *shop) dropMember3() {
	s.Helper()
	s.policies.put(topology("prod", "clusters: [member2], namespace: NAME"))
	s.steps.put(step("prod", "prune: true"))
	s.ship()
	s.departed("member3", "only retained objects are left")
}

func TestKeepLegacyResourceSurvivesEditsAndPrunes(t *testing.T) {
	s := newShop(t, "gc-legacy", "member2, member3")
	s.policies.put(policy("garbage-collect", "keepLegacyResource: true"))
	s.ship()
	before := s.snapshot(members, shopObjects...)

	s.components.drop("web")
	s.dropMember3()
	s.retained("prod", "member2", theDeployment)
	s.retained("prod", "member3", shopObjects...)
	before.expectKept()

	s.remove()
	s.Must(s.missing(members, shopObjects...))
}

func TestOnAppDeleteKeepsObjectsAsLongAsTheApplication(t *testing.T) {
	s := newShop(t, "gc-on-delete", "member2, member3")
	s.policies.put(policy("garbage-collect", rulesFor("PersistentVolumeClaim, Deployment", "strategy: onAppDelete")))
	s.ship()
	before := s.snapshot(members, theClaim, theDeployment)

	s.components.drop("web", "setup")
	s.dropMember3()
	s.awaitGone(members, theJob)
	s.retained("prod", "member2", theDeployment)
	s.retained("prod", "member3", theClaim, theDeployment)
	before.expectKept()

	s.remove()
	s.Must(s.missing(members, shopObjects...))
}

func TestOnAppUpdateLetsAnEditDeleteTheClaimThatItNames(t *testing.T) {
	s := newShop(t, "gc-on-update", "member2")
	s.components.put(component("cache", claim("cache")))
	s.policies.put(policy("garbage-collect", "rules: [{selector: {componentNames: [cache]}, strategy: onAppUpdate}]"))
	s.ship()
	data := s.snapshot(firstTwo, theClaim)

	s.components.drop("cache", "data")
	s.ship()
	s.awaitGone(firstTwo, "PersistentVolumeClaim/cache")
	s.retained("prod", "member2", theClaim)
	data.expectKept()
}

func TestApplyOnceLeavesItsPathsToOthers(t *testing.T) {
	s := newShop(t, "apply-once", "member2")
	s.policies.put(policy("apply-once", "enable: true, "+rulesFor("ConfigMap", "strategy: {path: [data.greeting]}")))
	s.ship()

	s.change("member2", theSettings, `{"data": {"greeting": "mine", "version": "spoilt"}}`)
	s.awaitField("member2", theSettings, "data.version", "1")
	s.expectGreeting("member2", "mine")

	s.ship()
	s.expectVersion(2, firstTwo...)
	s.expectGreeting("member1", "hello")
	s.expectGreeting("member2", "mine")
}

func TestReadOnlyObjectsMustExistAndAreNeverWritten(t *testing.T) {
	s := newShop(t, "read-only", "member2")
	s.oneStep("")
	s.policies.put(policy("read-only", rulesFor("ConfigMap", "")))
	s.create("member1", namespace("NAME"), configMap("settings", "greeting: theirs"))
	s.create("member2", namespace("NAME"))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "ConfigMap NAME/settings: it does not exist, and a read-only policy")

	s.create("member2", configMap("settings", "greeting: theirs"))
	theirs := s.snapshot(firstTwo, theSettings)
	s.ship()
	s.expectGreeting("member1", "theirs")
	s.remove()
	s.Must(s.missing(firstTwo, theDeployment))
	theirs.expectUnwritten()
}

func TestNoRuleMatchesFlotillasOwnObjects(t *testing.T) {
	const own = "ClusterSetRollout, ClusterInventory, Application, Secret, ConfigMap"
	s := newShop(t, "own-objects", "member2")
	s.components.drop("settings")
	s.policies.put(
		policy("read-only", rulesFor(own, "")), policy("shared-resource", rulesFor(own, "")), policy("take-over", rulesFor(own, "")),
		policy("garbage-collect", rulesFor(own, "strategy: never")),
		policy("apply-once", "enable: true, "+rulesFor(own, `strategy: {path: ["*"]}`)),
		policy("resource-update", rulesFor(own, "strategy: {op: replace, recreateFields: [spec.revision]}")))
	s.ship()
	before := s.rollouts()

	s.ship()
	s.expectField("member2", theDeployment, "spec.template.metadata.labels.version", "2")
	for i, r := range s.rollouts() {
		if r.UID != before[i].UID || r.Annotations[oam.AnnotationAppSharedBy] != "" {
			t.Errorf("the rollout %s was replaced or is shared: %+v", r.Name, r.ObjectMeta)
		}
	}
	s.remove()
	s.Must(s.missing(firstTwo, shopObjects...))
}

func TestResourceUpdateRecreatesAndReplaces(t *testing.T) {
	s := newShop(t, "resource-update", "member2")
	versionedJob := s.Edit(job("setup", works), "name: main,", `name: main, args: ["VERSION"],`)
	s.components.put(component("setup", versionedJob))
	s.policies.put(policy("resource-update", `rules: [
  {selector: {resourceTypes: [Job]}, strategy: {op: patch, recreateFields: ["spec.template.spec.containers[0].args"]}},
  {selector: {resourceTypes: [PersistentVolumeClaim]}, strategy: {op: patch, recreateFields: [spec.accessModes]}},
  {selector: {resourceTypes: [ConfigMap]}, strategy: {op: replace}}]`))
	s.ship()
	kept, firstRun := s.snapshot(firstTwo, theSettings, theClaim), s.get("member2", theJob)
	s.change("member2", theSettings, `{"data": {"foreign": "key"}}`)

	s.ship()
	s.expectField("member2", theJob, "spec.template.spec.containers[0].args", "[2]")
	if s.get("member2", theJob).GetUID() == firstRun.GetUID() {
		t.Error("the Job was not created again")
	}
	s.expectField("member2", theSettings, "data.foreign", unset)
	kept.expectKept()

	// The policy alone is not enough to delete a claim.
	s.components.put(component("data", s.Edit(claim("data"), "ReadWriteOnce", "ReadWriteMany")))
	s.submit()
	s.entry("staging", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "PersistentVolumeClaim NAME/data", "onAppUpdate")
	kept.expectKept()
}

func TestASharedObjectGoesWithItsLastApplication(t *testing.T) {
	const sharers = "metadata.annotations[" + oam.AnnotationAppSharedBy + "]"
	first := newShop(t, "sharing", "member2")
	first.policies.put(policy("shared-resource", rulesFor("ConfigMap, Deployment, PersistentVolumeClaim, Job", "")))
	first.ship()
	shared := first.snapshot(firstTwo, shopObjects...)

	second := first.neighbour("-too")
	second.ship()
	first.expectField("member2", theClaim, sharers, "default/sharing,default/sharing-too")
	first.expectField("member2", theClaim, ownerLabel, "sharing")

	first.remove()
	shared.expectKept()
	first.expectField("member2", theClaim, sharers, "default/sharing-too")
	first.expectField("member2", theClaim, ownerLabel, "sharing-too")

	second.remove()
	first.Must(first.missing(firstTwo, shopObjects...))
}

func TestAnotherApplicationsObjectIsRefusedEvenWithTakeOver(t *testing.T) {
	owner := newShop(t, "owner", "member2")
	owner.ship()
	before := owner.snapshot(firstTwo, shopObjects...)

	rival := owner.neighbour("-rival")
	rival.policies.put(policy("take-over", rulesFor("ConfigMap, Deployment, PersistentVolumeClaim, Job", "")))
	rival.submit()
	rival.entry("staging", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "it belongs to Application default/owner;")
	rival.remove()
	before.expectUnwritten()
}

func TestAnUnownedObjectIsRefusedUntilItIsTakenOver(t *testing.T) {
	s := newShop(t, "take-over", "member2")
	s.create("member1", namespace("NAME"), claim("data"))
	before := s.snapshot(only("member1"), theClaim)
	s.submit()
	s.entry("staging", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed,
		"PersistentVolumeClaim NAME/data: it exists already, and belongs to no Application ("+colleague+" wrote it)")
	before.expectUnwritten()
	s.Must(s.missing(firstTwo, theSettings, theDeployment, theJob))

	s.policies.put(policy("take-over", rulesFor("PersistentVolumeClaim", "")))
	s.ship()
	s.expectField("member1", theClaim, ownerLabel, "NAME")
	before.expectKept()

	s.remove()
	s.Must(s.missing(firstTwo, shopObjects...))
}

func TestAReplacementThatIsRefusedDeletesNothing(t *testing.T) {
	s := newShop(t, "not-recreated", "member2")
	s.policies.put(policy("resource-update", rulesFor("ConfigMap", "strategy: {recreateFields: [data.greeting]}")))
	s.ship()
	before := s.snapshot(only("member1"), theSettings)
	s.forbidGreeting("member1", "rude")
	s.components.put(component("settings", configMap("settings", `version: "VERSION", greeting: rude`)))
	s.submit()
	s.entry("staging", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "that greeting is not allowed")
	before.expectKept()
}

func TestASharedClaimInUseIsNotOfferedForDeletion(t *testing.T) {
	s := newShop(t, "shared-claim", "member2")
	s.components = parts{component("data", claim("data"))}
	s.policies.put(policy("shared-resource", rulesFor("PersistentVolumeClaim", "")))
	s.ship()
	other := s.neighbour("-too")
	other.policies.put(topology("staging", "clusters: [member1], namespace: "+s.name), topology("prod", "clusters: [member2], namespace: "+s.name))
	other.ship()
	other.components = parts{component("notes", configMap("notes", ""))}
	other.ship()
	s.awaitField("member2", "PersistentVolumeClaim/data", "metadata.annotations[app.oam.dev/shared-by]", "default/NAME")
	other.retained("prod", "member2")
}

func TestAnObjectThatIsNeverCollectedKeepsItsDefinition(t *testing.T) {
	s := newShop(t, "never-collected", "member2")
	s.components.put(component("kinds", widgetKind, widget))
	s.policies.put(policy("garbage-collect", rulesFor("Widget", "strategy: never")))
	s.ship()
	before := s.snapshot(only("member2"), theWidget)
	s.remove()
	before.expectKept()
}

func TestAnUnpublishedEditRemovesNothing(t *testing.T) {
	s := newShop(t, "unpublished", "member2")
	s.policies.put(policy("garbage-collect", "keepLegacyResource: true"))
	s.annotations = "app.oam.dev/publishVersion: one"
	s.ship()
	before := s.snapshot(firstTwo, theDeployment)
	s.components.drop("web")
	s.annotations = "app.oam.dev/publishVersion: two"
	s.ship()
	s.retained("prod", "member2", theDeployment)
	s.policies.drop("garbage-collect")
	s.apply()
	s.awaitNextCheck("member2", theSettings)
	s.retained("prod", "member2", theDeployment)
	before.expectKept()
}
