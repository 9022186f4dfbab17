package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Waiting says why some of a revision is not planned yet, if it is not. It
// passes over the clusters that do not answer, which hold up nothing but their own turns.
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

// observeWaiting is observe for a cluster whose placement is not known yet, as just after a
// restart. It keeps the turn that it has, with what that gave it, and can begin no other.
func (s *stepRollout) observeWaiting(cluster string, before StepProgress) {
	c, turn := s.Clusters[cluster], before.Turns[cluster]
	held := slices.DeleteFunc(s.versionsOn(cluster), func(held v1alpha1.InventoryComponent) bool { return s != s.lastGoodRollout && held.Step != s.Name })
	// The controller may have died after it recorded the turn, and before it wrote the inventory.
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

// ShareWaiting has all steps wait for a cluster if one does. What one step may do there depends on what the others have for it.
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
