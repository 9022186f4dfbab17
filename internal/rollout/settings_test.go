package rollout

import "testing"

func TestARevisionThatChangesNothingStillRestartsPodsWithOldSettings(t *testing.T) {
	s := newScenario(t)
	b := s.clusters["b"]
	b.outdated = "ns/web"
	s.await("a check", func() bool { return b.observation.Components["ns/web"].AwaitsRestart })
	if s.ship(); b.outdated != "" {
		t.Error("the revision has completed, and the pods have not restarted")
	}
}
