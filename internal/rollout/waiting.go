package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Waiting returns why part of the revision is not planned yet, or "". It ignores unreachable clusters, which
// delay only their own turns.
func (r *Revision) Waiting(clusters map[string]Cluster) string {
	for _, s := range r.Steps {
		if why := s.waitingReason(clusters); why != "" {
			return why
		}
	}
	return ""
}

func (s *Step) waitingReason(clusters map[string]Cluster) string {
	var waiting []string
	for cluster, p := range s.Placements {
		if reach := clusters[cluster].Reach; p.Waiting != "" && !reach.Suspect && reach.Down == "" {
			waiting = append(waiting, cluster)
		}
	}
	if len(waiting) == 0 {
		return ""
	}
	return s.Placements[slices.Min(waiting)].Waiting
}

// observeWaiting is like observe, for a cluster whose placement is not known yet, as just after the
// controller restarts. The cluster keeps its turn and what it got in that turn, but cannot start a new one.
func (s *stepRollout) observeWaiting(cluster string, before StepProgress) {
	c, turn := s.Clusters[cluster], before.Turns[cluster]
	held := slices.DeleteFunc(s.versionsOn(cluster), func(held v1alpha1.InventoryComponent) bool { return s != s.lastGoodRollout && held.Step != s.Name })
	// The controller may have stopped after it recorded the turn, but before it wrote the inventory.
	written := !turn.StartedAt.IsZero() && slices.ContainsFunc(held, func(held v1alpha1.InventoryComponent) bool {
		return held.Revision == s.revision.Name && !ChangedAt(held).Before(turn.StartedAt.Truncate(time.Microsecond))
	})
	var ch change
	if turn.Phase == TurnPassed || written && before.Admits(cluster) {
		ch = change{put: held, recorded: true}
	}
	observed := clusterFacts{
		Content: turn.Content, HasContent: ch.recorded, Empty: len(c.Inventory.Components) == 0, Paused: s.isPaused(cluster), Health: turnHealthUnknown,
	}
	if c.Reach.Down != "" {
		observed.Health = turnUnreachable
	}
	s.changes[cluster], s.observed[cluster] = ch, observed
}

// ShareWaiting makes every step wait for a cluster if any step does, because what one step may do there
// depends on what the other steps deploy.
func (r *Revision) ShareWaiting() {
	waiting := map[string]string{}
	for _, s := range slices.Backward(r.Steps) {
		for cluster, p := range s.Placements {
			if p.Waiting != "" {
				waiting[cluster] = p.Waiting
			}
		}
	}
	for _, s := range r.Steps {
		for cluster := range waiting {
			if p, selected := s.Placements[cluster]; selected && len(p.Problems) == 0 {
				p.Components, p.Content, p.Waiting = nil, "", waiting[cluster]
				s.Placements[cluster] = p
			}
		}
	}
}
