package rollout

import (
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// readyReason returns the reason and the message of the step's conditions.
func (s *stepRollout) readyReason(status v1alpha1.ClusterSetRolloutStatus) (reason, message string) {
	retry := "; change the Application, or run " + s.retryCommand()
	reason, message = s.restartReason()
	if reason != "" {
		return reason, message
	}
	switch refused := s.Record.Run.Refused[s.Name]; {
	case s.Record.hasRollback():
		return s.rollbackReason(retry)
	case s.Record.Lost:
		return v1alpha1.ReasonRecordLost, s.pauseMessage()
	case s.changes != nil:
		reason, message = s.progressReason(status, retry)
		if reason == v1alpha1.ReasonProgressing {
			return s.waitingClustersReason(status, message)
		}
		return reason, message
	case s.skipped() && status.Summary.Failed > 0:
		return v1alpha1.ReasonClustersFailed, "the workflow skipped the step, and " + failureMessage(status.AllClusters())
	case s.skipped():
		return v1alpha1.ReasonSkipped, "the workflow skipped the step, so its clusters keep what they have"
	case len(refused) > 0:
		return v1alpha1.ReasonPreflightFailed, "no cluster was changed: " + refusalMessage(refused) + retry
	case s.workflowStep().Phase == "" || s.workflowStep().Phase == StepSkipped:
		// Earlier steps may still add the clusters that the plan is missing.
		return v1alpha1.ReasonPending, fmt.Sprintf("waiting for the workflow of revision %s to reach step %q", s.Latest.Name, s.Name)
	case s.invalidReason() != "":
		return v1alpha1.ReasonInvalidPlan, "no cluster was changed: " + s.invalidReason()
	case s.waitingReason(s.Clusters) != "":
		return v1alpha1.ReasonPending, s.waitingReason(s.Clusters)
	case s.Disabled:
		return v1alpha1.ReasonDisabled, fmt.Sprintf("the plan for %d clusters is valid; set enable: true on step %q to deploy it", len(s.Placements), s.Name)
	case s.holdReason() != "":
		return v1alpha1.ReasonPaused, completeCount(status.Summary) + "; " + s.holdReason()
	}
	return v1alpha1.ReasonPending, "trying the changes on every cluster, as a dry run"
}

// progressReason is readyReason for a step that has started.
func (s *stepRollout) progressReason(status v1alpha1.ClusterSetRolloutStatus, retry string) (reason, message string) {
	switch hold := s.holdReason(); {
	case s.Halt != "":
		reason, message = v1alpha1.ReasonClustersFailed, haltMessage(s.Halt, s.Schedule, status.AllClusters())
		if s.Halt == HaltTimedOut {
			reason = v1alpha1.ReasonTimedOut
		}
		if s.RollbackOnFailure {
			message = noLastGood + ", so the rollout has halted: " + message
		}
		return reason, message + retry
	case s.invalidReason() != "":
		// A rollout does not complete just because the clusters that it was waiting for are gone.
		return v1alpha1.ReasonInvalidPlan, "the fleet has changed, and no cluster changes until the plan is valid again: " + s.invalidReason()
	case s.Completed():
		reason, message = completedReason(status, s.Schedule.MaxFailures)
		if hold != "" && reason == v1alpha1.ReasonProgressing {
			return v1alpha1.ReasonPaused, completeCount(status.Summary) + "; " + hold
		}
		return reason, message
	case hold != "":
		return v1alpha1.ReasonPaused, completeCount(status.Summary) + "; " + hold
	case len(s.AwaitedSets) > 0:
		return v1alpha1.ReasonAwaitingApproval, completeCount(status.Summary) + "; " + s.approvalMessage(s.AwaitedSets)
	}
	return v1alpha1.ReasonProgressing, progressMessage(status)
}

// waitingClustersReason returns a more exact reason than Progressing, if all clusters wait for the same thing.
func (s *stepRollout) waitingClustersReason(status v1alpha1.ClusterSetRolloutStatus, progress string) (reason, message string) {
	switch clusters := status.AllClusters(); {
	case awaitsOnly(v1alpha1.ReasonClusterPaused, clusters):
		return v1alpha1.ReasonClusterPaused, completeCount(status.Summary) + "; " + pausedClustersMessage(clusters)
	case awaitsOnly(v1alpha1.ReasonOutsideWindow, clusters):
		return v1alpha1.ReasonOutsideWindow, s.windowMessage(status)
	case awaitsOnly(v1alpha1.ReasonTrafficReturned, clusters):
		return v1alpha1.ReasonTrafficReturned, s.trafficReturnedMessage()
	}
	return v1alpha1.ReasonProgressing, progress
}

func (d *decision) windowMessage(status v1alpha1.ClusterSetRolloutStatus) string {
	closed := quoteClusters(status.AllClusters(), func(c v1alpha1.ClusterStatus) bool { return c.Reason == v1alpha1.ReasonOutsideWindow })
	return fmt.Sprintf("waiting for the deployment window of %s; %s; to go on now, run flotilla bypass %s --reason TEXT",
		closed, completeCount(status.Summary), d.Application.Name)
}

func (d *decision) approvalMessage(sets []string) string {
	return awaitingApproval(sets).message + "; run " + d.approveCommand(sets[0])
}

func (d *decision) rollbackReason(retry string) (reason, message string) {
	p, to, why := d.rollbackProgress(), d.LastGood.Name, d.Record.Run.Rollback.Cause
	for _, cluster := range lastN(d.Record.pausedClusters(), 3) {
		why += "; cluster " + cluster + " is " + d.clusterPauseMessage(cluster)
	}
	differs := fmt.Sprintf("; %s runs, and the Application's spec, which is %s, differs from it", to, d.Latest.Name)
	switch {
	case len(p.pending) > 0:
		return v1alpha1.ReasonRollingBack, fmt.Sprintf("rolling back to %s, waiting for %s: %s", to, input.AbbreviateList(p.pending), why)
	case len(p.failed) > 0:
		return v1alpha1.ReasonRollbackFailed, fmt.Sprintf("rolled back to %s on every cluster except %s: %s", to, input.AbbreviateList(p.failed), why)
	}
	return v1alpha1.ReasonRolledBack, fmt.Sprintf("rolled back to %s: %s%s%s", to, why, differs, retry)
}

// completedReason returns the reason and the message for a step that has completed, from the current health
// of its clusters.
func completedReason(status v1alpha1.ClusterSetRolloutStatus, tolerated int) (reason, message string) {
	switch summary := status.Summary; {
	case int(summary.Failed) > tolerated:
		return v1alpha1.ReasonClustersFailed, failureMessage(status.AllClusters())
	case summary.InProgress > 0:
		return v1alpha1.ReasonProgressing, progressMessage(status)
	case summary.Failed > 0:
		return v1alpha1.ReasonFailuresTolerated, "within maxFailures, " + failureMessage(status.AllClusters())
	}
	return v1alpha1.ReasonHealthy, completeCount(status.Summary)
}

func haltMessage(halt Halt, schedule Schedule, clusters []v1alpha1.ClusterStatus) string {
	switch summary := summarize(clusters); {
	case halt == HaltTimedOut:
		return fmt.Sprintf("not complete within the timeout of %s, with %s", schedule.Timeout, completeCount(summary))
	case summary.Failed == 0:
		return "the clusters that failed have recovered, with " + completeCount(summary)
	}
	return failureMessage(clusters)
}

func completeCount(s v1alpha1.RolloutSummary) string {
	count := fmt.Sprintf("%d of %d clusters complete", s.Complete, s.Total)
	if s.Asleep > 0 {
		count += fmt.Sprintf(" (%d asleep)", s.Asleep)
	}
	return count
}

func failureMessage(clusters []v1alpha1.ClusterStatus) string {
	summary := summarize(clusters)
	failed := func(c v1alpha1.ClusterStatus) bool { return c.State == v1alpha1.ClusterFailed }
	return fmt.Sprintf("%d of %d clusters failed: %s", summary.Failed, summary.Total, quoteClusters(clusters, failed))
}

func progressMessage(status v1alpha1.ClusterSetRolloutStatus) string {
	inFlight := quoteClusters(status.AllClusters(), func(c v1alpha1.ClusterStatus) bool {
		return c.State == v1alpha1.ClusterInProgress && c.Reason != v1alpha1.ReasonPending
	})
	if inFlight == "" {
		return completeCount(status.Summary) + "; the rest wait for their turn"
	}
	return completeCount(status.Summary) + ": " + inFlight
}

// quoteClusters returns the names and messages of the first few clusters that match.
func quoteClusters(clusters []v1alpha1.ClusterStatus, matches func(v1alpha1.ClusterStatus) bool) string {
	var quoted []string
	for _, c := range clusters {
		if matches(c) {
			quoted = append(quoted, fmt.Sprintf("%s (%s)", c.Name, strings.TrimSpace(c.Message)))
		}
	}
	return input.AbbreviateList(quoted)
}

// retryCommand and approveCommand name the revision, because a message may be read after there is a newer one.
func (d *decision) retryCommand() string {
	return fmt.Sprintf("flotilla retry %s --revision %s", d.Application.Name, d.Latest.Name)
}

func (d *decision) approveCommand(set string) string {
	return fmt.Sprintf("flotilla approve %s --set %s --revision %s", d.Application.Name, set, d.Latest.Name)
}
