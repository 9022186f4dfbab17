package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var componentStates = map[HealthState]v1alpha1.ComponentState{
	Healthy: v1alpha1.ComponentCompliant, Unknown: v1alpha1.ComponentNonCompliant, NotApplied: v1alpha1.ComponentNotApplied,
	Progressing: v1alpha1.ComponentNonCompliant, Broken: v1alpha1.ComponentNonCompliant, Refused: v1alpha1.ComponentNotApplied,
}

// status returns a cluster's status from the health of the given components alone, without regard to turns.
func (c Cluster) status(name string, existing []v1alpha1.InventoryComponent) v1alpha1.ClusterStatus {
	status := v1alpha1.ClusterStatus{
		Name:       name,
		State:      v1alpha1.ClusterInProgress,
		Reason:     v1alpha1.ReasonProgressing,
		Components: map[string]v1alpha1.ComponentState{},
	}
	for _, component := range existing {
		health := c.healthOf(component)
		if c.Reach.Down != "" && health.State != NotApplied {
			health.State = Progressing // The last observation may no longer be true.
		}
		if was, listed := status.Components[component.Name]; !listed || was == v1alpha1.ComponentCompliant {
			status.Components[component.Name] = componentStates[health.State]
		}
		if health.URL != "" {
			status.URLs = cloneMap(status.URLs)
			status.URLs[component.Name] = health.URL
		}
	}
	worst := c.worstHealth(existing)
	status.Message = worst.Message
	switch {
	case c.Reach.Down != "":
		status.Reason, status.Message = v1alpha1.ReasonUnreachable, "the cluster is unreachable: "+c.Reach.Down
	case c.asleep():
		return c.withFailedComponents(c.asleepStatus(status), existing)
	case worst.State == Refused:
		status.Reason = v1alpha1.ReasonApplyFailed
	case worst.State == Broken:
		status.Reason = v1alpha1.ReasonUnhealthy
	case worst.State == Healthy:
		status.State, status.Reason = v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy
	}
	return status
}

// statusOutsideTurn is like status, for components that have no running turn. Any problem with them is then a failure.
func (c Cluster) statusOutsideTurn(name string, existing []v1alpha1.InventoryComponent) v1alpha1.ClusterStatus {
	status := c.status(name, existing)
	switch {
	case len(existing) == 0:
		status.State, status.Reason, status.Message = v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy, "no component is deployed to this cluster"
	case c.asleep() && c.wasUnhealthy(existing):
		status.State, status.Reason, status.Message = v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "not healthy at its last check; "+c.sleepMessage()
	case c.isStarting(existing):
		return c.asleepStatus(status)
	case status.State == v1alpha1.ClusterComplete || c.isUnchecked(existing) || c.asleep():
	case status.Reason == v1alpha1.ReasonProgressing:
		status.State, status.Reason = v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy
	default:
		status.State = v1alpha1.ClusterFailed
	}
	return status
}

// isUnchecked reports whether the health of the components is not known yet, as just after the controller restarts.
func (c Cluster) isUnchecked(existing []v1alpha1.InventoryComponent) bool {
	return c.Reach.Down == "" && c.worstHealth(existing).State == Unknown
}

// clusterStatuses returns the status of each cluster that the step selects, sorted by name. before has their
// previous statuses.
func (s *stepRollout) clusterStatuses(before map[string]v1alpha1.ClusterStatus) []v1alpha1.ClusterStatus {
	var clusters []v1alpha1.ClusterStatus
	skipped, idle := s.skipped(), s.notStartedWait()
	for _, cluster := range slices.Sorted(maps.Keys(s.Placements)) {
		c := s.Clusters[cluster]
		var status v1alpha1.ClusterStatus
		switch {
		case s.Record.hasRollback():
			status = s.rollbackStatus(cluster)
		case s.changes != nil:
			status = s.turnStatus(cluster)
		case skipped:
			status = c.statusOutsideTurn(cluster, s.versionsOn(cluster))
			status.Revision = s.revisionOn(cluster)
			if status.State == v1alpha1.ClusterComplete {
				status.Reason, status.Message = v1alpha1.ReasonSkipped, "the workflow skipped the step"
			}
		default:
			status = s.notStartedStatus(cluster, idle)
		}
		// A cluster that has not been checked since the controller restarted keeps its previous status.
		if was, has := before[cluster]; has && c.Observation.At.IsZero() && !c.asleep() && c.isUnchecked(c.Inventory.Components) &&
			was.Revision == status.Revision && status.Reason == v1alpha1.ReasonProgressing && was.Reason != v1alpha1.ReasonClusterPaused {
			status = was
		}
		status.Checks = s.clusterChecks(cluster, before[cluster].Checks)
		status = s.withSleep(s.withRestart(s.withTraffic(status)), before[cluster])
		if s.isPaused(cluster) {
			status = s.withPause(status, s.versionsOn(cluster), s.hasFailed(cluster))
		} else if !strings.Contains(status.Message, c.Blocked) {
			status.Message = strings.TrimPrefix(status.Message+"; "+c.Blocked, "; ")
		}
		status.Retained = s.retainedObjects(cluster)
		clusters = append(clusters, s.withDepartedNamespaces(status))
	}
	return clusters
}

// hasFailed reports whether a cluster has failed its turn, or its dry run.
func (s *stepRollout) hasFailed(cluster string) bool {
	turn := s.Turns[cluster]
	if s.Record.hasRollback() {
		turn = s.lastGoodRollout.Turns[cluster]
	}
	_, refused := s.Record.Run.Refused[s.Name][cluster]
	return refused || turn.Phase == TurnFailed ||
		slices.ContainsFunc(s.reportedRestarts(), func(r *stepRestart) bool { return r.Turns[cluster].Phase == TurnFailed })
}

func (s *stepRollout) notStartedStatus(cluster string, idle wait) v1alpha1.ClusterStatus {
	status := s.waitingStatus(cluster, idle)
	if refusal, refused := s.Record.Run.Refused[s.Name][cluster]; refused {
		status.State, status.Reason, status.Message = v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, refusal
	}
	return status
}

// waitingStatus returns the status of a cluster that does not have the step's revision yet, including any
// problem with the revision that it has.
func (s *stepRollout) waitingStatus(cluster string, w wait) v1alpha1.ClusterStatus {
	c, existing := s.Clusters[cluster], s.versionsOn(cluster)
	present := c.status(cluster, existing)
	status := v1alpha1.ClusterStatus{
		Name: cluster, Revision: s.revisionOn(cluster), State: v1alpha1.ClusterInProgress, Reason: w.reason, Message: w.message,
		Components: componentsInState(v1alpha1.ComponentNotApplied, s.Placements[cluster].Names), URLs: present.URLs,
	}
	if s.observed[cluster].HasContent {
		maps.Copy(status.Components, present.Components)
	}
	if c.Reach.Down != "" {
		status.Reason, status.Message = present.Reason, present.Message
	} else if c.worstHealth(existing).State >= Progressing {
		status.Message += "; " + present.Message
	}
	return status
}

// turnStatus returns the status of a cluster in a step that has started.
func (s *stepRollout) turnStatus(cluster string) v1alpha1.ClusterStatus {
	c, turn, observed, ch := s.Clusters[cluster], s.Turns[cluster], s.observed[cluster], s.changes[cluster]
	existing := c.versionsOf(ch.put)
	var status v1alpha1.ClusterStatus
	switch {
	case observed.Invalid:
		status = s.waitingStatus(cluster, wait{})
		status.State, status.Reason, status.Message = v1alpha1.ClusterFailed, v1alpha1.ReasonInvalidPlan, s.Placements[cluster].Problems.Error()
		return status
	case turn.Phase == TurnPassed || turn.Phase == "" && observed.HasContent && s.isLastGood():
		status = c.statusOutsideTurn(cluster, existing)
		if len(existing) == 0 && len(s.Placements[cluster].Components) > 0 {
			status.Message = "a later step now deploys its components, and reports their status"
		}
	case turn.Phase == "" || turn.Missed:
		status = s.waitingStatus(cluster, s.turnWait(cluster))
	case !ch.recorded:
		status = s.waitingStatus(cluster, wait{
			reason:  v1alpha1.ReasonProgressing,
			message: cmp.Or(c.Blocked, "waiting for the cluster to be reachable"),
		})
	default:
		status = c.status(cluster, existing)
		if c.asleep() {
			status.State = v1alpha1.ClusterInProgress
		} else if status.State == v1alpha1.ClusterComplete {
			status.State, status.Reason = v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing
			status.Message = "waiting for the next health check"
		}
		if observed.Health == turnHealthy {
			status = s.withStage(status)
		}
	}
	status.Revision = s.revisionOn(cluster)
	if turn.Phase == TurnFailed {
		return s.failedStatus(turn, status)
	}
	return status
}

func (s *stepRollout) failedStatus(turn Turn, status v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	status.State = v1alpha1.ClusterFailed
	if turn.Stage.FailedCheck != "" {
		status.Reason, status.Message = v1alpha1.ReasonCheckFailed, s.checkFailureMessage(status.Name)
		return status
	}
	if turn.Broken {
		if status.Reason == v1alpha1.ReasonProgressing {
			status.Reason = v1alpha1.ReasonUnhealthy
		}
		return status
	}
	if status.Reason == v1alpha1.ReasonProgressing || status.Reason == v1alpha1.ReasonShiftingTraffic {
		status.Reason = v1alpha1.ReasonDeadlineExceeded
	}
	if cutShort := s.Halt == HaltTimedOut || turn.Missed && s.Completed(); !cutShort {
		status.Message = fmt.Sprintf("not healthy within %s: %s", s.Schedule.Deadline, status.Message)
	}
	for name, state := range status.Components {
		if state != v1alpha1.ComponentCompliant {
			status.Components[name] = v1alpha1.ComponentTimeout
		}
	}
	return status
}

// rollbackStatus returns the status of one of the step's clusters with respect to the last good revision.
func (s *stepRollout) rollbackStatus(cluster string) v1alpha1.ClusterStatus {
	c := s.Clusters[cluster]
	_, touched := s.Record.Touched[cluster]
	var status v1alpha1.ClusterStatus
	if s.lastGoodRollout.selects(cluster) {
		status = s.lastGoodRollout.turnStatus(cluster)
	} else {
		status = c.statusOutsideTurn(cluster, s.versionsOn(cluster))
		status.Revision = c.recordedRevision(s.versionsOn(cluster))
	}
	if len(c.Inventory.Components) == 0 {
		status.Revision = ""
	}
	if left := s.notRestored(cluster); touched && len(left) > 0 && status.State != v1alpha1.ClusterInProgress {
		status.State, status.Revision = v1alpha1.ClusterFailed, c.recordedRevision(left)
		status.Message = s.notRestoredMessage(left)
	} else if touched && status.State == v1alpha1.ClusterComplete && s.isWithheld(cluster) {
		status.State, status.Message = v1alpha1.ClusterFailed, s.withheldMessage()
	}
	if touched {
		status.Reason = map[v1alpha1.ClusterState]string{
			v1alpha1.ClusterInProgress: v1alpha1.ReasonRollingBack,
			v1alpha1.ClusterComplete:   v1alpha1.ReasonRolledBack,
			v1alpha1.ClusterFailed:     v1alpha1.ReasonRollbackFailed,
		}[status.State]
	}
	if cause, caused := s.Record.Run.Rollback.Failures[cluster]; caused && status.State == v1alpha1.ClusterComplete {
		status.State, status.Reason, status.Message = v1alpha1.ClusterFailed, v1alpha1.ReasonRolledBack, "failed at "+s.Latest.Name
		if cause != "" {
			status.Message += ": " + cause
		}
	}
	return status
}

func componentsInState(state v1alpha1.ComponentState, components []string) map[string]v1alpha1.ComponentState {
	states := make(map[string]v1alpha1.ComponentState, len(components))
	for _, name := range components {
		states[name] = state
	}
	return states
}
