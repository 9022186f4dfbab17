package providers

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// rollout returns a step's rollout, with the named condition true and any other false.
func rollout(step, revision, trueCondition string) *v1alpha1.ClusterSetRollout {
	r := &v1alpha1.ClusterSetRollout{Spec: v1alpha1.ClusterSetRolloutSpec{Step: step, Revision: revision}}
	for _, name := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionStalled} {
		c := metav1.Condition{Type: name, Status: metav1.ConditionFalse, Message: "summary"}
		if name == trueCondition {
			c.Status = metav1.ConditionTrue
		}
		r.Status.Conditions = append(r.Status.Conditions, c)
	}
	return r
}

func inRun(stepID string, r *v1alpha1.ClusterSetRollout) *v1alpha1.ClusterSetRollout {
	r.Status.WorkflowStepID = stepID
	return r
}

func TestRolloutVerdict(t *testing.T) {
	checking := Verdict{Message: "checking every cluster"}
	cases := map[string]struct {
		reason  string
		rollout *v1alpha1.ClusterSetRollout
		want    Verdict
	}{
		"New":          {"A rollout with no status is waited for.", &v1alpha1.ClusterSetRollout{}, checking},
		"Progressing":  {"The step shows the rollout's message.", rollout("deploy", "shop-v1", ""), Verdict{Message: "summary"}},
		"Ready":        {"The step goes on.", rollout("deploy", "shop-v1", "Ready"), Verdict{Done: true, Message: "summary"}},
		"Stalled":      {"The step fails.", rollout("deploy", "shop-v1", "Stalled"), Verdict{Failed: true, Message: "summary"}},
		"StaleSuccess": {"The last revision's success does not count.", edited(rollout("deploy", "shop-v2", "Ready")), checking},
		"StaleFailure": {"The last revision's failure does not count.", edited(rollout("deploy", "shop-v2", "Stalled")), checking},
		"EarlierRun":   {"An earlier run of the revision, with other values, does not count.", inRun("first", rollout("deploy", "shop-v1", "Ready")), checking},
		"CurrentRun":   {"The step's own run counts.", inRun("second", rollout("deploy", "shop-v1", "Ready")), Verdict{Done: true, Message: "summary"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, rolloutVerdict(tc.rollout, "second")); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
