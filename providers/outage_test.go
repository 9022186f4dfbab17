package providers

import (
	"fmt"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"
)

func TestFailedBecauseOfOutage(t *testing.T) {
	const (
		refused = `message: 'function call error for call: Post "http://flotilla.flotilla-system.svc:8080/v1/deploy": connection refused'`
		gaveUp  = "phase: failed, reason: FailedAfterRetries, " + refused
	)
	for name, c := range map[string]struct {
		finished    bool
		ship, other string
		want        bool
	}{
		"Unreachable":       {true, gaveUp, "phase: skipped", true},
		"StillTrying":       {false, "phase: failed, reason: Execute, " + refused, "phase: pending", false},
		"Terminated":        {true, "phase: failed, reason: Terminate, " + refused, "phase: skipped", false},
		"RolloutFailed":     {true, "phase: failed, reason: Action, message: 1 of 2 clusters failed", "phase: skipped", false},
		"AnotherStepFailed": {true, gaveUp, "phase: failed, reason: Action", false},
	} {
		var app v1beta1.Application
		if err := yaml.Unmarshal(fmt.Appendf(nil, `
spec: {workflow: {steps: [{name: ship, type: clusterset-deploy}, {name: other, type: notification}]}}
status:
  latestRevision: {name: shop-v1}
  workflow: {appRevision: shop-v1, finished: %t, steps: [{name: ship, %s}, {name: other, %s}]}`, c.finished, c.ship, c.other), &app); err != nil {
			t.Fatal(err)
		}
		if got := failedBecauseOfOutage(&app); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
