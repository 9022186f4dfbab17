package hub

import (
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestADeploymentWithNoReadyPodDoesNotPassItsCanary(t *testing.T) {
	s := newShop(t, "unready", "member2, member3")
	s.steps.put(step("prod", "rolloutStrategy: {canaries: [member3]}"))
	s.ship()

	s.components.put(component("web", deployment("web", waits.on("member3"))))
	s.submit()
	canary := s.entry("prod", "member3", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Deployment NAME/web: 0 of 1 pods are available")
	s.expectComponent(canary, "web", v1alpha1.ComponentNonCompliant)
	s.expectComponent(canary, "data", v1alpha1.ComponentCompliant)
	s.expectRepairedTo(1, "member2")
	s.waiting("member2", v1alpha1.ReasonPending, 1)

	s.Must(s.readyDeployments("member3"))
	s.shipped()
	s.expectVersion(2, members...)
}

// The default progressDeadline is longer than any wait of these tests.
func TestAFailedJobFailsItsClusterAtOnce(t *testing.T) {
	s := newShop(t, "failed-job", "member2")
	s.ship()
	prod := s.snapshot(only("member2"), shopObjects...)

	s.migrate(fails)
	s.submit()
	const cause = "Job failed-job/migration-2: it failed (" + jobFailure + ")"
	failed := s.entry("staging", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, cause)
	if !strings.HasPrefix(failed.Message, cause) {
		t.Errorf("the message does not start with the cause: %s", failed.Message)
	}
	s.expectRevision(failed, 2)
	s.Fails(s.name, "member1", cause)
	s.outcome(2, v1alpha1.OutcomeFailed)
	s.waiting("member2", v1alpha1.ReasonPending, 1)
	prod.expectUnwritten()
}

func TestACrashLoopFailsItsClusterAtOnceAndARestartDoesNot(t *testing.T) {
	s := newShop(t, "crashing", "member2")
	s.components.put(component("web", deployment("web", waits.on("member2"))))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Deployment NAME/web: 0 of 1 pods are available")
	pod := s.createPod("member2", "web")

	s.crash("member2", pod, 2)
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "container main exited (exit code 7), and is being restarted")
	s.crash("member2", pod, 3)
	const cause = "Deployment crashing/web: container main is in a crash loop (exit code 7)"
	if failed := s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, cause); !strings.HasPrefix(failed.Message, cause) {
		t.Errorf("the message does not start with the cause: %s", failed.Message)
	}
	s.Fails(s.name, "member2", cause)
}

func TestARefusalAfterThePreflightFailsItsClusterAtOnce(t *testing.T) {
	s := newShop(t, "late-refusal", "member2")
	s.ship()

	s.components.put(component("settings", configMap("settings", `version: "VERSION", greeting: howdy`)))
	s.steps.put(step("prod", needsApproval))
	s.submit()
	s.waiting("member2", v1alpha1.ReasonAwaitingApproval, 1)
	s.forbidGreeting("member2", "howdy")
	s.approve()
	refused := s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonApplyFailed, "that greeting is not allowed")
	if !strings.HasPrefix(refused.Message, "ConfigMap late-refusal/settings: ") {
		t.Errorf("the message does not start with the object: %s", refused.Message)
	}
	s.expectComponent(refused, "settings", v1alpha1.ComponentNotApplied)
	s.expectRevision(refused, 1)
	s.expectVersion(1, "member2")
	s.Fails(s.name, "member2", "that greeting is not allowed")
}

func TestAnAnnotationExemptsOneObjectFromHealth(t *testing.T) {
	s := newShop(t, "exempt", "member2")
	exempt := withMetadata(job("report", fails), "annotations: {flotilla.oam.dev/health: ignore}")
	s.components.put(component("web", exempt, deployment("web", waits.on("member2"))))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Deployment NAME/web: 0 of 1 pods are available")
	s.awaitField("member2", "Job/report", "status.failed", "1")

	s.Must(s.readyDeployments("member2"))
	s.shipped()
	s.complete("member2")
}

func TestAClaimMayWaitForItsFirstConsumerButNotForItsClass(t *testing.T) {
	s := newShop(t, "unbound", "member2")
	const class = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: NAME}, provisioner: example.com/disks, volumeBindingMode: WaitForFirstConsumer}"
	s.create("member1", class)
	s.components.put(component("data", s.Edit(claim("data"), "spec: {", "spec: {storageClassName: NAME, ")))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "PersistentVolumeClaim NAME/data", "StorageClass NAME does not exist")

	s.create("member2", class)
	s.shipped()
	s.expectField("member2", theClaim, "status.phase", "Pending")
}

func TestAClaimThatIsBeingDeletedIsNotCompliant(t *testing.T) {
	s := newShop(t, "doomed-claim", "member2")
	s.ship()

	release := s.holdDeletion("member2", theClaim)
	s.delete("member2", theClaim)
	failed := s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "PersistentVolumeClaim NAME/data: it is being deleted")
	s.expectComponent(failed, "data", v1alpha1.ComponentNonCompliant)
	s.AwaitStatusContains(s.name, "Healthy: ❌", "Details: unhealthy")

	release()
	s.complete("member2")
	s.expectField("member2", theClaim, "metadata.deletionTimestamp", unset)
}

func TestTheClustersOfASkippedStepAreStillFollowed(t *testing.T) {
	s := newShop(t, "skipped", "member2, member3")
	s.ship()
	prod := s.snapshot([]string{"member2", "member3"}, shopObjects...)

	s.steps.put(with(step("prod", ""), `if: "false"`))
	s.ship()
	s.expectVersion(2, "member1")
	s.RolloutStatus(s.rollout, v1alpha1.ReasonSkipped)
	for _, cluster := range []string{"member2", "member3"} {
		s.expectRevision(s.entry("prod", cluster, v1alpha1.ClusterComplete, v1alpha1.ReasonSkipped), 1)
	}
	prod.expectUnwritten()

	allow := s.forbidGreeting("member2", "hello")
	s.change("member2", theSettings, `{"data": {"greeting": "spoilt"}}`)
	const cause = "ConfigMap skipped/settings: it has drifted, and cannot be repaired"
	s.expectRevision(s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, cause), 1)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonClustersFailed, "member2")
	s.AwaitStatusContains(s.name, "Healthy: ❌", "Details: unhealthy", "healthy on 2 of 3 clusters")
	s.Must(suite.Contains(s.Do("flotilla", "status", s.name), "member2", "member3", "cannot be repaired"))

	allow()
	s.awaitField("member2", theSettings, "data.greeting", "hello")
	s.expectVersion(1, "member2")
	prod.expectKept()
}

func TestTheClustersOfARemovedStepAreStillListed(t *testing.T) {
	s := newShop(t, "stepless", "member2")
	s.ship()
	prod := s.snapshot(only("member2"), shopObjects...)

	s.steps.drop("prod")
	s.policies.drop("prod")
	s.ship()
	s.awaitRolloutsOf("staging")
	s.expectRevision(s.departed("member2", "flotilla prune NAME --cluster member2"), 1)
	prod.expectUnwritten()
}

func TestADeploymentThatSomeonePausedIsNotComplete(t *testing.T) {
	s := newShop(t, "rollout-paused", "member2")
	s.ship()
	s.change("member1", theDeployment, `{"spec": {"paused": true}}`)
	s.components.put(component("web", deployment("web", waits.on("member1"))))
	s.submit()
	s.entry("staging", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Deployment NAME/web: it is paused")
	s.expectVersion(1, "member2")
}
