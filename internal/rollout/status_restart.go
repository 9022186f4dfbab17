package rollout

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func (d *decision) restartStatus() *v1alpha1.RestartStatus {
	restart := d.Record.Run.Restart
	if restart == nil {
		return nil
	}
	status := &v1alpha1.RestartStatus{
		Request:   restart.Request,
		User:      restart.User,
		StartedAt: apiTime(restart.At),
		Outcome:   restart.Outcome,
	}
	for _, s := range d.restarts {
		status.Unapproved = append(status.Unapproved, s.AwaitedSets...)
	}
	return status
}

// reportedRestarts returns the restart steps that this step's status reports. After a rollback they belong to
// another revision, so every status reports all of them.
func (s *stepRollout) reportedRestarts() []*stepRestart {
	return slices.DeleteFunc(slices.Clone(s.restarts), func(r *stepRestart) bool { return !s.Record.hasRollback() && r.Name != s.Name })
}

// withRestart returns a cluster's status with the state of its restart, if it has not passed that yet.
func (s *stepRollout) withRestart(status v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	for _, r := range s.reportedRestarts() {
		if _, restarts := r.workloads[status.Name]; restarts && r.Turns[status.Name].Phase != TurnPassed {
			own := r.clusterStatus(status.Name)
			status.State, status.Reason, status.Message = own.State, own.Reason, own.Message
			break
		}
	}
	return status
}

func (s *stepRestart) clusterStatus(cluster string) v1alpha1.ClusterStatus {
	turn, status := s.Turns[cluster], s.Clusters[cluster].status(cluster, s.workloads[cluster])
	switch {
	case turn.Phase == TurnPassed:
		status.State = v1alpha1.ClusterComplete
		return status
	case s.isPaused(cluster):
		return s.withPause(status, s.workloads[cluster], turn.Phase == TurnFailed)
	case turn.Phase == "":
		w := s.turnWait(cluster)
		status.Reason, status.Message = w.reason, "not restarted yet: "+w.message
	case status.Reason == v1alpha1.ReasonUnreachable:
	case !turn.HealthySince.IsZero():
		status.Reason, status.Message = v1alpha1.ReasonSoaking, "restarted, and must stay healthy until "+s.schedule.SoakEnd(turn).UTC().Format(time.RFC3339)
	case !s.checkedSinceOrder(cluster):
		status.Reason, status.Message = v1alpha1.ReasonRestarting, "restarting its workloads"
	default:
		status.Reason = v1alpha1.ReasonRestarting
	}
	status.State = v1alpha1.ClusterInProgress
	if turn.Phase == TurnFailed {
		status.State, status.Reason = v1alpha1.ClusterFailed, v1alpha1.ReasonRestartFailed
		if !turn.Broken && s.Halt != HaltTimedOut {
			status.Message = fmt.Sprintf("not healthy within %s: %s", s.schedule.Deadline, status.Message)
		}
	}
	return status
}

func (s *stepRestart) turnWait(cluster string) wait {
	switch {
	case s.StartedAt.IsZero():
		return wait{reason: v1alpha1.ReasonPending, message: "waiting for the earlier steps"}
	case s.Stopped:
		return wait{reason: v1alpha1.ReasonHalted, message: "other clusters have failed"}
	case s.Record.paused():
		return wait{reason: v1alpha1.ReasonPaused, message: s.pauseMessage()}
	case len(s.AwaitedSets) > 0:
		return gateWait(s.schedule, s.Record.Run.Restart.Approved, cluster)
	case s.OutsideWindow[cluster]:
		return s.windowWait(cluster)
	}
	return awaitingTurn
}

// restartReason returns the reason and message of the conditions during a restart. Both are empty if no
// restart is in progress.
func (s *stepRollout) restartReason() (reason, message string) {
	for _, r := range s.reportedRestarts() {
		if !r.Completed() {
			reason, message = r.readyReason()
			return reason, fmt.Sprintf("restart of %s for %s: %s", s.desiredRevision().Name, s.Record.Run.Restart.User, message)
		}
	}
	return "", ""
}

func (s *stepRestart) readyReason() (reason, message string) {
	var status v1alpha1.ClusterSetRolloutStatus
	for _, cluster := range slices.Sorted(maps.Keys(s.workloads)) {
		status.Clusters = append(status.Clusters, s.clusterStatus(cluster))
	}
	status.Summary = summarize(status.Clusters)
	switch done := completeCount(status.Summary) + "; "; {
	case s.StartedAt.IsZero():
		return v1alpha1.ReasonRestarting, "waiting for the earlier steps"
	case s.Halt != "":
		return v1alpha1.ReasonRestartFailed, haltMessage(s.Halt, s.schedule, status.Clusters) + "; fix the cause, and run " + s.retryCommand()
	case s.mayMissClusters():
		return v1alpha1.ReasonInvalidPlan, "no cluster restarts until the plan is valid again: " + s.Problems.Error()
	case s.Record.paused():
		return v1alpha1.ReasonPaused, done + s.pauseMessage()
	case len(s.AwaitedSets) > 0:
		return v1alpha1.ReasonAwaitingApproval, done + s.approvalMessage(s.AwaitedSets)
	case awaitsOnly(v1alpha1.ReasonOutsideWindow, status.Clusters):
		return v1alpha1.ReasonOutsideWindow, s.windowMessage(status)
	case awaitsOnly(v1alpha1.ReasonClusterPaused, status.Clusters):
		return v1alpha1.ReasonClusterPaused, done + pausedClustersMessage(status.Clusters)
	}
	return v1alpha1.ReasonRestarting, progressMessage(status)
}
