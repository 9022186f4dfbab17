package ui

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

func offer(action v1alpha1.Action) string { return fmt.Sprintf("#actions a[data-action=%s]", action) }

// take clicks through an action on the operator's rollout page. The confirmation must say every fragment.
func (a *application) take(p *page, action v1alpha1.Action, fragments ...string) {
	a.Helper()
	before := len(requests(a.Test, a.key))
	p.click(offer(action))
	p.arrivesAt("action")
	p.has("#effects li")
	p.has("main", fragments...)
	p.settles()
	if len(requests(a.Test, a.key)) != before {
		a.Fatalf("%s was requested before it was confirmed", action)
	}
	p.click("#confirm")
	p.has("#notice")
	p.arrivesAt("rollout")
	a.expectRecord(action)
	p.has("#history", webview.Operator)
}

func (a *application) expectRecord(action v1alpha1.Action) {
	a.Helper()
	a.Rollout(a.rolloutName(), func(r *v1alpha1.ClusterSetRollout) error {
		for _, revision := range r.Status.History {
			if slices.ContainsFunc(revision.Actions, func(taken v1alpha1.ActionRecord) bool {
				return taken.Action == action && taken.User == webview.Operator
			}) {
				return nil
			}
		}
		return fmt.Errorf("the history has no %s by %s", action, webview.Operator)
	})
}

func (p *page) showsState(state string) {
	p.t.Helper()
	p.has(fmt.Sprintf("#summary [data-state=%s]", state))
}

func TestApprove(t *testing.T) {
	a := newApplication(t, "approve")
	a.edit(awaitsApproval, v1alpha1.ReasonAwaitingApproval)
	p := open(t, operator, a.path())
	a.take(p, v1alpha1.ActionApprove, "staging", a.revisionName())
	p.showsState("healthy")
	a.Must(suite.Contains(a.templateOn("staging-4").Spec.Containers[0].Image, imageOf(1)))
}

func TestAnApprovalIsForTheRevisionThatThePageShowed(t *testing.T) {
	a := newApplication(t, "outdated")
	a.edit(awaitsApproval, v1alpha1.ReasonAwaitingApproval)
	p := open(t, operator, a.path())
	p.click(offer(v1alpha1.ActionApprove))
	p.arrivesAt("action")
	p.has("main", a.revisionName())
	shown := p.confirmation()

	a.edit(awaitsApproval, v1alpha1.ReasonAwaitingApproval)
	p.has("main .problem", a.revisionName())
	p.has("#confirm:disabled")
	// The click may come before the page has heard of the revision.
	if status, body := send(t, shown.post(t)); status != http.StatusConflict {
		t.Errorf("the form for the earlier revision got the status %d, want %d:\n%s", status, http.StatusConflict, body)
	}
	expectNothingAccepted(a.Test, a.key)
	a.RolloutStatus(a.rolloutName(), v1alpha1.ReasonAwaitingApproval)

	p.click("#review")
	p.has("#effects", a.revisionName())
}

func TestPromote(t *testing.T) {
	a := newApplication(t, "promote")
	a.edit(soaks, v1alpha1.ReasonProgressing)
	for _, cluster := range []string{"dev-1", "dev-2"} {
		a.ClusterStatus(a.rolloutName(), cluster, v1alpha1.ClusterInProgress, v1alpha1.ReasonSoaking)
	}
	p := open(t, operator, a.path())
	a.take(p, v1alpha1.ActionPromote)
	p.showsState("healthy")
}

func TestPauseAndResume(t *testing.T) {
	a := newApplication(t, "pause")
	a.edit(soaks, v1alpha1.ReasonProgressing)
	p := open(t, operator, a.path())
	a.take(p, v1alpha1.ActionPause)
	p.showsState("paused")
	a.take(p, v1alpha1.ActionResume)
	p.showsState("progressing")
}

func TestRetry(t *testing.T) {
	a := newApplication(t, "retry")
	obstacle := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "dev-2", Name: a.key.Name}}
	a.Must(a.Cluster("dev-2").Create(t.Context(), obstacle))
	a.edit(release{}, v1alpha1.ReasonPreflightFailed)
	a.Must(a.User.AwaitFailure(t.Context(), a.key.Name, limit))
	p := open(t, operator, a.path())
	p.showsState("failed")

	a.Must(a.Cluster("dev-2").Delete(t.Context(), obstacle))
	a.take(p, v1alpha1.ActionRetry)
	p.showsState("healthy")
}

func TestRestart(t *testing.T) {
	a := newApplication(t, "restart")
	a.deploy()
	a.take(open(t, operator, a.path()), v1alpha1.ActionRestart)
	a.Eventually(func() error {
		return suite.Contains(fmt.Sprint(a.templateOn("dev-2").Annotations), "flotilla.oam.dev/restarted-at")
	})
}

func TestRollBack(t *testing.T) {
	a := newApplication(t, "rollback")
	a.deploy()
	first := a.revisionName()
	a.deploy()
	p := open(t, operator, a.path())
	a.take(p, v1alpha1.ActionRollback, first)
	p.showsState("rolledBack")
	a.Must(suite.Contains(a.templateOn("dev-2").Spec.Containers[0].Image, imageOf(1)))
}

func TestCancellingChangesNothing(t *testing.T) {
	a := newApplication(t, "cancel")
	a.edit(awaitsApproval, v1alpha1.ReasonAwaitingApproval)
	p := open(t, operator, a.path())
	p.click(offer(v1alpha1.ActionApprove))
	p.arrivesAt("action")
	p.click("#cancel")
	p.showsState("awaitingApproval")
	expectNothingAccepted(a.Test, a.key)
}
