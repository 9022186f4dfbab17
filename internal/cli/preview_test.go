package cli

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

func TestCommandsThatPreviewOrWait(t *testing.T) {
	t.Parallel()
	const (
		differences = `{"groups": [{"action": "changed", "clusters": ["eu-1"], "objects": [{"action": "changed", "kind": "Deployment", "name": "web",
			"fields": [{"action": "changed", "path": "spec.replicas", "old": 6, "new": 3}]}]}]}`
		shown = "spec.replicas: 6 -> 3"
	)
	answer := v1alpha1.RolloutRequestStatus{
		Answer: v1alpha1.AnswerAccepted, Preview: &v1alpha1.Preview{Differences: &runtime.RawExtension{Raw: []byte(differences)}, Notes: []string{"a claim stays"}},
	}
	back := func(to, reason string, clusters ...v1alpha1.ClusterStatus) hubState {
		m := stateAt("shop-v2", reason, clusters...)
		m.rollouts[0].Status.RolledBackTo = to
		return m
	}
	restart := func(m hubState, outcome v1alpha1.Outcome) hubState {
		m.rollouts[0].Status.Restart = &v1alpha1.RestartStatus{Outcome: outcome}
		return m
	}
	healthy, going := stateAt("shop-v2", "Healthy"), back("shop-v1", "RollingBack")
	const wait = "rollback HUB shop --to shop-v1 --wait"
	cases := map[string]struct {
		reason, line string
		later        []hubState
		want         result
		// dryRuns has an entry for each request, which is true for a dry run.
		dryRuns []bool
	}{
		"Script":      {"With no terminal a rollback does not ask.", "rollback HUB shop", nil, result{0, shown, ""}, []bool{true, false}},
		"DryRun":      {"It only shows.", "rollback HUB shop --dry-run", nil, result{0, "Note: a claim stays", ""}, []bool{true}},
		"Unconfirmed": {"A hot fix is not overwritten without confirmation.", "resume HUB shop --cluster eu-1", nil, result{1, shown, "give --yes"}, []bool{true}},
		"Confirmed":   {"The diff is shown even with --yes.", "resume HUB shop --cluster eu-1 --yes", nil, result{0, shown, ""}, []bool{true, false}},
		"Back":        {"A rollback that ends well is a success.", wait, []hubState{going, back("shop-v1", "RolledBack")}, result{0, "rolled back to shop-v1", ""}, []bool{true, false}},
		"NotBack":     {"A rollback that fails gives status 1.", wait, []hubState{going, back("shop-v1", "RollbackFailed")}, result{1, "", "the rollback failed"}, []bool{true, false}},
		"Elsewhere":   {"The success of a different rollback does not count.", wait, []hubState{going, back("shop-v0", "RolledBack")}, result{1, "", "has replaced it"}, []bool{true, false}},
		"Unhealthy": {
			"A cluster that needed no change counts too.", wait,
			[]hubState{back("shop-v1", "RolledBack", viewtest.Cluster("eu-1", "prod", "RollbackFailed", ""))}, result{1, "", "eu-1 is not healthy"}, []bool{true, false},
		},
		"Restarted": {
			"An earlier rollback does not fail the restart.", "restart HUB shop --wait",
			[]hubState{restart(back("shop-v1", "Restarting"), v1alpha1.OutcomeInProgress), restart(back("shop-v1", "RolledBack"), v1alpha1.OutcomeCompleted)},
			result{0, "the restart has completed", ""}, []bool{false},
		},
		"NotRestarted": {
			"A restart that stops is a failure.", "restart HUB shop --wait",
			[]hubState{restart(stateAt("shop-v2", "RestartFailed"), v1alpha1.OutcomeFailed)}, result{1, "", "the restart failed"}, []bool{false},
		},
		"Replaced": {"A restart that was replaced is a failure.", "restart HUB shop --wait", nil, result{1, "", "has replaced it"}, []bool{false}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := &mockHub{states: append([]hubState{healthy}, c.later...), answer: answer}
			hub.run(t, c.line).check(t, c.reason, c.want)
			var got []bool
			for _, request := range hub.requests {
				got = append(got, request.Spec.DryRun)
			}
			if diff := cmp.Diff(c.dryRuns, got); diff != "" {
				t.Errorf("%s\nwhich requests are dry runs: -want +got:\n%s", c.reason, diff)
			}
		})
	}
}
