package main

import (
	"fmt"
	"testing"
	"time"
)

func TestAnEnvironmentIsPolledWhileCrossplaneDropsItsEvents(t *testing.T) {
	since := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		responsive, stage string
		after, want       time.Duration
	}{
		"Ready":                  {"True", stageReady, time.Second, readyTTL},
		"NotReady":               {"True", stageAddOns, time.Second, time.Minute},
		"CircuitOpenAndReady":    {"False", stageReady, 4 * time.Minute, unwatchedTTL},
		"CircuitOpenAndNotReady": {"False", stageAddOns, time.Second, unwatchedTTL},
		"CooldownOver":           {"False", stageReady, 5 * time.Minute, readyTTL},
	} {
		e := decode[environment](t, fmt.Sprintf(`{"status": {"conditions": [{"type": "Responsive", "status": %q, "lastTransitionTime": %q}]}}`,
			c.responsive, since.Format(time.RFC3339)))
		if got := (observation{env: e, now: since.Add(c.after)}).responseTTL(progress{Stage: c.stage}); got != c.want {
			t.Errorf("%s: called again after %s, want %s", name, got, c.want)
		}
	}
}
