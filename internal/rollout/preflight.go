package rollout

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Preflight is a dry run of components on a cluster's API server.
type Preflight struct {
	// ID is the key of the result in Observation.Preflights.
	ID         string
	Components []v1alpha1.InventoryComponent
}

// mayStart reports whether the step may begin to deploy: the workflow has reached it, its plan is valid, and
// every reachable or sleeping cluster that is not paused has accepted the changes in a dry run. It records the dry runs
// that are still needed, and any refusals.
func (s *stepRollout) mayStart() bool {
	run := &s.Record.Run
	if !s.reached() || s.invalidReason() != "" || s.waitingReason(s.Clusters) != "" || len(run.Refused[s.Name]) > 0 {
		return false
	}
	waiting, refused := map[string]Preflight{}, map[string]string{}
	for _, cluster := range slices.Sorted(maps.Keys(s.Placements)) {
		c, p := s.Clusters[cluster], s.Placements[cluster]
		if c.asleep() && p.Waiting != "" && !s.isPaused(cluster) {
			waiting[cluster] = Preflight{} // There is nothing to try yet.
			continue
		}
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
		// The results would be out of date by the time a cluster may change.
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
	return "the dry run was refused by " + input.AbbreviateList(quoted)
}
