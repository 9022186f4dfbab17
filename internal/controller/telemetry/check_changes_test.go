package telemetry

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestFailedChecksAndTrafficStepsAreCountedOnce(t *testing.T) {
	events, last := newRolloutEvents(), &v1alpha1.ClusterSetRollout{}
	for _, stage := range []struct {
		percent int32
		state   v1alpha1.CheckState
	}{
		{0, v1alpha1.CheckWaiting}, {10, v1alpha1.CheckRunning}, {10, v1alpha1.CheckPassed}, {50, v1alpha1.CheckFailed}, {0, v1alpha1.CheckFailed},
	} {
		next := &v1alpha1.ClusterSetRollout{Status: v1alpha1.ClusterSetRolloutStatus{Clusters: []v1alpha1.ClusterStatus{{
			Name: "a", Traffic: &v1alpha1.TrafficStatus{Percent: stage.percent}, Checks: []v1alpha1.CheckStatus{{Name: "home", State: stage.state}},
		}}}}
		events.record(last, next)
		last = next
	}
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(events.checkFailures, events.trafficSteps)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	if failures, steps := families[0].Metric[0].Counter.GetValue(), families[1].Metric[0].Counter.GetValue(); failures != 1 || steps != 2 {
		t.Errorf("want 1 failure and 2 steps, got %v and %v", failures, steps)
	}
}
