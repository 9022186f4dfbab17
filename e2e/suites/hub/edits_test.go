package hub

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const steppedApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - {name: settings, type: NAME-settings, properties: {version: "VERSION"}}
  policies:
    - {name: early, type: topology, properties: {clusters: [member1, member2], namespace: NAME}}
    - {name: late, type: topology, properties: {clusters: [member3], namespace: NAME}}
  workflow:
    steps:
` + earlyStep + lateStep

const (
	earlyStep = "      - {name: one, type: clusterset-deploy, properties: {policies: [early]}}\n"
	lateStep  = "      - {name: two, type: clusterset-deploy, properties: {policies: [late]}}\n"
)

var members = []string{"member1", "member2", "member3"}

// settle applies the edited Application. It waits until the Application is running, has rollouts for exactly the given
// steps, and has finished garbage collection.
func (f *fleetFixture) settle(steps ...string) {
	f.Helper()
	f.Up(f.text(""))
	f.Running(f.name)
	f.awaitRolloutsOf(steps...)
	f.Eventually(f.collected)
}

// awaitRolloutsOf waits until the Application has rollouts for the given steps, and no others.
func (f fixture) awaitRolloutsOf(steps ...string) {
	f.Helper()
	f.Eventually(func() error {
		var rollouts v1alpha1.ClusterSetRolloutList
		if err := f.User.Hub.List(f.Context(), &rollouts, client.InNamespace(user.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: f.name}); err != nil {
			return err
		}
		var got []string
		for _, r := range rollouts.Items {
			got = append(got, r.Spec.Step)
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(steps)), slices.Sorted(slices.Values(got))); diff != "" {
			return fmt.Errorf("the steps that have rollouts differ (-want +got):\n%s", diff)
		}
		return nil
	})
}

// collected returns an error while KubeVela or Flotilla still tracks objects that an edit has dropped.
func (f fixture) collected() error {
	for _, cluster := range members {
		inventory, err := f.Inventory(f.name, cluster)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if len(inventory.Spec.Dropped) > 0 {
			return fmt.Errorf("dropped objects are left in the %s", suite.DescribeInventory(inventory))
		}
	}
	return f.collectedByKubeVela()
}

func (f fixture) collectedByKubeVela() error {
	var trackers v1beta1.ResourceTrackerList
	if err := f.User.Hub.List(f.Context(), &trackers, client.MatchingLabels{oam.LabelAppName: f.name}); err != nil {
		return err
	}
	app, err := f.User.Application(f.Context(), f.name)
	if err != nil {
		return err
	}
	for _, tracker := range trackers.Items {
		if tracker.Spec.Type == v1beta1.ResourceTrackerTypeVersioned && tracker.Spec.ApplicationGeneration != app.Generation {
			return fmt.Errorf("KubeVela still has the ResourceTracker %s of an old revision", tracker.Name)
		}
	}
	return nil
}

func (f *fleetFixture) allSettings() map[string]*corev1.ConfigMap {
	f.Helper()
	all := map[string]*corev1.ConfigMap{}
	for _, cluster := range members {
		all[cluster] = f.settings(cluster)
	}
	return all
}

func TestEditingStepsReplacesNothing(t *testing.T) {
	f := newFleet(t, "restepped", "", "")
	f.application, f.version = f.fill(steppedApplication), 1
	f.settle("one", "two")
	before := f.allSettings()
	expectKept := func(after string) {
		t.Helper()
		for cluster, settings := range before {
			f.expectSameObject(cluster, settings)
		}
		if t.Failed() {
			t.Fatalf("that was after %s", after)
		}
	}

	f.edit(earlyStep+lateStep, lateStep+earlyStep)
	f.settle("one", "two")
	expectKept("reordering the steps")

	f.edit("[member1, member2]", "[member1]")
	f.edit("[member3]", "[member2, member3]")
	f.settle("one", "two")
	expectKept("moving member2 to an earlier step")

	// Until the last step runs, no step that has run selects member3.
	f.edit("[member1]", "[member1, member3]")
	f.edit("[member2, member3]", "[member2]")
	f.edit("{name: one,", "{name: last,")
	f.edit("{name: two,", "{name: one,")
	f.settle("one", "last")
	expectKept("moving member3 to a later step, and renaming both")

	f.version++
	f.settle("one", "last")
	f.expectVersion(2, members...)
	expectKept("a new version")
}

func TestSwitchingFromDeployHandsTheObjectsOver(t *testing.T) {
	f := newFleet(t, "handover", "", "")
	for _, cluster := range members {
		f.Do("kubectl", "--context="+cluster, "create", "namespace", f.name) // KubeVela's built-in step does not create the namespace.
	}
	f.application, f.version = strings.ReplaceAll(f.fill(steppedApplication), "type: clusterset-deploy", "type: deploy"), 1
	f.settle()
	before := f.allSettings()

	f.edit("type: deploy, properties: {", "type: clusterset-deploy, properties: {rolloutStrategy: {type: Progressive}, ")
	f.settle("one", "two")
	for cluster, settings := range before {
		f.expectSameObject(cluster, settings)
		inventory, err := f.Inventory(f.name, cluster)
		f.Must(err)
		if held := inventory.Spec.Components; len(held) != 1 || len(held[0].Objects) != 1 || held[0].Pending() {
			t.Errorf("want the ConfigMap alone, as applied, in the %s", suite.DescribeInventory(inventory))
		}
		if got := f.settings(cluster).Labels[oam.LabelAppName]; got != f.name {
			t.Errorf("the ConfigMap on %s belongs to %q, want %q", cluster, got, f.name)
		}
	}

	f.version++
	f.settle("one", "two")
	f.expectVersion(2, members...)
	for cluster, settings := range before {
		f.expectSameObject(cluster, settings)
	}
}
