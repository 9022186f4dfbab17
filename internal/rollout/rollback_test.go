package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	wftypes "github.com/kubevela/workflow/pkg/types"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// inTurn makes a step go one cluster at a time.
func inTurn(s *step) *step {
	s.schedule.Limit, s.schedule.Waves[0].MaxConcurrency = 1, 1
	return s
}

func rollingBack(s *step) *step {
	s.rollsBack = true
	return inTurn(s)
}

// fails has a cluster stay unhealthy until its deadline.
func fails(cluster string) event {
	return then(applied(cluster, "web"), reconciled, after(deadline), reconciled)
}

func passes(cluster string) event { return then(applied(cluster), reconciled) }

// stepFailed has KubeVela fail the step of a stalled rollout.
func stepFailed(w *world) {
	status := w.parent.Status.Workflow
	inPhase("deploy", workflowv1alpha1.WorkflowStepPhaseFailed)(w)
	status.Steps[len(status.Steps)-1].Reason, status.Steps[len(status.Steps)-1].ID = wftypes.StatusReasonAction, "first-try"
	status.Finished, status.Phase = true, workflowv1alpha1.WorkflowStateFailed
}

func began(revision string, s *step) event {
	return then(edited(revision, s), reached(s.name), reconciled)
}

// fleet says what each cluster's child has, and then how the rollout stands.
func fleet(w world) []string {
	var lines []string
	for _, cluster := range slices.Sorted(maps.Keys(w.children)) {
		line := cluster
		for _, c := range w.children[cluster].Spec.Components {
			line += " " + c.Name + ":" + c.Type
		}
		if w.children[cluster].DeletionTimestamp != nil {
			line += " going"
		}
		lines = append(lines, line)
	}
	return append(lines, outline(statusOf(w))[0])
}

func TestRollback(t *testing.T) {
	bFails := func(parts string) event {
		return func(w *world) { then(began("shop-v9", rollingBack(onBoth(parts))), passes("a"), fails("b"))(w) }
	}
	onThree := func(parts string) *step { return planned("deploy", gives{"a": parts, "b": parts, "c": parts}) }
	cases := map[string]struct {
		reason  string
		world   world
		want    []string
		message string
	}{
		"Halt": {
			reason: "Without rollback a failure stays, and goes no further.",
			world:  story(running, began("shop-v2", inTurn(onBoth("web:2"))), fails("a")),
			want:   []string{"a web:2", "b web:1", "Stalled ClustersFailed"}, message: "a (not healthy within 10m0s: web: 0/1 ready)",
		},
		"BrokenFirst": {
			reason: "The cluster that is broken goes back first, within maxConcurrency.",
			world:  story(running, bFails("web:2 db:2")),
			want:   []string{"a web:2 db:2", "b web:1", "RollingBack"}, message: "rolling back to shop-v1, waiting for a, b",
		},
		"RolledBack": {
			reason: "What only the bad revision had is gone, and it is not tried again.",
			world:  story(running, bFails("web:2 db:2"), passes("b"), passes("a"), stepFailed, after(deadline), reconciled),
			want:   []string{"a web:1", "b web:1", "Stalled RolledBack RolledBack"}, message: "rolled back to shop-v1: 1 of 2 clusters failed: b",
		},
		"DroppedComponentReturns": {
			reason: "What the bad revision dropped comes back.",
			world:  story(deployed("shop-v1", onBoth("web:1 db:1")), bFails("web:2"), passes("b"), passes("a")),
			want:   []string{"a web:1 db:1", "b web:1 db:1", "Stalled RolledBack RolledBack"},
		},
		"NewClusterEmptied": {
			reason: "A cluster that only the bad revision selected is left with nothing.",
			world:  story(deployed("shop-v1", onlyA("web:1")), bFails("web:2")),
			want:   []string{"a web:2", "b web:2 going", "RollingBack"},
		},
		"PastASupersededRevision": {
			reason: "Clusters that an unfinished revision touched go back too.",
			world: story(deployed("shop-v1", onThree("web:1")), began("shop-v2", inTurn(onThree("web:2"))), passes("a"), passes("b"), applied("c"),
				began("shop-v3", rollingBack(onThree("web:3"))), fails("a"), passes("a"), passes("b"), passes("c")),
			want: []string{"a web:1", "b web:1", "c web:1", "Stalled RolledBack RolledBack"},
		},
		"NewClusterDetached": {
			reason: "A cluster that has left the fleet holds no rollback up.",
			world: story(deployed("shop-v1", planned("deploy", gives{"b": "web:1"})), began("shop-v2", rollingBack(onBoth("web:2"))), passes("a"),
				replanned(rollingBack(planned("deploy", gives{"b": "web:2"}))), unprobed("a"), func(w *world) { w.detached = sets.New("a") }, fails("b"), passes("b")),
			want: []string{"a web:2", "b web:1", "Stalled RolledBack RolledBack"},
		},
		"RollbackFails": {
			reason: "A cluster that does not recover keeps no other at the bad revision.",
			world:  story(running, bFails("web:2"), fails("b"), passes("a")),
			want:   []string{"a web:1", "b web:1", "Stalled RollbackFailed"}, message: "rolled back to shop-v1, but for b",
		},
		"NoEarlierRevision": {
			reason: "There is nothing to go back to.",
			world:  story(bFails("web:2")),
			want:   []string{"a web:2", "b web:2", "Stalled ClustersFailed"}, message: "no earlier revision",
		},
		"DefinitionGone": {
			reason: "A child that cannot be rendered would be worse than none.",
			world:  story(running, func(w *world) { w.missing = []string{"TraitDefinition old"} }, bFails("web:2")),
			want:   []string{"a web:2", "b web:2", "Stalled ClustersFailed"}, message: "gone from the hub: TraitDefinition old",
		},
		"BreaksAfterCompletion": {
			reason: "A revision that completed is not rolled back by a later outage.",
			world:  story(running, began("shop-v2", rollingBack(onBoth("web:2"))), passes("a"), passes("b"), broke("a", "0/1 ready"), after(deadline), reconciled),
			want:   []string{"a web:2", "b web:2", "Stalled ClustersFailed"},
		},
		"JoinerDuringHalt": {
			reason: "A cluster that joins a halted rollout gets the last revision that completed.",
			world: story(running, began("shop-v2", inTurn(onBoth("web:2"))), fails("a"), replanned(inTurn(onThree("web:2"))),
				func(w *world) { w.baseline.steps = []*step{onThree("web:1")} }, reconciled),
			want: []string{"a web:2", "b web:1", "c web:1", "Stalled ClustersFailed"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, fleet(tc.world)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			if got := meta.FindStatusCondition(statusOf(tc.world).Conditions, v1alpha1.ConditionReady).Message; !strings.Contains(got, tc.message) {
				t.Errorf("The message must say %q, but is: %s", tc.message, got)
			}
		})
	}
}

func TestTransitions(t *testing.T) {
	w := story(running, began("shop-v2", rollingBack(onBoth("web:2"))))
	var got []string
	for _, happen := range []event{passes("a"), reconciled, fails("b"), passes("b"), passes("a")} {
		before := w.rollout("deploy").Status
		happen(&w)
		for _, e := range transitions(before, w.rollout("deploy").Status) {
			got = append(got, fmt.Sprint(e.kind, " ", e.reason, " ", strings.Join(strings.Fields(e.message)[:2], " ")))
		}
	}
	want := []string{
		"Normal Healthy cluster a", "Normal Progressing cluster b",
		"Normal RollingBack cluster a", "Warning RollingBack rolling back",
		"Warning RolledBack cluster b",
		"Normal RolledBack cluster a", "Warning RolledBack rolled back",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestHandovers(t *testing.T) {
	inherits := func(w *world) {
		web := v1beta1.ManagedResource{}
		web.Component, web.Name = "web", "web"
		other := web
		other.Component, other.Name = "other", "other"
		w.latest.inherited = map[string][]v1beta1.ManagedResource{"a": {web, other}}
	}
	tolerant := onBoth("web:1")
	tolerant.schedule.MaxFailures = 2
	w := story(edited("shop-v2", tolerant), inherits, reached("deploy"))
	w.advance()
	handed := map[string][]string{}
	for cluster, a := range decideChildren(w) {
		for _, ref := range a.handovers {
			handed[cluster] = append(handed[cluster], ref.Name)
		}
	}
	if diff := cmp.Diff(map[string][]string{"a": {"web"}}, handed, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("A child takes over the objects of its own components.\n-want, +got:\n%s", diff)
	}

	then(down("a"), reconciled, passes("b"), after(deadline))(&w)
	if got := outline(statusOf(w))[0]; got != "Stalled ClustersFailed" {
		t.Errorf("The parent would collect what was not handed over, so its workflow must not succeed; got %s.", got)
	}
}
