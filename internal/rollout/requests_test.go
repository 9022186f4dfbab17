package rollout

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

type request = v1alpha1.RolloutRequestSpec

func asked(spec request) event {
	return func(w *world) {
		r := &v1alpha1.RolloutRequest{Spec: spec}
		r.UID, r.Spec.Application, r.Spec.User = types.UID(fmt.Sprint(len(w.requests))), "shop", "operator"
		w.requests = append(w.requests, r)
		reconciled(w)
	}
}

func gated(s *step) *step {
	s.gates, s.schedule.Waves[0].Gates = []string{"prod"}, []string{"prod"}
	return s
}

func TestRequests(t *testing.T) {
	var (
		approve  = asked(request{Action: v1alpha1.ActionApprove, Revision: "shop-v2", Set: "prod"})
		retry    = asked(request{Action: v1alpha1.ActionRetry, Revision: "shop-v2"})
		rollback = asked(request{Action: v1alpha1.ActionRollback, Revision: "shop-v2"})
		pause    = asked(request{Action: v1alpha1.ActionPause})
		revived  = then(func(w *world) { w.parent.Status.Workflow.Finished = false }, inPhase("deploy", workflowv1alpha1.WorkflowStepPhaseRunning), reconciled)
	)
	retryOn := func(cluster string) event {
		return asked(request{Action: v1alpha1.ActionRetry, Revision: "shop-v2", Cluster: cluster})
	}
	v2 := func(how func(*step) *step) event { return then(running, began("shop-v2", how(onBoth("web:2")))) }
	cases := map[string]struct {
		reason string
		world  world
		// answer begins the last request's.
		answer string
		want   []string
	}{
		"Approve": {"The set goes.", story(v2(gated), approve), "Accepted approved", []string{"a web:2", "b web:2", "Progressing"}},
		"ApproveAnother": {
			"A slip approves nothing.", story(v2(gated), asked(request{Action: v1alpha1.ActionApprove, Revision: "shop-v2", Set: "prd"})),
			`Refused set "prd" is in no approveBefore`, []string{"a web:1", "b web:1", "AwaitingApproval"},
		},
		"ApproveLate": {
			"Nobody approves a revision that they have not seen.", story(v2(gated), began("shop-v3", gated(onBoth("web:3"))), approve),
			"Refused it is meant for revision shop-v2", []string{"a web:1", "b web:1", "AwaitingApproval"},
		},
		"ApprovalEnds": {
			"An approval does not carry over.", story(v2(gated), approve, began("shop-v3", gated(onBoth("web:3")))),
			"Accepted", []string{"a web:2", "b web:2", "AwaitingApproval"},
		},
		"Pause": {"No further cluster starts.", story(v2(inTurn), pause, passes("a")), "Accepted paused", []string{"a web:2", "b web:1", "Paused"}},
		"Resume": {
			"The next one does.", story(v2(inTurn), pause, passes("a"), asked(request{Action: v1alpha1.ActionResume})),
			"Accepted resumed", []string{"a web:2", "b web:2", "Progressing"},
		},
		"RetryTooEarly": {
			"It waits for the workflow to fail, so as to revive it.", story(v2(inTurn), fails("a"), retry), "", []string{"a web:2", "b web:1", "Stalled ClustersFailed"},
		},
		"RetryCluster": {
			"The rollout goes on from there.", story(v2(inTurn), fails("a"), stepFailed, retryOn("a"), revived, passes("a")),
			"Accepted trying revision shop-v2 again on a", []string{"a web:2", "b web:2", "Progressing"},
		},
		"RetryInnocent": {
			"A retry that would halt again is refused.", story(v2(inTurn), fails("a"), stepFailed, retryOn("b")),
			`Refused step "deploy" would halt again, for a failed too`, []string{"a web:2", "b web:1", "Stalled ClustersFailed"},
		},
		"RetryNothing": {"Nothing has failed.", story(v2(inTurn), retry), "Refused no step", []string{"a web:2", "b web:1", "Progressing"}},
		"RetryRolledBack": {
			"The revision starts over.", story(v2(rollingBack), fails("a"), passes("a"), stepFailed, retry, revived),
			"Accepted trying revision shop-v2 again", []string{"a web:2", "b web:1", "Progressing"},
		},
		"RollbackMidway": {
			"A pause does not hold a rollback up.", story(v2(inTurn), pause, rollback, passes("a")),
			"Accepted rolling back from shop-v2 to shop-v1", []string{"a web:1", "b web:1", "Stalled RolledBack RolledBack"},
		},
		"RollbackCompleted": {
			"A completed revision goes back at its own pace.", story(v2(inTurn), passes("a"), passes("b"), rollback),
			"Accepted", []string{"a web:1", "b web:2", "RollingBack"},
		},
		"RollbackAfterRelabelling": {
			"A cluster that the old revision no longer selects loses nothing.",
			story(v2(inTurn), passes("a"), passes("b"), func(w *world) { w.baseline.steps = []*step{onlyA("web:1")} }, rollback, passes("a")),
			"Accepted", []string{"a web:1", "b web:2", "Stalled RollbackFailed"},
		},
		"RollbackTwice": {
			"It goes back one revision only.", story(v2(inTurn), rollback, rollback), "Refused revision shop-v2 has been given up", []string{"a web:1", "b web:1", "RollingBack"},
		},
		"RollbackFirst": {
			"There is nothing to go back to.", story(deployed("shop-v2", onBoth("web:2")), rollback),
			"Refused there is no earlier revision", []string{"a web:2", "b web:2", "Ready Healthy"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			last := tc.world.requests[len(tc.world.requests)-1].Status
			if got := string(last.Answer) + " " + last.Message; !strings.HasPrefix(got, tc.answer) || tc.answer == "" && last.Answer != "" {
				t.Errorf("%s\nwant the answer %q, got %q", tc.reason, tc.answer, got)
			}
			if diff := cmp.Diff(tc.want, fleet(tc.world)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRequestTakesEffectOnce(t *testing.T) {
	w := story(running, began("shop-v2", inTurn(onBoth("web:2"))), asked(request{Action: v1alpha1.ActionPause}))
	w.requests[0].Status = answer{} // The controller died before it could write the answer.
	reconciled(&w)
	if actions := w.ledger.History[1].Actions; len(actions) != 1 || actions[0].User != "operator" || isUnanswered(w.requests[0]) {
		t.Errorf("want one pause by operator, and an answer; got %+v and %+v", actions, w.requests[0].Status)
	}
}
