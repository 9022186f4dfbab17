package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Waiting returns why part of the revision is not planned yet, or "". It ignores unreachable clusters, which
// delay only their own turns, and sleeping ones, which are read only once a step wakes them.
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
		if reach := clusters[cluster].Reach; p.Waiting != "" && !reach.Suspect && reach.Down == "" && !clusters[cluster].asleep() {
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
	existing := slices.DeleteFunc(s.versionsOn(cluster), func(existing v1alpha1.InventoryComponent) bool {
		return !s.isLastGood() && existing.Step != s.Name
	})
	// The controller may have stopped after it recorded the turn, but before it wrote the inventory.
	written := !turn.StartedAt.IsZero() && slices.ContainsFunc(existing, func(existing v1alpha1.InventoryComponent) bool {
		return existing.Revision == s.revision.Name && !ChangedAt(existing).Before(turn.StartedAt.Truncate(time.Microsecond))
	})
	var ch change
	if turn.Phase == TurnPassed || written && before.Admits(cluster) {
		ch = change{put: existing, recorded: true}
	}
	stages := s.stageFactsFor(cluster, existing)
	stages.Digest = turn.Checks
	observed := clusterFacts{
		Name:       cluster,
		Content:    turn.Content,
		HasContent: ch.recorded,
		Empty:      len(c.Inventory.Components) == 0,
		Paused:     s.isPaused(cluster),
		Health:     turnHealthUnknown,
		Closed:     s.isClosed(cluster),
		Stages:     stages,
	}
	if c.Reach.Down != "" {
		observed.Health = turnUnreachable
	}
	s.changes[cluster], s.observed[cluster] = ch, observed.withSleep(c)
}

// PropagateWaiting makes every step wait for a cluster if any step does, because what one step may do there
// depends on what the other steps deploy.
func (r *Revision) PropagateWaiting() {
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

// withPassedClustersWaiting returns the revision with the problems of clusters that have already passed their
// turn changed into Waiting. Planning a revision again can fail, for example while a chart's registry is down.
// Such a cluster would otherwise lose its turn, and get a new one as soon as planning works again.
func (r *Revision) withPassedClustersWaiting(run Run) *Revision {
	if run.Revision != r.ID || !r.hasProblems() {
		return r
	}
	r = r.Clone()
	for _, s := range r.Steps {
		for cluster, p := range s.Placements {
			turn := run.Steps[s.Name].Turns[cluster]
			passed := turn.Phase == TurnPassed && (turn.Inputs == p.Inputs || turn.Content == "")
			if passed && s.hasProblems() && len(p.Problems) > 0 {
				p.Problems, p.Waiting = nil, p.Problems.Error()
				s.Placements[cluster] = p
			}
		}
	}
	r.PropagateWaiting()
	return r
}
