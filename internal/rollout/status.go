package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/problem"
)

// Messages are cut to these lengths so that a status fits in one API object.
const (
	maxClusterMessage   = 512
	maxConditionMessage = 4096
)

// decideStatus returns what a rollout's status should be, given what is being
// done about the children.
func decideStatus(w world, r *v1alpha1.ClusterSetRollout, actions map[string]action) v1alpha1.ClusterSetRolloutStatus {
	now := metav1.NewTime(w.now)
	status := v1alpha1.ClusterSetRolloutStatus{ObservedGeneration: r.Generation, Conditions: slices.Clone(r.Status.Conditions)}
	// Being marked for deletion raises the generation too, but is no new rollout.
	// An orphan must start again, since its next parent will reuse the revision's name.
	if started(r) && w.parent != nil || r.DeletionTimestamp != nil {
		status.StartedAt, status.CompletedAt = r.Status.StartedAt, r.Status.CompletedAt
	}
	if w.deploying(r) {
		if status.StartedAt == nil {
			status.StartedAt = &now
		}
		status.Clusters = w.deployedClusters(r, status, actions)
	} else {
		status.Clusters = w.idleClusters(r, status)
	}
	slices.SortFunc(status.Clusters, byName)
	for i := range status.Clusters {
		status.Clusters[i].Message = clip(status.Clusters[i].Message, maxClusterMessage)
	}
	status.Summary = summarize(status.Clusters)

	reason, message := w.verdict(r, status, actions)
	if reason == v1alpha1.ReasonHealthy && status.CompletedAt == nil {
		status.CompletedAt = &now
	}
	set := func(conditionType string, holds bool) {
		c := metav1.Condition{
			Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: clip(message, maxConditionMessage),
			ObservedGeneration: r.Generation, LastTransitionTime: now,
		}
		if holds {
			c.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&status.Conditions, c)
	}
	set(v1alpha1.ConditionReady, reason == v1alpha1.ReasonHealthy)
	set(v1alpha1.ConditionStalled, reason == v1alpha1.ReasonInvalidPlan || reason == v1alpha1.ReasonClustersFailed)
	return status
}

// verdict sums a rollout up.
func (w world) verdict(r *v1alpha1.ClusterSetRollout, status v1alpha1.ClusterSetRolloutStatus, actions map[string]action) (reason, message string) {
	s, summary := w.stepOf(r), status.Summary
	switch {
	case r.DeletionTimestamp != nil:
		return v1alpha1.ReasonDeleting, "waiting for the workloads to be removed from " + problem.Some(slices.Sorted(maps.Keys(actions)))
	case status.StartedAt == nil && s != nil && len(s.problems) > 0:
		return v1alpha1.ReasonInvalidPlan, "no cluster was changed: " + s.problems.Error()
	case status.StartedAt == nil && s == nil && w.isLatest(r):
		return v1alpha1.ReasonInvalidPlan, fmt.Sprintf(
			"revision %s has no clusterset-deploy step %q; write the step in the Application, not in a Workflow that it refers to", r.Spec.Revision, r.Spec.Step)
	case status.StartedAt == nil:
		return v1alpha1.ReasonPending, fmt.Sprintf("waiting for the workflow of revision %s to reach step %q", r.Spec.Revision, r.Spec.Step)
	case !w.isLatest(r) && (status.CompletedAt == nil || !w.hasStep(r.Spec.Step)):
		// The children may carry another revision by now. Should the Application
		// go back to this one, its step must not find the rollout ready.
		return v1alpha1.ReasonPending, fmt.Sprintf("revision %s is no longer the Application's latest", r.Spec.Revision)
	case summary.Failed > 0:
		return v1alpha1.ReasonClustersFailed, fmt.Sprintf("%d of %d clusters failed: %s", summary.Failed, summary.Total, examples(status.Clusters, v1alpha1.ClusterFailed))
	case status.CompletedAt == nil && s != nil && len(s.problems) > 0:
		// Losing the clusters that it was waiting for does not complete a rollout.
		return v1alpha1.ReasonInvalidPlan, "the fleet changed during the rollout: " + s.problems.Error()
	case summary.InProgress > 0:
		return v1alpha1.ReasonProgressing, fmt.Sprintf("%d of %d clusters complete: %s", summary.Complete, summary.Total, examples(status.Clusters, v1alpha1.ClusterInProgress))
	}
	return v1alpha1.ReasonHealthy, fmt.Sprintf("%d of %d clusters complete", summary.Complete, summary.Total)
}

func summarize(clusters []v1alpha1.ClusterStatus) v1alpha1.RolloutSummary {
	var s v1alpha1.RolloutSummary
	for _, c := range clusters {
		switch {
		case c.Reason == v1alpha1.ReasonDeparted:
			s.Departed++
		case c.State == v1alpha1.ClusterComplete:
			s.Complete++
		case c.State == v1alpha1.ClusterFailed:
			s.Failed++
		default:
			s.InProgress++
		}
	}
	s.Total = s.Complete + s.Failed + s.InProgress
	return s
}

// examples quotes the first few clusters in a state.
func examples(clusters []v1alpha1.ClusterStatus, state v1alpha1.ClusterState) string {
	var quoted []string
	for _, c := range clusters {
		if c.State == state {
			quoted = append(quoted, fmt.Sprintf("%s (%s)", c.Name, c.Message))
		}
	}
	return problem.Some(quoted)
}

func clip(message string, limit int) string {
	const ellipsis = "..."
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}
