package rollout

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestStretched(t *testing.T) {
	for name, tc := range map[string]struct {
		reason   string
		interval time.Duration
		clusters int
		want     time.Duration
	}{
		"Small":  {"Under 100 clusters, any interval stands.", 10 * time.Second, 99, 10 * time.Second},
		"Medium": {"It is a minute for each whole hundred.", time.Minute, 299, 2 * time.Minute},
		"Large":  {"No child is looked at less than a stock Application.", time.Minute, 3500, 5 * time.Minute},
		"Longer": {"Unless the administrator says so.", time.Hour, 3500, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			if got := stretched(tc.interval, tc.clusters); got != tc.want {
				t.Errorf("%s\ngot %s, want %s", tc.reason, got, tc.want)
			}
		})
	}
}

func TestALargeRolloutWaitsBetweenReconcilesAndHoldsNoOtherUp(t *testing.T) {
	var p pacer
	large, other, now := types.NamespacedName{Name: "large"}, types.NamespacedName{Name: "other"}, time.Now()
	p.reconciled(large, 1000, now)
	if got := p.wait(large, now.Add(time.Second)); got != 2*time.Second {
		t.Errorf("a second later it must wait %s, want 2s", got)
	}
	if got := p.wait(other, now) + p.wait(large, now.Add(time.Minute)); got != 0 {
		t.Errorf("another Application, or the same a minute later, must wait %s", got)
	}
}
