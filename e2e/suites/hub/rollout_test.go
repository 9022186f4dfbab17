package hub

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestChangingOneSetWritesToNoOther(t *testing.T) {
	f := parallel(t, "one-set")
	application := f.deploySettings()
	f.expectGreeting("member1", "hello")
	f.expectGreeting("member2", "hello from member2")
	f.Must(f.settingsAbsent("member3"))
	f.Must(suite.Contains(f.Status(f.name), "Healthy: ✅", "healthy on 2 of 2 clusters"))
	staging := f.settings("member1")

	f.Up(f.Edit(application, "hello from", "goodbye from"))
	f.Running(f.name)
	f.expectGreeting("member2", "goodbye from member2")
	f.expectUnwritten("member1", staging)
}

func TestBadPatchChangesNoCluster(t *testing.T) {
	f := parallel(t, "bad-patch")
	application := f.deploySettings()
	staging, prod := f.settings("member1"), f.settings("member2")

	changed := f.Edit(application, "greeting: hello}", "greeting: changed}")
	f.Up(f.Edit(changed, "/data/greeting", "/data/greting"))
	f.Fails(f.name, `set "bad-patch-prod"`, "ConfigMap bad-patch/settings", "/data/greting", `did you mean "greeting"?`)
	f.expectUnwritten("member1", staging)
	f.expectUnwritten("member2", prod)

	f.Up(changed)
	f.Running(f.name)
	f.expectGreeting("member1", "changed")
}

func TestRenamingAStepWritesNothing(t *testing.T) {
	f := parallel(t, "rename")
	application := f.deploySettings()
	staging, prod := f.settings("member1"), f.settings("member2")

	f.Up(f.Edit(application, "name: ship", "name: Deliver it"))
	f.Running(f.name)
	f.Eventually(func() error { return f.Absent(f.User.Hub, "default", "rename-ship", &v1alpha1.ClusterSetRollout{}) })
	f.expectUnwritten("member1", staging)
	f.expectUnwritten("member2", prod)
}

func TestClustersComeAndGo(t *testing.T) {
	f := parallel(t, "come-and-go")
	application := f.deploySettings()
	departed := f.settings("member2")

	f.defineSet("prod", "member3")
	f.ClusterStatus("come-and-go-ship", "member3", v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
	f.expectGreeting("member3", "hello from member3")
	f.ClusterStatus("come-and-go-ship", "member2", v1alpha1.ClusterComplete, v1alpha1.ReasonDeparted)
	f.expectUnwritten("member2", departed)

	f.Up(f.Edit(application, "hello from", "hi from"))
	f.Running(f.name)
	f.expectGreeting("member3", "hi from member3")
	left := f.ClusterStatus("come-and-go-ship", "member2", v1alpha1.ClusterComplete, v1alpha1.ReasonDeparted, "flotilla prune come-and-go --cluster member2")
	if left.Revision != "come-and-go-v1" {
		t.Errorf("want member2 at the revision that it departed with, got %+v", left)
	}
	f.expectUnwritten("member2", departed)
}

func TestDeletingRemovesWorkloadsAndKeepsTheNamespace(t *testing.T) {
	f := parallel(t, "deleted")
	f.deploySettings()
	f.Do("vela", "delete", f.name, "--yes")
	f.Must(f.settingsAbsent("member1"))
	f.Must(f.settingsAbsent("member2"))

	var namespace corev1.Namespace
	f.Must(f.Cluster("member1").Get(t.Context(), types.NamespacedName{Name: f.name}, &namespace))
	if namespace.DeletionTimestamp != nil {
		t.Error("the target namespace is being deleted")
	}
}

func TestKeptObjectsAreChangedAndOutliveTheApplication(t *testing.T) {
	f := parallel(t, "kept")
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	application := f.Edit(f.fill(settingsApplication), "  policies:\n", `  policies:
    - {name: keep, type: garbage-collect, properties: {rules: [{selector: {componentNames: [settings]}, strategy: never}]}}
`)
	f.Up(application)
	f.Running(f.name)
	f.Up(f.Edit(application, "hello from", "goodbye from"))
	f.Running(f.name)
	f.expectGreeting("member2", "goodbye from member2")

	f.Do("vela", "delete", f.name, "--yes")
	f.expectGreeting("member2", "goodbye from member2")
	f.Must(f.inventoryAbsent("member2"))
}

func TestARolloutCannotPassASuspendStep(t *testing.T) {
	f := parallel(t, "suspended")
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	f.Up(f.Edit(f.fill(settingsApplication), "    steps:\n", "    steps:\n      - {name: approve, type: suspend}\n"))
	f.AwaitStatusContains(f.name, "workflowSuspending")

	f.RolloutStatus("suspended-ship", v1alpha1.ReasonPending, `waiting for the workflow of revision suspended-v1 to reach step "ship"`)
	f.ClusterStatus("suspended-ship", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonPending)
	f.Must(f.inventoryAbsent("member1"))
	f.Must(f.settingsAbsent("member1"))

	f.Do("vela", "workflow", "resume", f.name)
	f.Running(f.name)
	f.expectGreeting("member1", "hello")
}

func TestAUsersApplicationIsNotDeployedAsFlotilla(t *testing.T) {
	f := parallel(t, "as-user")
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	// This is how KubeVela's authentication marks an Application.
	f.Up(f.Edit(f.fill(settingsApplication), "{name: as-user}", `{name: as-user, annotations: {app.oam.dev/username: admin, app.oam.dev/group: "system:masters"}}`))
	f.ClusterStatus("as-user-ship", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "impersonateUsers=true")
	f.Must(f.settingsAbsent("member1"))
}
