package doctor

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestAFailingTargetIsAWarning(t *testing.T) {
	target := func(name string, ready metav1.ConditionStatus) v1alpha1.NotificationTarget {
		return v1alpha1.NotificationTarget{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1alpha1.NotificationTargetStatus{
			Pending: 3, Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: ready, Message: "status 503"}},
		}}
	}
	got := checkTargets(fact[[]v1alpha1.NotificationTarget]{value: []v1alpha1.NotificationTarget{target("up", metav1.ConditionTrue), target("down", metav1.ConditionFalse)}})
	if len(got) != 1 || got[0].State != Warning || !strings.Contains(got[0].Message, "down is not ready (3 pending): status 503") {
		t.Errorf("want one warning about the target down, got %+v", got)
	}
}
