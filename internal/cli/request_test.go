package cli

import (
	stdcmp "cmp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestRequests(t *testing.T) {
	t.Parallel()
	type spec = v1alpha1.RolloutRequestSpec
	type answer = v1alpha1.RolloutRequestStatus
	current, edited := stateAt("shop-v2", "Progressing"), stateAt("shop-v1", "Healthy")
	edited.app.Status.ObservedGeneration, edited.app.Status.LatestRevision.Name = 1, "shop-v1"
	accepted := answer{Answer: v1alpha1.AnswerAccepted, Message: "it goes on"}
	cases := map[string]struct {
		reason, line string
		hub          *mockHub
		want         result
		// sent has no action if no request should be made.
		sent spec
	}{
		"Approve": {
			"The request waits for the revision of the latest edit.", "approve HUB shop --set prod",
			&mockHub{states: []hubState{edited, current}, answer: accepted}, result{0, "it goes on\n", ""}, spec{Action: "approve", Set: "prod"},
		},
		"ApproveRevision": {
			"The controller must see the revision that the user meant.", "approve HUB shop --set prod --revision shop-v1",
			&mockHub{states: []hubState{current}, answer: answer{Answer: v1alpha1.AnswerRefused, Message: "the latest is shop-v2"}},
			result{1, "", "refused: the latest is shop-v2"}, spec{Action: "approve", Set: "prod", Revision: "shop-v1"},
		},
		"EmptyRevision": {
			"An unset variable must not mean the latest.", "retry HUB shop --revision=",
			&mockHub{states: []hubState{current}}, result{2, "", "--revision needs a name"}, spec{},
		},
		"Retry": {
			"It names the cluster.", "retry HUB shop --cluster eu-1",
			&mockHub{states: []hubState{current}, answer: accepted}, result{0, "it goes on\n", ""}, spec{Action: "retry", Cluster: "eu-1"},
		},
		"Promote": {
			"It passes --full on.", "promote HUB shop --full",
			&mockHub{states: []hubState{current}, answer: accepted}, result{0, "it goes on\n", ""}, spec{Action: "promote", Full: true},
		},
		"Bypass": {
			"It passes the reason on.", "bypass HUB shop --reason outage",
			&mockHub{states: []hubState{current}, answer: accepted}, result{0, "it goes on\n", ""}, spec{Action: "bypass", Reason: "outage"},
		},
		"BypassForbidden": {
			"An operator may not bypass, so the error names another role.", "bypass HUB shop --reason outage",
			&mockHub{states: []hubState{current}, forbids: true}, result{1, "", "ClusterRole flotilla-fleet-administrator"}, spec{},
		},
		"LongReason": {
			"The limit counts characters, as the API server does.", "bypass HUB shop --reason " + strings.Repeat("é", 513),
			&mockHub{states: []hubState{current}}, result{2, "", "--reason has 513 characters; shorten it to 512"}, spec{},
		},
		"Refused": {
			"A refusal is a failure, and that of a dry run ends the command.", "rollback HUB shop",
			&mockHub{states: []hubState{current}, answer: answer{Answer: v1alpha1.AnswerRefused, Message: "no earlier revision"}},
			result{1, "", "refused: no earlier revision"}, spec{Action: "rollback", DryRun: true},
		},
		"Unanswered": {
			"The user must know that it may still take effect.", "pause HUB shop --timeout 3s",
			&mockHub{states: []hubState{current}}, result{1, "", "the request stays"}, spec{Action: "pause"},
		},
		"Unobserved": {
			"The user must know that it will not take effect.", "pause HUB shop --timeout 3s",
			&mockHub{states: []hubState{edited}}, result{1, "", "no request was made"}, spec{},
		},
		"Forbidden": {
			"The error names the role.", "resume HUB shop",
			&mockHub{states: []hubState{current}, forbids: true}, result{1, "", `ClusterRole flotilla-operator in namespace "default"`}, spec{},
		},
		"Missing": {"A wrong name is not retried.", "resume HUB shop", &mockHub{states: []hubState{{}}}, result{1, "", "there is no Application"}, spec{}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.hub.run(t, c.line).check(t, c.reason, c.want)
			var want []v1alpha1.RolloutRequest
			if c.sent.Action != "" {
				c.sent.Application, c.sent.Revision, c.sent.User = "shop", stdcmp.Or(c.sent.Revision, "shop-v2"), "ada"
				prefix := "shop-" + string(c.sent.Action) + "-"
				want = append(want, v1alpha1.RolloutRequest{
					TypeMeta: metav1.TypeMeta{APIVersion: "flotilla.oam.dev/v1alpha1", Kind: "RolloutRequest"},
					ObjectMeta: metav1.ObjectMeta{
						Name: prefix + "x", GenerateName: prefix, Namespace: "default",
						OwnerReferences: []metav1.OwnerReference{{APIVersion: "core.oam.dev/v1beta1", Kind: "Application", Name: "shop", UID: "first"}},
					},
					Spec: c.sent,
				})
			}
			if diff := cmp.Diff(want, c.hub.requests); diff != "" {
				t.Errorf("%s\nrequests: -want +got:\n%s", c.reason, diff)
			}
		})
	}
}
