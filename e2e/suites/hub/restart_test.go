package hub

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const restartedAt = "spec.template.metadata.annotations[flotilla.oam.dev/restarted-at]"

func (s *shop) restartStamp(cluster, object string) string {
	s.Helper()
	stamp, _, _ := unstructured.NestedString(s.get(cluster, object).Object, "spec", "template", "metadata", "annotations", "flotilla.oam.dev/restarted-at")
	if stamp == "" {
		s.Fatalf("%s on %s has not been restarted", object, cluster)
	}
	return stamp
}

// applicationFile returns a file with the Application as the hub has it.
func (s *shop) applicationFile() string {
	s.Helper()
	live, err := s.User.Application(s.Context(), s.name)
	s.Must(err)
	app := v1beta1.Application{Spec: live.Spec}
	app.SetGroupVersionKind(v1beta1.ApplicationKindVersionKind)
	app.Name, app.Namespace = live.Name, live.Namespace
	text, err := yaml.Marshal(app)
	s.Must(err)
	file := filepath.Join(s.TempDir(), "app.yaml")
	s.Must(os.WriteFile(file, text, 0o600))
	return file
}

func TestARestartGoesThroughTheGatesAndHappensOnce(t *testing.T) {
	const theWorker = "Deployment/worker"
	s := newShop(t, "restarted", "member2")
	asOperator := s.operator()
	s.components.put(component("worker", strings.Replace(deployment("worker", works), "VERSION", "0", 1)))
	s.steps.put(step("prod", needsApproval))
	s.shipApproved()
	others := s.snapshot(firstTwo, theJob, theClaim)

	out, err := s.User.Run(t.Context(), "flotilla", "restart", s.name, "--component=setup")
	s.expectExited(out, err, 1, "has no Deployment", "web, worker")
	s.Do("flotilla", "restart", s.name, asOperator)
	watcher := s.watch()
	s.expectTrue(s.RolloutStatus(s.rollout, v1alpha1.ReasonAwaitingApproval, "restart of restarted-v1 for restarted-operator"))
	stamp := s.restartStamp("member1", theWorker)
	s.expectField("member1", theDeployment, restartedAt, stamp)
	s.expectField("member2", theWorker, restartedAt, unset)
	watcher.expectRunning()
	s.Do("flotilla", "approve", s.name, "--set=restarted-prod")
	watcher.expectExit(0)
	s.expectField("member2", theWorker, restartedAt, stamp)
	s.Must(suite.Contains(s.Do("flotilla", "history", s.name), "restart, by restarted-operator: Completed"))
	s.Do("flotilla", "diff", "--file="+s.applicationFile(), "--exit-code", "--live")

	// Neither a repair, a revision nor a rollback changes the pods of the worker again.
	generation := s.get("member2", theWorker).GetGeneration()
	s.awaitNextCheck("member2", theWorker)
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonAwaitingApproval)
	s.Do("flotilla", "approve", s.name, "--set=restarted-prod")
	s.shipped()
	s.Do("flotilla", "rollback", s.name, "--wait")
	s.expectField("member2", theDeployment, restartedAt, stamp)
	if now := s.get("member2", theWorker).GetGeneration(); now != generation {
		t.Errorf("the spec of the worker has changed from generation %d to %d", generation, now)
	}

	s.Do("flotilla", "restart", s.name, "--component=web", "--cluster=member1", "--wait")
	if s.restartStamp("member1", theDeployment) == stamp {
		t.Error("web was not restarted after the rollback")
	}
	s.expectField("member1", theDeployment, "spec.template.metadata.labels.version", "1")
	s.expectField("member1", theWorker, restartedAt, stamp)
	s.expectField("member2", theDeployment, restartedAt, stamp)
	others.expectKept()
}

func TestARestartStopsAtAFailureUntilItIsRetried(t *testing.T) {
	s := newShop(t, "restart-fails", "member2")
	// Only the test makes the pods of this image ready.
	s.components = parts{component("web", deployment("web", "unknown"))}
	s.submit()
	for _, cluster := range firstTwo {
		s.awaitField(cluster, theDeployment, "spec.replicas", "1")
		s.Must(s.readyDeployments(cluster))
	}
	s.shipped()

	s.Do("flotilla", "restart", s.name)
	watcher := s.watch()
	s.entry("staging", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonRestarting, "Deployment NAME/web")
	first := s.restartStamp("member1", theDeployment)
	seen := fmt.Appendf(nil, `{"status": {"observedGeneration": %d, "updatedReplicas": 0}}`, s.get("member1", theDeployment).GetGeneration())
	s.Must(s.clusters["member1"].Status().Patch(t.Context(), s.stub(theDeployment), client.RawPatch(types.MergePatchType, seen)))
	s.crash("member1", s.createPod("member1", "web"), 3)
	s.entry("staging", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonRestartFailed, "Deployment NAME/web")
	watcher.expectExit(1, "RestartFailed", "flotilla retry")
	s.expectField("member2", theDeployment, restartedAt, unset)

	s.Do("flotilla", "retry", s.name)
	watcher = s.watch()
	for step, cluster := range firstTwo {
		s.entry(nameOf(s.steps[step]), cluster, v1alpha1.ClusterInProgress, v1alpha1.ReasonRestarting, "Deployment NAME/web")
		s.Must(s.readyDeployments(cluster))
	}
	watcher.expectExit(0)
	if s.restartStamp("member1", theDeployment) == first {
		t.Error("the retry did not restart the failed cluster again")
	}
	s.expectField("member2", theDeployment, restartedAt, first)
}

// withoutController changes a Deployment's manifest to a kind for which the lab has no controller.
func withoutController(kind, deployment string) string {
	manifest := strings.NewReplacer("kind: Deployment", "kind: "+kind, "replicas: 1, ", "").Replace(deployment)
	return withMetadata(manifest, "annotations: {flotilla.oam.dev/health: ignore}")
}

func TestARestartGoesToEveryKindOfWorkloadHoweverItIsApplied(t *testing.T) {
	s := newShop(t, "restart-kinds", "member2")
	s.defineNotedType()
	agent := deployment("agent", works)
	s.components = parts{
		component("sets", withoutController("StatefulSet", agent), withoutController("DaemonSet", agent)), component("web", deployment("web", works)),
		with(component("piped", deployment("piped", works)), "outputs: [{name: version, valueFrom: output.metadata.name}]"), consumer,
	}
	s.policies.put(policy("resource-update", "rules: [{selector: {resourceNames: [web]}, strategy: {op: replace}}]"))
	s.steps, s.policies = parts{step("prod", "")}, s.policies[1:]
	s.ship()
	s.awaitDelegated("member2", "consumer", "piped")

	s.Do("flotilla", "restart", s.name, "--wait")
	stamp := s.restartStamp("member2", theDeployment)
	s.ship()
	for _, workload := range []string{theDeployment, "Deployment/piped", "StatefulSet/agent", "DaemonSet/agent"} {
		s.expectField("member2", workload, "spec.template.metadata.labels.version", "2")
		s.expectField("member2", workload, restartedAt, stamp)
	}
}
