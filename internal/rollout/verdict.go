package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/progress"
)

// verdict sums a rollout up.
func (w world) verdict(r *v1alpha1.ClusterSetRollout, status v1alpha1.ClusterSetRolloutStatus) (reason, message string) {
	s, t := w.stepOf(r), w.trackOf(r)
	switch {
	case isDeleted(r):
		return v1alpha1.ReasonDeleting, w.deletionMessage()
	case w.rollsBack(r):
		return w.rollbackVerdict()
	case t != nil:
		return w.trackVerdict(t, status)
	case s != nil && len(s.problems) > 0:
		return v1alpha1.ReasonInvalidPlan, "no cluster was changed: " + s.problems.Error()
	case s != nil && s.disabled:
		return v1alpha1.ReasonDisabled, fmt.Sprintf("the plan for %d clusters is sound; set enable: true on step %q to deploy it", len(s.placements), s.name)
	case s == nil && w.isLatest(r):
		return v1alpha1.ReasonInvalidPlan, fmt.Sprintf(
			"revision %s has no clusterset-deploy step %q; write the step in the Application, not in a Workflow that it refers to", r.Spec.Revision, r.Spec.Step)
	case status.StartedAt == nil:
		return v1alpha1.ReasonPending, fmt.Sprintf("waiting for the workflow of revision %s to reach step %q", r.Spec.Revision, r.Spec.Step)
	case status.CompletedAt == nil || w.latest.step(r.Spec.Step) == nil:
		// The children may carry another revision by now. Should the Application
		// go back to this one, its step must not find the rollout ready.
		return v1alpha1.ReasonPending, fmt.Sprintf("revision %s is no longer the Application's latest", r.Spec.Revision)
	}
	tolerated := 0
	if old := w.baseline.step(r.Spec.Step); old != nil {
		tolerated = old.schedule.MaxFailures
	}
	return healthVerdict(status, tolerated)
}

func (w world) trackVerdict(t *track, status v1alpha1.ClusterSetRolloutStatus) (reason, message string) {
	switch held := w.heldBy(t.step); {
	case t.Halt != "":
		reason, message = v1alpha1.ReasonClustersFailed, haltMessage(t, status.AllClusters())
		if t.Halt == progress.TimedOut {
			reason = v1alpha1.ReasonTimedOut
		}
		if t.rollsBack {
			message = w.rollbackObstacle() + ", so the rollout has halted: " + message
		}
		return reason, message + "; change the Application, or run flotilla retry " + w.parent.Name
	case t.Completed():
		reason, message = healthVerdict(status, t.schedule.MaxFailures)
		if held != "" && reason == v1alpha1.ReasonProgressing {
			return v1alpha1.ReasonPaused, tally(status.Summary) + "; " + held
		}
		if t.unsure() {
			message += "; the next revision will be refused: " + t.problems.Error()
		}
		return reason, message
	case t.unsure():
		// Losing the clusters that it was waiting for does not complete a rollout.
		return v1alpha1.ReasonInvalidPlan, "the fleet changed during the rollout: " + t.problems.Error()
	case held != "":
		return v1alpha1.ReasonPaused, tally(status.Summary) + "; " + held
	case len(t.Awaited) > 0:
		return v1alpha1.ReasonAwaitingApproval, fmt.Sprintf("%s; waiting for the approval of set %s; run flotilla approve %s --set %s",
			tally(status.Summary), strings.Join(t.Awaited, " and "), w.parent.Name, t.Awaited[0])
	}
	return v1alpha1.ReasonProgressing, progressMessage(status)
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

func haltMessage(t *track, clusters []v1alpha1.ClusterStatus) string {
	summary := summarize(clusters)
	switch {
	case t.Halt == progress.TimedOut:
		return fmt.Sprintf("not complete within the timeout of %s, with %s", t.schedule.Timeout, tally(summary))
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
		return tally(status.Summary) + "; waiting for the clusters that an earlier revision left in flight"
	}
	return tally(status.Summary) + ": " + inFlight
}

func (w world) deletionMessage() string {
	left := slices.Sorted(maps.Keys(w.children))
	message := "waiting for the workloads to be removed from " + problem.Some(left)
	if dead := slices.DeleteFunc(left, func(cluster string) bool { return w.reach(cluster).Down == "" }); len(dead) > 0 {
		message += fmt.Sprintf("; no answer from %s; to give up on a cluster and leave its objects there, run vela cluster detach %s", problem.Some(dead), dead[0])
	}
	return message
}

// examples quotes the first few clusters of a kind.
func examples(clusters []v1alpha1.ClusterStatus, is func(v1alpha1.ClusterStatus) bool) string {
	var quoted []string
	for _, c := range clusters {
		if is(c) {
			quoted = append(quoted, fmt.Sprintf("%s (%s)", c.Name, c.Message))
		}
	}
	return problem.Some(quoted)
}
