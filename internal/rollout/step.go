package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A stepRollout is the rollout of one step to its clusters, during one decision.
type stepRollout struct {
	*decision
	*Step
	revision *Revision
	// changes and observed are by cluster. They and turnDecision are empty until the step has started.
	changes  map[string]change
	observed map[string]clusterFacts
	turnDecision
	// preflights has the dry runs that the step is waiting for, by cluster.
	preflights map[string]Preflight
}

// A change is what a turn does to a cluster's inventory.
type change struct {
	put, drop []v1alpha1.InventoryComponent
	// recorded is true if the inventory already has the change.
	recorded bool
}

func (s *stepRollout) workflowStep() WorkflowStep { return s.Application.Workflow.Steps[s.Name] }

// reached reports whether the workflow has reached the step. Nothing is deployed earlier, so a suspend step
// cannot be bypassed.
func (s *stepRollout) reached() bool {
	return s.workflowStep().Phase == StepRunning || s.workflowStep().Phase == StepSucceeded
}

// started reports whether the step has passed its checks, and begun to deploy.
func (s *stepRollout) started() bool {
	_, has := s.Record.Run.Steps[s.Name]
	return has
}

// skipped reports whether the workflow has skipped the step. Steps that KubeVela skips because another step
// failed do not count.
func (s *stepRollout) skipped() bool {
	workflow := s.Application.Workflow
	failed := slices.ContainsFunc(slices.Collect(maps.Values(workflow.Steps)), func(other WorkflowStep) bool { return other.Phase == StepFailed })
	return !s.started() && !s.reached() && (workflow.Succeeded || s.workflowStep().Phase == StepSkipped && !failed)
}

// invalidReason returns why the plan may change no cluster at all, or "". After the step has started, a
// problem with one cluster stops only that cluster.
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

// holdReason returns why the step may start no more clusters, or "".
func (s *stepRollout) holdReason() string {
	if pause := s.pauseMessage(); pause != "" {
		return pause
	}
	state, steps := s.Record.Run.Steps[s.Name], s.Application.Workflow.Steps
	// If the rollout itself failed the step, its halt applies instead of a hold, because a halt lets clusters catch up.
	ownFailure := s.workflowStep().FailedByAction && (state.Halt != "" || state.Completed())
	// When a rolled-back revision is retried, a step that had succeeded deploys again, while the workflow is
	// at a later step.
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

// pauseMessage returns why the Application's rollouts are paused and how to resume them, or "" if they are not paused.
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
		// Until KubeVela has processed an edit, the Application's identity may belong to that edit, and not
		// to the latest revision.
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

// changeFor returns what the step's turn does to a cluster. If two steps have the same component, the later
// step owns it from the time it starts.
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

// observe gathers the facts that decide a cluster's turn, and stores them with the cluster's change.
func (s *stepRollout) observe(cluster string, ch change, before StepProgress) {
	if s.Placements[cluster].Waiting != "" {
		s.observeWaiting(cluster, before)
		return
	}
	c, p, turn := s.Clusters[cluster], s.Placements[cluster], before.Turns[cluster]
	held, content, same := c.versionsOf(ch.put), p.Content, len(c.missing(ch.put)) == 0
	whole := len(held) == len(ch.put) && !slices.ContainsFunc(held, func(h v1alpha1.InventoryComponent) bool { return h.Digest == "" })
	hasPassed := turn.Phase == TurnPassed || turn.Inputs != "" // A passed turn runs again when its cluster is resumed.
	if hasPassed && turn.Inputs == p.Inputs && turn.Content != content && whole {
		// Only a new version of Flotilla plans the same inputs differently. That change waits for the next revision.
		content, same = turn.Content, true
	}
	ch.recorded = same && len(ch.drop) == 0 && (turn.Phase == TurnPassed || !s.needsRetry(cluster, held))
	// Content that is in the inventory but not applied yet counts only if the turn has really begun.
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

// updateInventories changes the inventories of the clusters whose turn it is, and marks those clusters as
// touched and unverified.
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

// afterTurn returns a cluster's inventory as the step's turn leaves it.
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

// claimComponents makes the step the owner of components that it did not need to change, because its prune
// setting now applies to them. A later step that has the same component stays its owner.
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

// versionsOn returns the step's components as a cluster has them, whichever revision they come from.
func (s *stepRollout) versionsOn(cluster string) []v1alpha1.InventoryComponent {
	return s.Clusters[cluster].componentsWhere(func(held v1alpha1.InventoryComponent) bool {
		return s.deploys(cluster, held) || held.Step == s.Name && !held.Departed && (slices.Contains(s.Placements[cluster].Names, held.Name) || !s.Latest.coversComponent(cluster, held))
	})
}

// revisionOn returns the revision of the step's components on a cluster. A revision that changes nothing on a
// cluster is not written to its inventory, so this is the newest revision whose plan the cluster matches.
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
	// Another step has deployed the revision, but some of this step's components are still older.
	for _, h := range held {
		if earlier := cmp.Or(h.PreviousRevision, h.Revision); earlier != recorded {
			return earlier
		}
	}
	return ""
}

// failure returns why the step has stopped and will not continue by itself. It is empty if the step has not.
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

// addFailure records a cluster's failure. To limit the size of the record, only the first failures keep their messages.
func addFailure(culprits map[string]string, cluster, message string) {
	const maxMessages = 20
	if culprits[cluster] = ""; len(culprits) <= maxMessages {
		culprits[cluster] = Truncate(message, maxClusterMessage)
	}
}

// Truncate shortens a message to at most limit bytes, ending in "..." if it was longer.
func Truncate(message string, limit int) string {
	const ellipsis = "..."
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}
