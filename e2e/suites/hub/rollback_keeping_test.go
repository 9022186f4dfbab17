package hub

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// rolledBack waits until every step is back at version 1.
func (s *shop) rolledBack() {
	s.Helper()
	for _, part := range s.steps {
		s.RolloutStatus(s.name+"-"+nameOf(part), v1alpha1.ReasonRolledBack, s.revision(1))
	}
	s.expectVersion(1, firstTwo...)
}

func TestARollbackFindsWhatTheFailedRevisionDropped(t *testing.T) {
	const renamed = "PersistentVolumeClaim/data-2"
	s := newShop(t, "found-again", "member2")
	s.bothSteps(rollsBack)
	s.components.put(component("kinds", widgetKind))
	s.ship()
	s.create("member1", widget)
	s.create("member2", widget)
	before := s.snapshot(firstTwo, append([]string{theWidgetKind, theWidget}, shopObjects...)...)

	s.components.drop("kinds", "web", "setup")
	s.components.put(component("data", claim("data-2")))
	s.migrate(fails.on("member2"))
	s.submit()
	s.rolledBack()
	s.awaitGone(firstTwo, "Job/migration-2")
	before.expectKept()
	s.expectRevision(s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonRolledBack, jobFailure), 1)
	s.expectComponent(s.entry("staging", "member1", v1alpha1.ClusterComplete, v1alpha1.ReasonRolledBack), "data", v1alpha1.ComponentCompliant)

	// The claim that the failed revision brought may have data too.
	s.retained("staging", "member1", renamed)
	s.expectField("member1", renamed, "metadata.deletionTimestamp", unset)
}

func TestARollbackReleasesWhatTheFailedRevisionAdopted(t *testing.T) {
	s := newShop(t, "disowned", "member2")
	s.bothSteps(rollsBack)
	s.ship()
	manifests := []string{claim("legacy"), namespace("NAME-team"), deployment("legacy", works)}
	adopted := []string{"PersistentVolumeClaim/legacy", "Namespace/NAME-team", "Deployment/legacy"}
	s.create("member1", manifests...)
	before := s.snapshot(only("member1"), adopted...)

	s.components.put(component("legacy", manifests...))
	s.policies.put(policy("take-over", rulesFor("PersistentVolumeClaim, Namespace, Deployment", "")))
	s.migrate(waits.on("member2"))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/migration-2")
	for _, object := range adopted {
		s.expectField("member1", object, ownerLabel, "NAME")
	}
	s.awaitField("member2", "Deployment/legacy", ownerLabel, "NAME")

	s.endJob("member2", "migration-2", batchv1.JobFailed)
	s.rolledBack()
	s.awaitGone(only("member2"), "Deployment/legacy") // There the revision created it.
	for _, object := range adopted {
		s.awaitField("member1", object, ownerLabel, unset)
	}
	before.expectKept()

	s.remove()
	before.expectKept()
}

// randomText returns random text, which hardly compresses.
func randomText(seed byte, size int) string {
	random := make([]byte, size/4*3)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(random) // It never fails.
	// The shop would fill these in.
	return strings.NewReplacer("NAME", "name", "VERSION", "version").Replace(base64.StdEncoding.EncodeToString(random))
}

func TestALargeConfigMapIsDeployedAndRolledBackTo(t *testing.T) {
	const size, large = 900 << 10, "ConfigMap/large"
	first, second := randomText(1, size), randomText(2, size)
	s := newShop(t, "bulky", "member2")
	s.bothSteps(rollsBack)
	s.components.put(component("large", configMap("large", `noise: "`+first+`"`)))
	s.ship()
	s.expectField("member2", large, "data.noise", first)
	before := s.snapshot(firstTwo, large)

	s.components.put(component("large", configMap("large", `noise: "`+second+`"`)))
	s.migrate(waits.on("member2"))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/migration-2")
	s.expectField("member1", large, "data.noise", second)

	s.endJob("member2", "migration-2", batchv1.JobFailed)
	s.rolledBack()
	s.expectField("member1", large, "data.noise", first)
	s.expectField("member2", large, "data.noise", first)
	before.expectKept()
}

func TestARollbackKeepsTheNamespaceOfASkippedStep(t *testing.T) {
	s := newShop(t, "skip-ns", "member1")
	s.policies.put(topology("prod", "clusterSets: [NAME-prod], namespace: NAME-live"))
	s.bothSteps(rollsBack)
	s.ship()
	before := s.snapshot(only("member1"), liveObjects...)
	s.steps.put(skipped(step("prod", rollsBack)))
	s.ship()
	before.expectKept()
	s.migrate(fails)
	s.submit()
	s.RolloutStatus(s.name+"-staging", v1alpha1.ReasonRolledBack)
	s.awaitNextCheck("member1", theSettings)
	before.expectKept()
}

func TestARollbackKeepsARenamedComponentOfASkippedStep(t *testing.T) {
	s := newShop(t, "skip-rename", "member1")
	s.steps.put(step("staging", rollsBack+", components: [settings]"), step("prod", rollsBack+", components: [web]"))
	s.ship()
	before := s.snapshot(only("member1"), theDeployment)
	s.steps.put(skipped(s.steps[1]))
	s.ship()
	s.components.drop("web")
	s.components.put(component("frontend", deployment("web", works)))
	s.migrate(fails)
	s.steps.put(step("prod", rollsBack+", components: [frontend, migration]"))
	s.submit()
	s.Fails(s.name)
	s.awaitNextCheck("member1", theSettings)
	before.expectKept()
}

func TestARollbackKeepsWhatAwaitsASkippedStep(t *testing.T) {
	s := newShop(t, "skip-move", "member1")
	s.components.put(component("settings", configMap("settings", versionedSettings), deployment("web", works)))
	s.components.drop("web")
	s.steps.put(step("staging", rollsBack+", components: [settings]"), step("prod", rollsBack+", components: [data]"))
	s.ship()
	before := s.snapshot(only("member1"), theDeployment)
	s.components.put(component("settings", configMap("settings", versionedSettings)), component("data", claim("data"), deployment("web", works)))
	s.steps.put(skipped(s.steps[1]))
	s.ship()

	s.migrate(fails)
	s.steps.put(step("staging", rollsBack+", components: [settings, migration]"))
	s.submit()
	s.RolloutStatus(s.name+"-staging", v1alpha1.ReasonRolledBack)
	s.awaitNextCheck("member1", theSettings)
	before.expectKept()
}
