package rollout

import (
	"cmp"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// observe gathers the facts that decide a cluster's turn, and stores them with the cluster's change.
func (s *stepRollout) observe(cluster string, ch change, before StepProgress) {
	c, p, turn := s.Clusters[cluster], s.Placements[cluster], before.Turns[cluster]
	if p.Waiting != "" {
		s.observeWaiting(cluster, before)
		return
	}
	existing := c.versionsOf(ch.put)
	content, upToDate := p.Content, len(c.missing(ch.put)) == 0
	if passedWithEarlierPlan(turn, p) && len(existing) == len(ch.put) && allHaveDigests(existing) {
		content, upToDate = turn.Content, true // The difference waits for the next revision.
	}
	ch.recorded = upToDate && len(ch.drop) == 0 && (turn.Phase == TurnPassed || !s.needsRetry(cluster, existing))

	// Content that is in the inventory but not applied yet counts only if the turn has really begun.
	turnBegun := before.Admits(cluster) && (c.Reach.Down == "" || slices.ContainsFunc(existing, partlyApplied))
	unverified := s.Record.Unverified[cluster]
	changedRecently := s.Now.Sub(s.lastChange(cluster)) < s.Schedule.Deadline
	stages := s.stageFactsFor(cluster, existing)
	stages.Digest = digestChecks(s.earlierContent(cluster)+content, stages.Checks)
	changed := slices.ContainsFunc(unverified, func(name string) bool { return slices.Contains(p.Names, name) })
	facts := clusterFacts{
		Name:       cluster,
		Content:    content,
		HasContent: ch.recorded && (!anyPending(existing) || turnBegun),
		CheckedAt:  c.Observation.At,
		Verified:   !changed && s.hasPassedStages(cluster, stages),
		InFlight:   len(unverified) > 0 && changedRecently && c.worstHealth(c.Inventory.Components).State > Healthy,
		Empty:      len(c.Inventory.Components) == 0,
		Invalid:    len(p.Problems) > 0,
		Paused:     s.isPaused(cluster),
		Closed:     s.isClosed(cluster),
		Stages:     stages,
	}
	facts.WasUnhealthy = c.wasUnhealthy(existing)
	s.changes[cluster], s.observed[cluster] = ch, s.withHealth(facts.withSleep(c), c, existing, turn)
}

// isClosed reports whether a cluster's turn must wait for a deployment window. A rollback never does.
func (s *stepRollout) isClosed(cluster string) bool {
	return s.closedWindow(cluster) != "" && !s.isRolledBack(cluster)
}

// withHealth returns the facts with the cluster's health added. Any condition that a
// cluster must meet to pass its turn belongs in the case that sets turnHealthy.
func (s *stepRollout) withHealth(facts clusterFacts, c Cluster, existing []v1alpha1.InventoryComponent, turn Turn) clusterFacts {
	switch worst := c.worstHealth(existing).State; {
	case facts.HasContent && len(existing) == 0:
		facts.Health, facts.CheckedAt = turnHealthy, s.Now // There is nothing to check.
	case c.Reach.Down != "":
		facts.Health = turnUnreachable
	case facts.HasContent && (turn.Phase == TurnPassed || turn.Phase == "" && facts.Verified) && c.isStarting(existing):
		facts.Health, facts.Asleep = turnHealthUnknown, true
	case !c.Reach.Up, facts.HasContent && worst == Unknown, !facts.HasContent && c.Blocked != "":
		facts.Health = turnHealthUnknown
	case facts.HasContent && worst == Healthy && (turn.Phase == TurnPassed || !c.awaitsRestart(existing)):
		facts.Health = turnHealthy
	default:
		facts.Health, facts.Broken = turnUnhealthy, worst >= Broken
		facts.JobRunning = facts.HasContent && slices.ContainsFunc(existing, func(component v1alpha1.InventoryComponent) bool {
			return c.healthOf(component).JobRunning
		})
	}
	return facts
}

// passedWithEarlierPlan reports whether a turn passed with other content than is planned
// now, although the inputs are the same. Only a new version of Flotilla causes that.
func passedWithEarlierPlan(turn Turn, p Placement) bool {
	hasPassed := turn.Phase == TurnPassed || turn.Inputs != "" // A passed turn runs again when its cluster is resumed.
	return hasPassed && turn.Inputs == p.Inputs && turn.Content != p.Content
}

// versionsOn returns the step's components as a cluster has them, whichever revision they come from.
func (s *stepRollout) versionsOn(cluster string) []v1alpha1.InventoryComponent {
	return s.Clusters[cluster].componentsWhere(func(c v1alpha1.InventoryComponent) bool {
		if s.deploys(cluster, c) {
			return true
		}
		// The step deployed it in the past, and no other step has become responsible for it.
		stillPlanned := slices.Contains(s.Placements[cluster].Names, c.Name)
		return c.Step == s.Name && !c.Departed && (stillPlanned || !s.Latest.coversComponent(cluster, c))
	})
}

// revisionOn returns the revision of the step's components on a cluster. A revision that changes nothing on a
// cluster is not written to its inventory, so this is the newest revision whose plan the cluster matches.
func (s *stepRollout) revisionOn(cluster string) string {
	c, existing := s.Clusters[cluster], s.versionsOn(cluster)
	if ch, begun := s.changes[cluster]; begun && ch.recorded && !s.observed[cluster].Invalid && !anyPending(c.versionsOf(ch.put)) {
		return s.revision.Name
	}
	if s.LastGood != nil && len(existing) > 0 {
		planned := s.LastGood.placement(cluster).Components
		if !slices.ContainsFunc(existing, func(h v1alpha1.InventoryComponent) bool {
			i := indexOf(planned, h.ID())
			return i < 0 || planned[i].Digest != h.Digest || h.Pending()
		}) {
			return s.LastGood.Name
		}
	}
	recorded := c.recordedRevision(existing)
	if p := s.Placements[cluster]; recorded != s.revision.Name || p.Waiting == "" && c.runs(p.Components) {
		return recorded
	}
	// Another step has deployed the revision, but some of this step's components are still older.
	for _, h := range existing {
		if earlier := cmp.Or(h.PreviousRevision, h.Revision); earlier != recorded {
			return earlier
		}
	}
	return ""
}
