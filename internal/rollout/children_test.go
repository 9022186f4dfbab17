package rollout

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/reachability"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// described has actions by cluster, written as in "write web:1 in apps".
type described map[string]string

func describe(w world) described {
	all := described{}
	w.advance()
	for cluster, a := range decideChildren(w) {
		text := map[verb]string{write: "write", remove: "remove", tune: "tune", unstick: "unstick", retry: "retry", watch: "watch", look: "look", nudge: "nudge"}[a.verb]
		if a.verb == tune && child.TuningOf(a.child).Paused {
			text = "pause"
		}
		if a.verb == write {
			for _, c := range a.child.Spec.Components {
				text += " " + c.Name + ":" + c.Type
			}
		}
		for _, namespace := range a.namespaces {
			text += " in " + namespace
		}
		all[cluster] = text
	}
	return all
}

func TestDecideChildren(t *testing.T) {
	gaveUp := func(w *world) {
		status := &w.children["a"].Status
		status.Phase, status.Workflow.Finished, status.Workflow.EndTime = common.ApplicationWorkflowFailed, true, metav1.NewTime(w.now)
	}
	justWoken := func(w *world) {
		workflow.MarkWoken(w.children["b"], "")
		w.children["b"].Status.Conditions[0].LastTransitionTime = metav1.NewTime(w.now)
	}
	accountEdited := func(w *world) {
		metav1.SetMetaDataAnnotation(&w.parent.ObjectMeta, oam.AnnotationApplicationServiceAccountName, "deployer")
	}
	waiting := func(w *world) {
		then(edited("shop-v1", onlyA("web:1")), reached("deploy"), reconciled, applied("a", "web"))(w)
	}
	cases := map[string]struct {
		reason string
		world  world
		want   described
	}{
		"FirstRollout": {
			reason: "Every cluster gets a child, with components in the Application's order.",
			world:  story(edited("shop-v1", onBoth("db:1 web:1")), reached("deploy")),
			want:   described{"a": "write web:1 db:1 in apps", "b": "write web:1 db:1 in apps"},
		},
		"InvalidPlan": {
			reason: "A mistake on one cluster keeps the revision from all of them.",
			world:  story(running, edited("shop-v2", faulty(onBoth("web:2"), "b")), reached("deploy")),
		},
		"StepNotReached": {
			reason: "Writing a rollout does not get past a suspend step.",
			world:  story(running, edited("shop-v2", onBoth("web:2")), pointed("deploy", "shop-v2")),
		},
		"LaterStepWaits": {
			reason: "Clusters of a later step stay at the old version.",
			world: story(running,
				edited("shop-v2", planned("staging", gives{"a": "web:2"}), planned("deploy", gives{"b": "web:2"})), reached("staging")),
			want: described{"a": "write web:2 in apps"},
		},
		"RevisionNotSeen": {
			reason: "A rollout that is newer than the cached parent deploys nothing, and prunes nothing.",
			world:  story(bDeparted, pointed("deploy", "shop-v2")),
		},
		"UnchangedCluster": {
			reason: "Only the cluster whose content changed is written.",
			world:  story(running, edited("shop-v2", planned("deploy", gives{"a": "web:1", "b": "web:2"})), reached("deploy")),
			want:   described{"b": "write web:2 in apps"},
		},
		"EditedChild": {
			reason: "A child that someone edited is put back.",
			world:  story(running, func(w *world) { w.children["a"].Spec.Components[0].Type = "9" }),
			want:   described{"a": "write web:1 in apps"},
		},
		"RenamedStep": {
			reason: "Collecting the old name's rollout touches no child.",
			world:  story(running, deployed("shop-v2", planned("renamed", gives{"a": "web:1", "b": "web:1"})), rolloutDeleted("deploy")),
		},
		"MovedToLaterStep": {
			reason: "A cluster keeps its workloads between the step that had it and the one that has it now.",
			world:  story(running, edited("shop-v2", onlyA("web:1"), planned("prod", gives{"b": "web:1"})), ran("deploy")),
		},
		"MovedToSkippedStep": {
			reason: "Skipping a step deletes nothing.",
			world: story(running, edited("shop-v2", onlyA("web:1"), planned("prod", gives{"b": "web:2"})),
				ran("deploy"), inPhase("prod", workflowv1alpha1.WorkflowStepPhaseSkipped), succeeded),
		},
		"SharedChildFirstStep": {
			reason: "The first step leaves the second's component at its old version.",
			world: story(deployed("shop-v1", planned("data", gives{"a": "db:1"}), onlyA("web:1")),
				edited("shop-v2", planned("data", gives{"a": "db:2"}), onlyA("web:2")), reached("data")),
			want: described{"a": "write web:1 db:2 in apps"},
		},
		"SharedComponent": {
			reason: "Of two steps that give a cluster one component, the later wins.",
			world:  story(edited("shop-v1", planned("first", gives{"a": "web:1 db:1"}), onlyA("web:2")), ran("first"), reached("deploy")),
			want:   described{"a": "write web:2 db:1 in apps"},
		},
		"LaterStepUnreadable": {
			reason: "Nothing is dropped while a step cannot say what it wants.",
			world:  story(deployed("shop-v1", onlyA("web:1 db:1")), edited("shop-v2", onlyA("web:2"), faulty(planned("data", nil))), reached("deploy")),
			want:   described{"a": "write web:2 db:1 in apps"},
		},
		"DroppedComponent": {
			reason: "A component that no step has any more leaves the child.",
			world:  story(deployed("shop-v1", onlyA("web:1 db:1")), edited("shop-v2", onlyA("web:1")), reached("deploy")),
			want:   described{"a": "write web:1 in apps"},
		},
		"LateJoiner": {
			reason: "A new cluster is deployed to although another has a problem, and disturbs nobody.",
			world:  story(running, replanned(faulty(planned("deploy", gives{"a": "web:1", "b": "web:1", "c": "web:1"}), "b"))),
			want:   described{"c": "write web:1 in apps"},
		},
		"FaultyPlanExcludes": {
			reason: "A cluster whose plan has a mistake loses nothing by that plan.",
			world:  story(deployed("shop-v1", onlyA("web:1 db:1")), replanned(faulty(onlyA("web:1"), "a"))),
		},
		"Departing": {
			reason: "A label typo deletes nothing.",
			world:  story(running, replanned(onlyA("web:1"))),
		},
		"Departed": {
			reason: "A departed cluster is kept for good, not for one reconcile.",
			world:  story(bDeparted, after(time.Hour), reconciled),
		},
		"DepartedWhileWorkflowRuns": {
			reason: "A change to the Application prunes nothing until its workflow has succeeded.",
			world:  story(bDeparted, edited("shop-v2", onlyA("web:2")), ran("deploy")),
		},
		"DepartedBeforeTheStep": {
			reason: "A typo that comes after the edit is no part of it.",
			world:  story(running, edited("shop-v2", onBoth("web:2")), reconciled, replanned(onlyA("web:2")), ran("deploy"), succeeded),
		},
		"DepartedWithOldComponent": {
			reason: "A cluster keeps what it has, not what it was about to get.",
			world:  story(running, began("shop-v2", inTurn(onBoth("db:1"))), replanned(onlyA("db:1")), ran("deploy"), succeeded),
		},
		"DepartedAndLedgerLost": {
			reason: "Without the ledger there is no telling departed from dropped.",
			world:  story(bDeparted, func(w *world) { w.ledger = ledger.New("") }, reconciled, reconciled),
		},
		"AccountEdited": {
			reason: "An account that comes with an edit waits for that edit's rollout.",
			world:  story(running, accountEdited, func(w *world) { w.parent.Generation++ }),
		},
		"OnlyAccountEdited": {
			reason: "Alone, it makes no revision, and must reach the children.",
			world:  story(running, accountEdited),
			want:   described{"a": "write web:1 in apps", "b": "write web:1 in apps"},
		},
		"MendedAfterFailure": {
			reason: "A workflow that has failed does not go on by itself.",
			world: story(running, began("shop-v2", inTurn(onBoth("web:2"))), replanned(faulty(onlyA("web:2"))), passes("a"), stepFailed,
				replanned(inTurn(onBoth("web:2")))),
		},
		"SuspendedAtALaterStep": {
			reason: "A step that deploys again after a rollback heeds the workflow.",
			world: story(running, edited("shop-v2", onlyA("web:2"), planned("prod", gives{"b": "web:2"})), pointed("deploy", "shop-v2"),
				inPhase("deploy", workflowv1alpha1.WorkflowStepPhaseSucceeded), inPhase("prod", workflowv1alpha1.WorkflowStepPhaseSuspending)),
		},
		"DepartedIsPruned": {
			reason: "A revision that succeeded without a cluster removes it.",
			world:  story(bDeparted, deployed("shop-v2", onlyA("web:2"))),
			want:   described{"b": "remove"},
		},
		"DepartedAndRolloutDeleted": {
			reason: "Deleting a rollout is no change to the Application.",
			world:  story(bDeparted, rolloutDeleted("deploy")),
		},
		"DepartedAndRolloutGone": {
			reason: "Nor is losing it.",
			world:  story(bDeparted, rolloutsGone),
		},
		"DepartedAndRolloutRecreated": {
			reason: "The rollout that KubeVela puts back has no status, and still keeps the cluster.",
			world:  story(bDeparted, rolloutsGone, pointed("deploy", "shop-v1"), reconciled, reconciled),
		},
		"StepRemoved": {
			reason: "The clusters of a step that is gone are pruned.",
			world:  story(running, deployed("shop-v2"), rolloutsGone),
			want:   described{"a": "remove", "b": "remove"},
		},
		"ParentDeleted": {
			reason: "Workloads go with the parent, on departed and unreachable clusters too.",
			world:  story(bDeparted, down("a"), reconciled, parentDeleted(), rolloutDeleted("deploy")),
			want:   described{"a": "remove", "b": "remove"},
		},
		"ParentGoneFirst": {
			reason: "The deleted rollout is enough to go by.",
			world:  story(running, rolloutDeleted("deploy"), parentGone),
			want:   described{"a": "remove", "b": "remove"},
		},
		"ParentOrphans": {
			reason: "KubeVela has left the rollout, so the workloads stay.",
			world:  story(running, parentGone),
		},
		"ParentOrphansDuringRename": {
			reason: "A rollout that was going anyway does not overrule the orphan finalizer.",
			world:  story(running, rolloutDeleted("deploy"), parentDeleted(oam.FinalizerOrphanResource)),
		},
		"ParentWithoutRevision": {
			reason: "A live parent that KubeVela has yet to see loses nothing.",
			world:  story(running, rolloutDeleted("deploy"), parentGone, parentCreated),
		},
		"LeavingCluster": {
			reason: "A cluster that the parent is removing waits for its workloads, so they go at once.",
			world:  story(running, edited("shop-v2", onlyA("web:1")), leaves("b")),
			want:   described{"b": "remove"},
		},
		"DeletedChild": {
			reason: "A child is not written while it is being deleted.",
			world:  story(running, childDeleted("b"), edited("shop-v2", onBoth("web:2")), reached("deploy")),
			want:   described{"a": "write web:2 in apps"},
		},
		"DeletedChildOfDetachedCluster": {
			reason: "KubeVela must look again to notice that the cluster is gone.",
			world:  story(running, parentDeleted(), rolloutDeleted("deploy"), reconciled, unprobed("b")),
			want:   described{"b": "nudge"},
		},
		"DeletedChildJustNudged": {
			reason: "A nudge brings an event, which must not bring another nudge.",
			world:  story(running, childDeleted("b"), unprobed("b"), justWoken),
		},
		"UnreachableCluster": {
			reason: "A child for a dead cluster would tie up KubeVela's workers.",
			world:  story(running, down("b"), edited("shop-v2", onBoth("web:2")), reached("deploy")),
			want:   described{"a": "write web:2 in apps", "b": "pause"},
		},
		"ReturnedCluster": {
			reason: "KubeVela goes back to work on a cluster that answers again.",
			world:  story(running, down("b"), reconciled, probed("b", reachability.Result{Up: true})),
			want:   described{"b": "tune"},
		},
		"ReturnedWhileRendering": {
			reason: "KubeVela would not notice the end of a pause in that phase.",
			world: story(running, down("b"), reconciled, probed("b", reachability.Result{Up: true}),
				func(w *world) { w.children["b"].Status.Phase = common.ApplicationRendering }),
			want: described{"b": "unstick"},
		},
		"WaitingChild": {
			reason: "A child that waits for its workloads is spared KubeVela's backoff.",
			world:  story(waiting, after(20*time.Second)),
			want:   described{"a": "nudge"},
		},
		"FailedChild": {
			reason: "A child that KubeVela gave up on is tried again.",
			world:  story(waiting, gaveUp, after(time.Minute)),
			want:   described{"a": "retry"},
		},
		"FailedChildUnreachable": {
			reason: "There is no retry until the cluster answers.",
			world:  story(waiting, gaveUp, after(time.Minute), down("a"), reconciled),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, describe(tc.world), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestHoldsRollouts(t *testing.T) {
	deleted := then(running, parentDeleted(), rolloutDeleted("deploy"), reconciled)
	cases := map[string]struct {
		reason string
		world  world
		want   bool
	}{
		"ChildrenRemain": {"The parent outlasts its workloads.", story(deleted), true},
		"ChildrenNudged": {"A child counts whatever is being done about it.", story(deleted, unprobed("a"), unprobed("b")), true},
		"ChildrenGone":   {"Nothing is left to wait for.", story(deleted, func(w *world) { clear(w.children) }), false},
		"LiveParent":     {"A child stuck on a dead cluster holds up no rename.", story(running, childDeleted("b"), rolloutDeleted("deploy")), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := tc.world.holdsRollouts(); got != tc.want {
				t.Errorf("%s\nwant %t, got %t", tc.reason, tc.want, got)
			}
		})
	}
}
