package rollout

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestAFailedCheckAndATrafficStepAreEvents(t *testing.T) {
	status := func(percent int32, state v1alpha1.CheckState) v1alpha1.ClusterSetRolloutStatus {
		return v1alpha1.ClusterSetRolloutStatus{
			Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady, Reason: v1alpha1.ReasonProgressing}},
			Clusters: []v1alpha1.ClusterStatus{{
				Name: "a", Reason: v1alpha1.ReasonProgressing, Traffic: &v1alpha1.TrafficStatus{Percent: percent},
				Checks: []v1alpha1.CheckStatus{{Name: "home", State: state, Value: "status 500", Limit: "status 200"}},
			}},
		}
	}
	running, failed := status(10, v1alpha1.CheckRunning), status(0, v1alpha1.CheckFailed)
	want := []transition{
		{"Warning", v1alpha1.ReasonCheckFailed, "cluster a (check home: status 500; the limit is status 200)"},
		{"Normal", v1alpha1.ReasonTrafficShifted, "cluster a (the new revision gets 0%)"},
	}
	if diff := cmp.Diff(want, transitions(running, failed), cmp.AllowUnexported(transition{})); diff != "" {
		t.Errorf("the Events differ (-want +got):\n%s", diff)
	}
	if again := transitions(failed, failed); len(again) > 0 {
		t.Errorf("an unchanged status has the Events %v", again)
	}
}
