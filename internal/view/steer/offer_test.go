package steer

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

// A state is an Application with one rollout.
type state struct {
	app *v1beta1.Application
	*v1alpha1.ClusterSetRollout
}

// awaitingProd returns shop-v2, which staging-1 has and prod is to be approved for, after the changes.
func awaitingProd(changes ...func(state)) state {
	r := viewtest.Rollout("ship", "shop-v2", v1alpha1.ReasonAwaitingApproval,
		viewtest.Cluster("staging-1", "staging", v1alpha1.ReasonHealthy, ""),
		viewtest.Cluster("prod-1", "prod", v1alpha1.ReasonAwaitingApproval, ""),
		viewtest.Cluster("prod-2", "prod", v1alpha1.ReasonAwaitingApproval, ""),
		viewtest.Cluster("edge-1", "edge", v1alpha1.ReasonPending, ""))
	r.Status.Waves[1].Unapproved, r.Status.Waves[2].Unapproved = []string{"prod"}, []string{"edge"}
	refused := v1alpha1.Prospect{Refusal: "the controller says no"}
	r.Status.Steering = &v1alpha1.SteeringStatus{
		ApplicationUID: "first", Sequence: 7, RollbackTargets: []string{"shop-v1", "shop-v0"},
		Promote: refused, PromoteFull: refused, Retry: refused, Restart: refused,
	}
	s := state{viewtest.Application("ship"), &r}
	for _, change := range changes {
		change(s)
	}
	return s
}

func (s state) status() view.Status {
	return view.StatusOf(s.app, []v1alpha1.ClusterSetRollout{*s.ClusterSetRollout})
}

func prospect(clusters ...string) v1alpha1.Prospect {
	return v1alpha1.Prospect{Clusters: clusters, ClusterCount: int32(len(clusters))}
}

// soaking makes staging-1 wait since a second of the Unix epoch.
func soaking(since int64) func(state) {
	return func(s state) {
		at := metav1.NewMicroTime(metav1.Unix(since, 1000).Time)
		steering := s.Status.Steering
		steering.Promote, steering.PromoteFull, steering.Waits = prospect("staging-1"), prospect(), &v1alpha1.WaitTimes{FirstStartedAt: at, LastStartedAt: at}
	}
}

func paused(s state) { s.Status.Steering.Paused, s.Status.Steering.PausedBy = true, "operator" }
func edited(s state) { s.app.Generation++ }
func hotFix(s state) { s.Status.PausedClusters = []v1alpha1.PausedCluster{{Name: "prod-2"}} }

func restarting(outcome v1alpha1.Outcome, unapproved ...string) func(state) {
	return func(s state) {
		s.Status.Restart = &v1alpha1.RestartStatus{User: "operator", Outcome: outcome, Unapproved: unapproved}
	}
}

func TestOfferFor(t *testing.T) {
	type changes = []func(state)
	failed := func(s state) { s.Status.Steering.Retry = prospect("prod-1", "prod-2") }
	rolledBack := func(s state) { s.Status.RolledBackTo, s.Status.Steering.Retry = "shop-v1", prospect() }
	restartable := func(s state) {
		s.Status.Steering.Restart = prospect("prod-1", "prod-2")
		s.Status.Steering.Restart.Components = []string{"db", "web"}
		s.Status.Clusters[1].Components["db"] = v1alpha1.ComponentCompliant
	}
	cases := map[string]struct {
		reason  string
		changes changes
		// choice is an action, and its parameters as a query.
		choice string
		// says has parts of the offer's title and effects, or of why it is unavailable.
		says        []string
		unavailable bool
	}{
		"Approve": {
			reason: "The default is the set that the rollout waits for, not the first by name.", choice: "approve",
			says: []string{"Approve prod for shop-v2", "wave prod of step ship: 2 clusters (prod-1, prod-2), at most 1 at a time", "only for revision shop-v2"},
		},
		"ApproveAhead": {reason: "A later set can be approved early.", choice: "approve?set=edge", says: []string{"cluster edge-1", "not waiting for this approval now"}},
		"ApproveOneOfTwo": {
			reason: "It does not promise a start that another gate prevents.", choice: "approve", says: []string{"also needs approval for eu"},
			changes: changes{func(s state) { s.Status.Waves[1].Unapproved = []string{"prod", "eu"} }},
		},
		"ApproveOtherSet": {reason: "Only a listed set can be chosen.", choice: "approve?set=staging", unavailable: true, says: []string{`the set "staging"`}},
		"ApproveRestart": {
			reason: "During a restart, the approval is for that.", changes: changes{restarting(v1alpha1.OutcomeInProgress, "edge")}, choice: "approve",
			says: []string{"Approve edge for the restart of shop-v2", "only for this restart"},
		},
		"ApprovePrune": {
			reason: "An approval that deletes workloads says so.", choice: "approve?set=old", says: []string{"lose the Application's workloads"},
			changes: changes{func(s state) { s.Status.Steering.UnapprovedPrunes = []string{"old"} }},
		},
		"ApprovePaused":  {reason: "An approval does not end a pause.", changes: changes{paused}, choice: "approve", says: []string{"no cluster starts until you resume"}},
		"ApproveEdited":  {reason: "The status is of an earlier spec.", changes: changes{edited}, choice: "approve", unavailable: true, says: []string{"latest change"}},
		"Promote":        {reason: "It names the clusters that wait.", changes: changes{soaking(1)}, choice: "promote", says: []string{"ends early on cluster staging-1", "Checks must still pass"}},
		"PromoteFull":    {reason: "It says what is skipped.", changes: changes{soaking(1)}, choice: "promote?full=true", says: []string{"all of its remaining traffic steps"}},
		"PromoteNothing": {reason: "The reason is the controller's.", choice: "promote", unavailable: true, says: []string{"The controller says no."}},
		"Pause":          {reason: "An edit does not prevent a pause.", changes: changes{edited}, choice: "pause", says: []string{"No further cluster starts"}},
		"PauseTwice":     {reason: "It says who has paused.", changes: changes{paused}, choice: "pause", unavailable: true, says: []string{"paused by operator"}},
		"PauseCluster":   {reason: "That is a different pause.", changes: changes{paused}, choice: "pause?cluster=prod-1", says: []string{"writes nothing of shop to cluster prod-1"}},
		"Resume":         {reason: "A paused cluster stays paused.", changes: changes{paused, hotFix}, choice: "resume", says: []string{"pause by operator ends", "applies to cluster prod-2"}},
		"ResumeCluster":  {reason: "If only a cluster is paused, it is the default.", changes: changes{hotFix}, choice: "resume", says: []string{"Resume shop on prod-2", "overwrites"}},
		"ResumeLost": {
			reason: "A lost rollback would be undone.", choice: "resume", says: []string{"record of the rollouts was lost"},
			changes: changes{func(s state) { s.Status.Steering.Paused = true }},
		},
		"ResumeNothing":   {reason: "Nothing is paused.", choice: "resume", unavailable: true, says: []string{"Nobody has paused"}},
		"Retry":           {reason: "It names the clusters.", changes: changes{failed}, choice: "retry", says: []string{"shop-v2 is tried again on 2 clusters (prod-1, prod-2)"}},
		"RetryOne":        {reason: "It names only that one.", changes: changes{failed}, choice: "retry?cluster=prod-2", says: []string{"again on cluster prod-2."}},
		"RetryRolledBack": {reason: "It replaces what runs.", changes: changes{rolledBack}, choice: "retry", says: []string{"from its first wave. It replaces shop-v1"}},
		"RetryOneRolledBack": {
			reason: "A rollback is retried on all clusters or none.", changes: changes{rolledBack}, choice: "retry?cluster=prod-1", unavailable: true, says: []string{"prod-1"},
		},
		"RetryRestart": {
			reason: "After a failed restart, a retry is for that, even after a rollback.", changes: changes{rolledBack, failed, restarting(v1alpha1.OutcomeFailed)},
			choice: "retry", says: []string{"Retry the restart of shop-v1", "restarted again on 2 clusters"},
		},
		"RetryMany": {
			reason: "The count is right though the status names only some.", choice: "retry", says: []string{"40 clusters (a, b and 38 more)"},
			changes: changes{func(s state) {
				s.Status.Steering.Retry = v1alpha1.Prospect{Clusters: []string{"a", "b"}, ClusterCount: 40}
			}},
		},
		"Restart":          {reason: "It names the components and clusters.", changes: changes{restartable}, choice: "restart", says: []string{"pods of db, web are replaced on 2 clusters"}},
		"RestartComponent": {reason: "It names only the clusters that have it.", changes: changes{restartable}, choice: "restart?component=db", says: []string{"pods of db are replaced on cluster prod-1."}},
		"RollBack": {
			reason: "The default is the last good revision.", choice: "rollback",
			says: []string{"Roll shop back to shop-v1", "A revision other than shop-v1 now runs on cluster staging-1", "deployment windows are skipped"},
		},
		"RollBackFurther": {reason: "It says what else it affects.", changes: changes{hotFix, restarting(v1alpha1.OutcomeInProgress)}, choice: "rollback?to=shop-v0", says: []string{"4 clusters", "ends the restart", "cluster prod-2."}},
		"RollBackUnkept":  {reason: "Only a kept revision can be chosen.", choice: "rollback?to=shop-v2", unavailable: true, says: []string{`the revision "shop-v2"`}},
		"OldController": {
			reason: "An older controller would not check the precondition.", choice: "pause", unavailable: true, says: []string{"Upgrade the addon"},
			changes: changes{func(s state) { s.Status.Steering = nil }},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			offer := OfferFor(awaitingProd(c.changes...).status(), choose(t, c.choice))
			text := strings.Join(append(offer.Effects, offer.Title, offer.Unavailable), "\n")
			if (offer.Unavailable != "") != c.unavailable || (offer.Shown == "") != c.unavailable || (offer.Effects == nil) != c.unavailable {
				t.Errorf("%s\ngot %+v", c.reason, offer)
			}
			for _, part := range c.says {
				if !strings.Contains(text, part) {
					t.Errorf("%s\nwant %q in:\n%s", c.reason, part, text)
				}
			}
		})
	}
}

func choose(t *testing.T, address string) Choice {
	t.Helper()
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	c, err := ParseChoice(parsed.Path, parsed.Query())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOffersHaveDefaultsAndOptions(t *testing.T) {
	var got []string
	for _, o := range Offers(awaitingProd(func(s state) { s.Status.Steering.PromoteFull = prospect() }).status()) {
		if o.Unavailable != "" {
			continue
		}
		var options []string
		for _, option := range o.Parameters[0].Options {
			options = append(options, option.Value)
		}
		selected := slices.IndexFunc(o.Parameters[0].Options, func(option Option) bool { return option.Selected })
		got = append(got, fmt.Sprintf("%s?%s %q[%d] suggested=%t previewable=%t", o.Choice.Action, o.Choice.Values().Encode(), options, selected, o.Suggested, o.Previewable))
	}
	want := []string{
		`approve?set=prod ["prod" "edge"][0] suggested=true previewable=false`,
		`promote?full=true ["true"][0] suggested=false previewable=false`,
		`pause? ["" "edge-1" "prod-1" "prod-2" "staging-1"][0] suggested=false previewable=false`,
		`rollback?to=shop-v1 ["shop-v1" "shop-v0"][0] suggested=false previewable=true`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestParseChoiceRefusesWhatNoOfferHas(t *testing.T) {
	for _, c := range []struct {
		action string
		form   url.Values
		want   error
	}{
		{"restart", url.Values{"cluster": {"a"}, "component": {"web"}, "token": {"ignored"}, "to": {""}}, nil},
		{"bypass", nil, ErrUnknownAction},
		{"rollback", url.Values{"cluster": {"a"}}, ErrInvalid},
		{"promote", url.Values{"full": {"yes"}}, ErrInvalid},
	} {
		if _, err := ParseChoice(c.action, c.form); !errors.Is(err, c.want) {
			t.Errorf("%s with %v gets the error %v, want %v", c.action, c.form, err, c.want)
		}
	}
}
