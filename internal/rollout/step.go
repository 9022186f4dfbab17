package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A stepRollout is a step on its way through its clusters.
type stepRollout struct {
	*decision
	*Step
	revision *Revision
	// changes and observed are by cluster. They and the Decision are empty until the step has started.
	changes  map[string]change
	observed map[string]clusterFacts
	turnDecision
	// preflights are by cluster, while the step waits for them.
	preflights map[string]Preflight
}

// A change is what a turn does to a cluster's inventory.
type change struct {
	put, drop []v1alpha1.InventoryComponent
	// recorded says that the inventory needs no change.
	recorded bool
}

func (s *stepRollout) workflowStep() WorkflowStep { return s.Application.Workflow.Steps[s.Name] }

// reached reports whether the workflow lets the step deploy, so that nobody gets past a suspend step.
func (s *stepRollout) reached() bool {
	return s.workflowStep().Phase == StepRunning || s.workflowStep().Phase == StepSucceeded
}

// started reports whether the step has passed its checks, and begun to deploy.
func (s *stepRollout) started() bool {
	_, has := s.Record.Run.Steps[s.Name]
	return has
}

// skipped reports whether the workflow has passed the step by. KubeVela also skips what follows a failure.
func (s *stepRollout) skipped() bool {
	workflow := s.Application.Workflow
	failed := slices.ContainsFunc(slices.Collect(maps.Values(workflow.Steps)), func(other WorkflowStep) bool { return other.Phase == StepFailed })
	return !s.started() && !s.reached() && (workflow.Succeeded || s.workflowStep().Phase == StepSkipped && !failed)
}

// invalidReason says why the plan may change no cluster at all, if it may not. Once the
// step has started, the problem of one cluster holds up only that one.
func (s *stepRollout) invalidReason() string {
	if s.mayMissClusters() || len(s.Problems) > 0 && !s.started() {
		return s.Problems.Error()
	}
	for _, set := range slices.Sorted(maps.Keys(s.Record.Run.Sets)) {
		if _, exists := s.Latest.Sets[set]; !exists {
			return fmt.Sprintf("ClusterSet %q, which has overrides, was deleted; create it again, or change the Application", set)
		}
	}
	return ""
}

// holdReason says what keeps the step from starting further clusters, if anything does.
func (s *stepRollout) holdReason() string {
	if pause := s.pauseMessage(); pause != "" {
		return pause
	}
	state, steps := s.Record.Run.Steps[s.Name], s.Application.Workflow.Steps
	// A step that the rollout itself failed is held by its halt, which lets clusters catch up.
	ownFailure := s.workflowStep().FailedByAction && (state.Halt != "" || state.Completed())
	// After a rollback is retried, a step that has succeeded deploys again, and the workflow is at a later one.
	rerun := s.workflowStep().Phase == StepSucceeded && !state.Completed()
	for _, other := range s.steps {
		switch phase := steps[other.Name].Phase; {
		case other != s && !rerun:
		case phase == StepFailed && !ownFailure && !s.Application.Workflow.Finished:
			return "step " + other.Name + " has failed, and the workflow has not said yet whether it will try again"
		case phase == StepFailed && !ownFailure:
			return "the workflow has stopped; run flotilla retry " + s.Application.Name
		case phase == StepSuspending:
			return "the workflow is suspended"
		}
	}
	if !s.reached() && !ownFailure {
		return "the workflow has not reached the step"
	}
	for _, earlier := range s.steps[:slices.Index(s.steps, s)] {
		if steps[earlier.Name].Phase == StepSucceeded && !s.Record.Run.Steps[earlier.Name].Completed() {
			return "waiting for step " + earlier.Name
		}
	}
	return ""
}

// pauseMessage says who has paused the Application's rollouts, if anyone has, and how to go on.
func (d *decision) pauseMessage() string {
	switch resume := "run flotilla resume " + d.Application.Name; {
	case d.Record.Lost:
		return "the record of the rollouts was lost, and with it any pause, approval or rollback, so nothing is changed or removed; " +
			"check that the Application is what the clusters should get, and " + resume
	case d.Record.PausedBy != "":
		return "paused by " + d.Record.PausedBy + "; " + resume
	}
	return ""
}

// advance decides whose turn it is.
func (s *stepRollout) advance() {
	if s.Disabled || !s.started() && !s.mayStart() {
		return
	}
	before := s.Record.Run.Steps[s.Name]
	s.changes, s.observed = map[string]change{}, map[string]clusterFacts{}
	for cluster := range s.Placements {
		s.observe(cluster, s.changeFor(cluster), before)
	}
	s.turnDecision = scheduleTurns(s.Schedule, before, s.observed, turnControls{
		// Until KubeVela has seen an edit, the Application's identity may be meant for that, and not for the latest revision.
		Held:      s.holdReason() != "" || s.Application.EditPending,
		Uncertain: s.invalidReason() != "", Approved: s.Record.Run.Approved, OthersInFlight: s.pruningInFlight(),
	}, s.Now)
	for cluster, turn := range s.Turns {
		if p := s.Placements[cluster]; turn.Phase == TurnPassed && p.Waiting == "" {
			turn.Inputs = p.Inputs
			s.Turns[cluster] = turn
			if turn.Content != p.Content {
				s.Record.PlannedOtherwise[cluster] = p.Inputs
			}
		}
	}
	s.Record.Run.Steps[s.Name] = s.StepProgress
}

// changeFor returns what the step's turn does to a cluster. Where two steps
// have one component, it is the later one's from when that starts.
func (s *stepRollout) changeFor(cluster string) change {
	c, put := s.Clusters[cluster], s.Placements[cluster].Components
	for _, later := range s.steps[slices.Index(s.steps, s)+1:] {
		if later.selects(cluster) && later.started() {
			claimed := c.versionsOf(later.Placements[cluster].Components)
			put = slices.DeleteFunc(slices.Clone(put), func(p v1alpha1.InventoryComponent) bool { return indexOf(claimed, p.ID()) >= 0 })
		}
	}
	return change{put: put, drop: c.componentsWhere(func(held v1alpha1.InventoryComponent) bool {
		return indexOf(put, held.ID()) < 0 && s.droppedBy(cluster, held) == s.Step
	})}
}

// observe puts a cluster in the terms that its turn is decided in.
func (s *stepRollout) observe(cluster string, ch change, before StepProgress) {
	if s.Placements[cluster].Waiting != "" {
		s.observeWaiting(cluster, before)
		return
	}
	c, p, turn := s.Clusters[cluster], s.Placements[cluster], before.Turns[cluster]
	held, content, same := c.versionsOf(ch.put), p.Content, len(c.missing(ch.put)) == 0
	whole := len(held) == len(ch.put) && !slices.ContainsFunc(held, func(h v1alpha1.InventoryComponent) bool { return h.Digest == "" })
	hasPassed := turn.Phase == TurnPassed || turn.Inputs != "" // The end of a cluster's pause has its turn run again.
	if hasPassed && turn.Inputs == p.Inputs && turn.Content != content && whole {
		// Only a new version of Flotilla plans the same inputs otherwise. That waits for the next revision.
		content, same = turn.Content, true
	}
	ch.recorded = same && len(ch.drop) == 0 && (turn.Phase == TurnPassed || !s.needsRetry(cluster, held))
	// What the inventory has and the cluster has not counts only during a turn that got under way.
	underWay := before.Admits(cluster) && (c.Reach.Down == "" || slices.ContainsFunc(held, partlyApplied))
	observed := clusterFacts{
		Content: content, HasContent: ch.recorded && (!anyPending(held) || underWay), CheckedAt: c.Observation.At,
		Invalid: len(p.Problems) > 0, Empty: len(c.Inventory.Components) == 0, Paused: s.isPaused(cluster),
		Verified: !slices.ContainsFunc(s.Record.Unverified[cluster], func(name string) bool { return slices.Contains(p.Names, name) }),
	}
	observed.InFlight = len(s.Record.Unverified[cluster]) > 0 && c.worstHealth(c.Inventory.Components).State > Healthy &&
		s.Now.Sub(s.lastChange(cluster)) < s.Schedule.Deadline
	switch worst := c.worstHealth(held).State; {
	case observed.HasContent && len(held) == 0:
		observed.Health, observed.CheckedAt = turnHealthy, s.Now
	case c.Reach.Down != "":
		observed.Health = turnUnreachable
	case !c.Reach.Up || observed.HasContent && worst == Unknown || !observed.HasContent && c.Blocked != "":
		observed.Health = turnHealthUnknown
	case observed.HasContent && worst == Healthy && (turn.Phase == TurnPassed || !c.awaitsRestart(held)):
		observed.Health = turnHealthy
	default:
		observed.Health, observed.Broken = turnUnhealthy, worst >= Broken
		observed.JobRunning = observed.HasContent && slices.ContainsFunc(held, func(h v1alpha1.InventoryComponent) bool { return c.healthOf(h).JobRunning })
	}
	s.changes[cluster], s.observed[cluster] = ch, observed
}

func partlyApplied(c v1alpha1.InventoryComponent) bool {
	return c.Pending() && slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return o.Applied })
}

// updateInventories changes the inventories of the clusters whose turn it is, and records that they have changed.
func (s *stepRollout) updateInventories() {
	record := &s.Record
	for cluster, turn := range s.Turns {
		c, ch, names := s.Clusters[cluster], s.changes[cluster], s.Placements[cluster].Names
		switch {
		case turn.Phase == TurnPassed:
			if record.Unverified[cluster] = without(record.Unverified[cluster], names); len(record.Unverified[cluster]) == 0 {
				delete(record.Unverified, cluster)
			}
			s.claimComponents(cluster, ch.put)
		case s.Placements[cluster].Waiting != "":
		case s.Admits(cluster) && !ch.recorded && !s.observed[cluster].Invalid && c.writable():
			record.Unverified[cluster] = append(without(record.Unverified[cluster], names), names...)
			if _, touched := record.Touched[cluster]; !touched && s != s.lastGoodRollout && !record.Run.Completed {
				record.Touched[cluster] = namesOf(c.Inventory.Components)
			}
			delete(record.PlannedOtherwise, cluster)
			inventory := s.afterTurn(cluster, c.Inventory, ch)
			inventory.Sets, ch.recorded = c.Sets, true
			s.changes[cluster] = ch
			s.setInventory(cluster, inventory)
		}
	}
}

// afterTurn returns a cluster's inventory with a change made to it.
func (s *stepRollout) afterTurn(cluster string, before v1alpha1.ClusterInventorySpec, ch change) v1alpha1.ClusterInventorySpec {
	previous, put := s.revisionOn(cluster), slices.Clone(ch.put)
	for i := range put {
		put[i].Revision, put[i].PreviousRevision = s.revision.Name, previous
	}
	after := s.applyChange(cluster, before, change{put: put, drop: ch.drop})
	if s == s.lastGoodRollout {
		return markAddedAt(s.Latest.Name, before, after)
	}
	return after
}

// claimComponents makes the step that of some components which it had no need to change, since
// its word on pruning now counts. A later step that has one too keeps it.
func (s *stepRollout) claimComponents(cluster string, put []v1alpha1.InventoryComponent) {
	if s == s.lastGoodRollout {
		return
	}
	s.updateOrigins(cluster, func(held v1alpha1.InventoryComponent) v1alpha1.InventoryComponent {
		if held.Step != s.Name && indexOf(put, held.ID()) >= 0 && !slices.ContainsFunc(s.steps[slices.Index(s.steps, s)+1:], func(later *stepRollout) bool {
			return later.Name == held.Step && indexOf(later.Placements[cluster].Components, held.ID()) >= 0
		}) {
			held.Step = s.Name
		}
		return held
	})
}

// versionsOn returns what a cluster holds of the step's components, whichever revision it is from.
func (s *stepRollout) versionsOn(cluster string) []v1alpha1.InventoryComponent {
	return s.Clusters[cluster].componentsWhere(func(held v1alpha1.InventoryComponent) bool {
		return s.deploys(cluster, held) || held.Step == s.Name && !held.Departed && (slices.Contains(s.Placements[cluster].Names, held.Name) || !s.Latest.coversComponent(cluster, held))
	})
}

// revisionOn returns the revision that a cluster has of the step's components. An
// inventory is not written for a revision that changes nothing in it, so that is
// the newest whose plan the cluster matches.
func (s *stepRollout) revisionOn(cluster string) string {
	c, held := s.Clusters[cluster], s.versionsOn(cluster)
	if ch, begun := s.changes[cluster]; begun && ch.recorded && !s.observed[cluster].Invalid && !anyPending(c.versionsOf(ch.put)) {
		return s.revision.Name
	}
	if s.LastGood != nil && len(held) > 0 {
		planned := s.LastGood.placement(cluster).Components
		if !slices.ContainsFunc(held, func(h v1alpha1.InventoryComponent) bool {
			i := indexOf(planned, h.ID())
			return i < 0 || planned[i].Digest != h.Digest || h.Pending()
		}) {
			return s.LastGood.Name
		}
	}
	recorded := c.recordedRevision(held)
	if p := s.Placements[cluster]; recorded != s.revision.Name || p.Waiting == "" && c.runs(p.Components) {
		return recorded
	}
	// Another step has brought the revision, but not all that this one has of it.
	for _, h := range held {
		if earlier := cmp.Or(h.PreviousRevision, h.Revision); earlier != recorded {
			return earlier
		}
	}
	return ""
}

// failure says why the step has stopped for good. It is empty if the step has not.
func (s *stepRollout) failure() Rollback {
	switch refused := s.Record.Run.Refused[s.Name]; {
	case len(refused) > 0:
		return Rollback{Cause: refusalMessage(refused), Failures: refused}
	case s.Halt != "":
		clusters := s.clusterStatuses(nil)
		failure := Rollback{Cause: Truncate(haltMessage(s.Halt, s.Schedule, clusters), maxConditionMessage/2), Failures: map[string]string{}}
		for _, c := range clusters {
			if c.State == v1alpha1.ClusterFailed {
				addFailure(failure.Failures, c.Name, c.Message)
			}
		}
		return failure
	case !s.started() && s.workflowStep().Phase != "" && !s.skipped() && s.invalidReason() != "":
		return Rollback{Cause: s.invalidReason()}
	}
	return Rollback{}
}

// addFailure bounds the messages that a record keeps. Further culprits are only named.
func addFailure(culprits map[string]string, cluster, message string) {
	const maxMessages = 20
	if culprits[cluster] = ""; len(culprits) <= maxMessages {
		culprits[cluster] = Truncate(message, maxClusterMessage)
	}
}

// Truncate cuts a message to a length.
func Truncate(message string, limit int) string {
	const ellipsis = "..."
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}
