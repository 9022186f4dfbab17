package rollout

import (
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// verdict sums a step up, as the reason and the message of its conditions.
func (s *stepRollout) verdict(status v1alpha1.ClusterSetRolloutStatus) (reason, message string) {
	retry := "; change the Application, or run flotilla retry " + s.Application.Name
	if reason, message = s.restartVerdict(); reason != "" {
		return reason, message
	}
	switch refused := s.Record.Run.Refused[s.Name]; {
	case s.Record.Run.Rollback != nil:
		return s.rollbackVerdict(retry)
	case s.Record.Lost:
		return v1alpha1.ReasonRecordLost, s.pause()
	case s.changes != nil:
		if reason, message = s.progressVerdict(status, retry); reason == v1alpha1.ReasonProgressing && awaitsOnlyPaused(status.AllClusters()) {
			return v1alpha1.ReasonClusterPaused, tally(status.Summary) + "; " + awaitingPaused(status.AllClusters())
		}
		return reason, message
	case s.skipped() && status.Summary.Failed > 0:
		return v1alpha1.ReasonClustersFailed, "the workflow skipped the step, and " + failureMessage(status.AllClusters())
	case s.skipped():
		return v1alpha1.ReasonSkipped, "the workflow skipped the step, so its clusters keep what they have"
	case len(refused) > 0:
		return v1alpha1.ReasonPreflightFailed, "no cluster was changed: " + refusalMessage(refused) + retry
	case s.workflowStep().Phase == "" || s.workflowStep().Phase == StepSkipped:
		// Earlier steps may yet bring the clusters that the plan lacks.
		return v1alpha1.ReasonPending, fmt.Sprintf("waiting for the workflow of revision %s to reach step %q", s.Latest.Name, s.Name)
	case s.invalid() != "":
		return v1alpha1.ReasonInvalidPlan, "no cluster was changed: " + s.invalid()
	case s.waiting(s.Clusters) != "":
		return v1alpha1.ReasonPending, s.waiting(s.Clusters)
	case s.Disabled:
		return v1alpha1.ReasonDisabled, fmt.Sprintf("the plan for %d clusters is sound; set enable: true on step %q to deploy it", len(s.Placements), s.Name)
	case s.held() != "":
		return v1alpha1.ReasonPaused, tally(status.Summary) + "; " + s.held()
	}
	return v1alpha1.ReasonPending, "trying the changes on every cluster, as a dry run"
}

func (s *stepRollout) progressVerdict(status v1alpha1.ClusterSetRolloutStatus, retry string) (reason, message string) {
	switch held := s.held(); {
	case s.Halt != "":
		reason, message = v1alpha1.ReasonClustersFailed, haltMessage(s.Halt, s.Schedule, status.AllClusters())
		if s.Halt == HaltTimedOut {
			reason = v1alpha1.ReasonTimedOut
		}
		if s.RollsBack {
			message = noLastGood + ", so the rollout has halted: " + message
		}
		return reason, message + retry
	case s.invalid() != "":
		// Losing the clusters that it was waiting for does not complete a rollout.
		return v1alpha1.ReasonInvalidPlan, "the fleet has changed, and no cluster changes until the plan is valid again: " + s.invalid()
	case s.Completed():
		if reason, message = healthVerdict(status, s.Schedule.MaxFailures); held != "" && reason == v1alpha1.ReasonProgressing {
			return v1alpha1.ReasonPaused, tally(status.Summary) + "; " + held
		}
		return reason, message
	case held != "":
		return v1alpha1.ReasonPaused, tally(status.Summary) + "; " + held
	case len(s.Awaited) > 0:
		return v1alpha1.ReasonAwaitingApproval, tally(status.Summary) + "; " + s.approvalMessage(s.Awaited)
	}
	return v1alpha1.ReasonProgressing, progressMessage(status)
}

func (d *decision) approvalMessage(sets []string) string {
	return fmt.Sprintf("%s; run flotilla approve %s --set %s", awaitingApproval(sets).message, d.Application.Name, sets[0])
}

func (d *decision) rollbackVerdict(retry string) (reason, message string) {
	p, to, why := d.rollbackProgress(), d.LastGood.Name, d.Record.Run.Rollback.Why
	for _, cluster := range last(d.Record.pausedClusters(), 3) {
		why += "; cluster " + cluster + " is " + d.clusterPause(cluster)
	}
	differs := fmt.Sprintf("; %s runs, and the Application's spec, which is %s, differs from it", to, d.Latest.Name)
	switch {
	case len(p.pending) > 0:
		return v1alpha1.ReasonRollingBack, fmt.Sprintf("rolling back to %s, waiting for %s: %s", to, input.SomeNames(p.pending), why)
	case len(p.failed) > 0:
		return v1alpha1.ReasonRollbackFailed, fmt.Sprintf("rolled back to %s on every cluster except %s: %s", to, input.SomeNames(p.failed), why)
	}
	return v1alpha1.ReasonRolledBack, fmt.Sprintf("rolled back to %s: %s%s%s", to, why, differs, retry)
}

// healthVerdict sums up a rollout that has completed.
func healthVerdict(status v1alpha1.ClusterSetRolloutStatus, tolerated int) (reason, message string) {
	switch summary := status.Summary; {
	case int(summary.Failed) > tolerated:
		return v1alpha1.ReasonClustersFailed, failureMessage(status.AllClusters())
	case summary.InProgress > 0:
		return v1alpha1.ReasonProgressing, progressMessage(status)
	case summary.Failed > 0:
		return v1alpha1.ReasonFailuresTolerated, "within maxFailures, " + failureMessage(status.AllClusters())
	}
	return v1alpha1.ReasonHealthy, tally(status.Summary)
}

func haltMessage(halt Halt, schedule Schedule, clusters []v1alpha1.ClusterStatus) string {
	switch summary := summarize(clusters); {
	case halt == HaltTimedOut:
		return fmt.Sprintf("not complete within the timeout of %s, with %s", schedule.Timeout, tally(summary))
	case summary.Failed == 0:
		return "the clusters that failed have recovered, with " + tally(summary)
	}
	return failureMessage(clusters)
}

func tally(s v1alpha1.RolloutSummary) string {
	return fmt.Sprintf("%d of %d clusters complete", s.Complete, s.Total)
}

func failureMessage(clusters []v1alpha1.ClusterStatus) string {
	summary := summarize(clusters)
	failed := func(c v1alpha1.ClusterStatus) bool { return c.State == v1alpha1.ClusterFailed }
	return fmt.Sprintf("%d of %d clusters failed: %s", summary.Failed, summary.Total, examples(clusters, failed))
}

func progressMessage(status v1alpha1.ClusterSetRolloutStatus) string {
	inFlight := examples(status.AllClusters(), func(c v1alpha1.ClusterStatus) bool {
		return c.State == v1alpha1.ClusterInProgress && c.Reason != v1alpha1.ReasonPending
	})
	if inFlight == "" {
		return tally(status.Summary) + "; the rest wait for their turn"
	}
	return tally(status.Summary) + ": " + inFlight
}

// examples quotes the first few clusters of a kind.
func examples(clusters []v1alpha1.ClusterStatus, is func(v1alpha1.ClusterStatus) bool) string {
	var quoted []string
	for _, c := range clusters {
		if is(c) {
			quoted = append(quoted, fmt.Sprintf("%s (%s)", c.Name, strings.TrimSpace(c.Message)))
		}
	}
	return input.SomeNames(quoted)
}
