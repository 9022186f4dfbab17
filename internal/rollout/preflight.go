package rollout

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Preflight asks a cluster whether it would accept some components.
type Preflight struct {
	// ID is what the answer goes under.
	ID         string
	Components []v1alpha1.InventoryComponent
}

// mayStart reports whether the step's plan is sound, the workflow has reached it,
// and every cluster that answers, and is not paused, has accepted its changes as a dry run.
func (s *stepRollout) mayStart() bool {
	run := &s.Record.Run
	if !s.reached() || s.invalidReason() != "" || s.waitingReason(s.Clusters) != "" || len(run.Refused[s.Name]) > 0 {
		return false
	}
	waiting, refused := map[string]Preflight{}, map[string]string{}
	for _, cluster := range slices.Sorted(maps.Keys(s.Placements)) {
		c, p := s.Clusters[cluster], s.Placements[cluster]
		if c.Reach.Suspect || c.Reach.Down != "" || s.isPaused(cluster) || c.runs(p.Components) {
			continue
		}
		id := fmt.Sprintf("%s/%d/%s/%s", s.Latest.ID, run.Retries, s.Name, p.Content)
		if refusal, answered := c.Observation.Preflights[id]; !answered {
			waiting[cluster] = Preflight{id, p.Components}
		} else if refusal != "" {
			addFailure(refused, cluster, refusal)
		}
	}
	switch {
	case len(waiting) > 0 && (s.holdReason() != "" || s.Application.EditPending):
		// The answers would be stale by the time that a cluster may change.
	case len(waiting) > 0:
		s.preflights = waiting
	case len(refused) > 0:
		run.Refused[s.Name] = refused
	}
	return len(waiting)+len(refused) == 0
}

func refusalMessage(refused map[string]string) string {
	var quoted []string
	for _, cluster := range slices.Sorted(maps.Keys(refused)) {
		quoted = append(quoted, fmt.Sprintf("%s (%s)", cluster, refused[cluster]))
	}
	return "the dry run was refused by " + input.SomeNames(quoted)
}
