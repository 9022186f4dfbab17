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
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/child"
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

// settle applies the Application as edited, and waits until it runs, has rollouts
// for some steps and no others, and has collected all that it is going to.
func (f *fleet) settle(steps ...string) {
	f.Helper()
	f.Up(f.text(""))
	f.Running(f.name)
	f.Eventually(func() error {
		var rollouts v1alpha1.ClusterSetRolloutList
		if err := f.User.Hub.List(f.Context(), &rollouts, client.InNamespace(user.Namespace), client.MatchingLabels{oam.LabelAppName: f.name}); err != nil {
			return err
		}
		var got []string
		for _, r := range rollouts.Items {
			got = append(got, r.Spec.Step)
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(steps)), slices.Sorted(slices.Values(got))); diff != "" {
			return fmt.Errorf("the steps that have rollouts differ (-want +got):\n%s", diff)
		}
		return f.collected()
	})
}

// collected returns an error while the parent or a child still tracks the objects of an old revision.
func (f *fleet) collected() error {
	owners := []string{f.name}
	for _, cluster := range members {
		owners = append(owners, child.Name(f.name, cluster))
	}
	for _, owner := range owners {
		var trackers v1beta1.ResourceTrackerList
		if err := f.User.Hub.List(f.Context(), &trackers, client.MatchingLabels{oam.LabelAppName: owner}); err != nil {
			return err
		}
		versioned := slices.DeleteFunc(trackers.Items, func(t v1beta1.ResourceTracker) bool { return t.Spec.Type != v1beta1.ResourceTrackerTypeVersioned })
		if len(versioned) > 1 {
			return fmt.Errorf("%s tracks the objects of %d revisions", owner, len(versioned))
		}
	}
	return nil
}

func (f *fleet) allSettings() map[string]*corev1.ConfigMap {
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
		f.Do("kubectl", "--context="+cluster, "create", "namespace", f.name) // KubeVela's own step creates none.
	}
	f.application, f.version = strings.ReplaceAll(f.fill(steppedApplication), "type: clusterset-deploy", "type: deploy"), 1
	f.settle()
	before := f.allSettings()

	f.edit("type: deploy, properties: {", "type: clusterset-deploy, properties: {rolloutStrategy: {type: Progressive}, ")
	f.settle("one", "two")
	for cluster, settings := range before {
		f.expectSameObject(cluster, settings)
		if got, want := f.settings(cluster).Labels[oam.LabelAppName], child.Name(f.name, cluster); got != want {
			t.Errorf("the ConfigMap on %s belongs to %q, want %q", cluster, got, want)
		}
	}

	f.version++
	f.settle("one", "two")
	f.expectVersion(2, members...)
	for cluster, settings := range before {
		f.expectSameObject(cluster, settings)
	}
}
