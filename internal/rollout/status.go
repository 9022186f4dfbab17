package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Messages are truncated to these lengths, in bytes.
const (
	maxClusterMessage   = 512
	maxConditionMessage = 4096
)

var (
	readyReasons    = []string{v1alpha1.ReasonHealthy, v1alpha1.ReasonFailuresTolerated, v1alpha1.ReasonSkipped}
	rollbackReasons = []string{v1alpha1.ReasonRollingBack, v1alpha1.ReasonRolledBack, v1alpha1.ReasonRollbackFailed}
	stalledReasons  = []string{
		v1alpha1.ReasonInvalidPlan, v1alpha1.ReasonPreflightFailed, v1alpha1.ReasonClustersFailed, v1alpha1.ReasonTimedOut,
		v1alpha1.ReasonRolledBack, v1alpha1.ReasonRollbackFailed, v1alpha1.ReasonRestartFailed,
	}
)

// Status returns the new status of a step's ClusterSetRollout. The old status of a cluster is used only if
// the cluster has not been checked since the controller restarted, and to continue the series of its checks.
// repairs are added to the drift that the status already lists.
func (r Result) Status(object *v1alpha1.ClusterSetRollout, repairs ...v1alpha1.DriftRecord) v1alpha1.ClusterSetRolloutStatus {
	d := r.decision
	status := v1alpha1.ClusterSetRolloutStatus{
		ObservedGeneration:    object.Generation,
		ApplicationGeneration: d.Application.Generation,
		WorkflowStepID:        d.Application.Workflow.Steps[object.Spec.Step].ID,
		Conditions:            slices.Clone(object.Status.Conditions),
		Drift:                 MergeDrift(repairs, object.Status.Drift),
		History:               d.Record.statusHistory(),
		Milestones:            d.statusMilestones(),
		PausedClusters:        d.Record.pausedStatuses(),
		KeepsAwake:            d.keepsAwake,
		Steering:              d.steeringStatus(),
	}
	var reason, message string
	switch i := slices.IndexFunc(d.steps, func(s *stepRollout) bool { return s.Name == object.Spec.Step }); {
	case d.Latest == nil:
		status.StartedAt, status.CompletedAt = object.Status.StartedAt, object.Status.CompletedAt
		status.Clusters = d.deletingStatuses()
		status.Summary = summarize(status.Clusters)
		reason, message = v1alpha1.ReasonDeleting, d.deletionMessage()
	case i < 0:
		status.Clusters = d.departedStatuses(nil)
		status.Summary = summarize(status.Clusters)
		reason, message = v1alpha1.ReasonSkipped, "revision "+d.Latest.Name+" has no such clusterset-deploy step"
	default:
		d.steps[i].fillStatus(&status, object.Status)
		reason, message = d.steps[i].readyReason(status)
	}
	// The result of the previous revision, good or bad, must not be mistaken for the result of an edit.
	if pending := d.Application.pendingEditMessage(); pending != "" && d.Latest != nil {
		reason, message = v1alpha1.ReasonPending, pending
	}
	setConditions(&status, reason, message, d.Now)
	v1alpha1.FitStatus(&status)
	return status
}

// pendingEditMessage returns why the Application's last edit has no revision yet, or "" if it has one.
func (a Application) pendingEditMessage() string {
	switch {
	case a.EditPending:
		return fmt.Sprintf("the Application has been edited, and KubeVela has not read its generation %d yet", a.Generation)
	case a.ParseError != "":
		return fmt.Sprintf("KubeVela cannot make a revision of the Application's generation %d: %s", a.Generation, a.ParseError)
	}
	return ""
}

// setConditions sets all conditions of a status. They share one reason and message, and the reason decides which are true.
func setConditions(status *v1alpha1.ClusterSetRolloutStatus, reason, message string, now time.Time) {
	set := func(conditionType string, isTrue bool) {
		c := metav1.Condition{
			Type:               conditionType,
			Status:             metav1.ConditionFalse,
			Reason:             reason,
			Message:            Truncate(message, maxConditionMessage),
			ObservedGeneration: status.ObservedGeneration,
			LastTransitionTime: apiTime(now),
		}
		if isTrue {
			c.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&status.Conditions, c)
	}
	set(v1alpha1.ConditionReady, slices.Contains(readyReasons, reason))
	set(v1alpha1.ConditionStalled, slices.Contains(stalledReasons, reason))
	if slices.Contains(rollbackReasons, reason) {
		set(v1alpha1.ConditionRolledBack, reason == v1alpha1.ReasonRolledBack)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionRolledBack)
	}
}

// fillStatus fills in a status, except for its conditions.
func (s *stepRollout) fillStatus(status *v1alpha1.ClusterSetRolloutStatus, previous v1alpha1.ClusterSetRolloutStatus) {
	status.RolledBackTo, status.Restart = s.Record.currentEntry().RolledBackTo, s.restartStatus()
	if state := s.Record.Run.Steps[s.Name]; s.started() {
		status.StartedAt = new(apiTime(state.StartedAt))
		if state.Completed() && !s.Record.hasRollback() {
			status.CompletedAt = new(apiTime(state.CompletedAt))
		}
	}
	before := map[string]v1alpha1.ClusterStatus{}
	for _, c := range previous.AllClusters() {
		before[c.Name] = c
	}
	clusters := append(s.clusterStatuses(before), s.departedStatuses(s.Step)...)
	slices.SortFunc(clusters, func(a, b v1alpha1.ClusterStatus) int { return cmp.Compare(a.Name, b.Name) })
	status.Summary = summarize(clusters)

	waveOf := map[string]string{}
	var canaries []string
	for _, wave := range s.Schedule.Waves {
		for _, name := range wave.Clusters {
			waveOf[name] = wave.Name
		}
		if wave.Canary {
			canaries = wave.Clusters
		}
	}
	byWave := map[string][]v1alpha1.ClusterStatus{}
	for _, c := range clusters {
		c.Wave, c.Message = waveOf[c.Name], Truncate(c.Message, maxClusterMessage)
		byWave[c.Wave] = append(byWave[c.Wave], c)
		if slices.Contains(canaries, c.Name) {
			status.CanaryClusters = append(status.CanaryClusters, c)
		} else {
			status.Clusters = append(status.Clusters, c)
		}
	}
	slices.SortFunc(status.CanaryClusters, func(a, b v1alpha1.ClusterStatus) int {
		return slices.Index(canaries, a.Name) - slices.Index(canaries, b.Name)
	})
	for _, wave := range s.Schedule.Waves {
		listed := v1alpha1.WaveStatus{
			Name:           wave.Name,
			MaxConcurrency: int32(min(wave.MaxConcurrency, len(wave.Clusters))),
			Summary:        summarize(byWave[wave.Name]),
		}
		if status.CompletedAt == nil && !s.Record.hasRollback() && !s.skipped() {
			listed.Unapproved = wave.Unapproved(s.Record.Run.Approved)
		}
		status.Waves = append(status.Waves, listed)
	}
}

func summarize(clusters []v1alpha1.ClusterStatus) v1alpha1.RolloutSummary {
	var s v1alpha1.RolloutSummary
	for _, c := range clusters {
		switch {
		case c.Reason == v1alpha1.ReasonDeparted || c.Reason == v1alpha1.ReasonPruning:
			s.Departed++
		case c.State == v1alpha1.ClusterComplete:
			if s.Complete++; c.Reason == v1alpha1.ReasonAsleep || c.Reason == v1alpha1.ReasonWaking {
				s.Asleep++
			}
		case c.State == v1alpha1.ClusterFailed:
			s.Failed++
		default:
			s.InProgress++
		}
	}
	s.Total = s.Complete + s.Failed + s.InProgress
	return s
}

// clustersWithInventory returns the sorted names of the clusters that have anything of the Application.
func (d *decision) clustersWithInventory() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.Clusters)), func(cluster string) bool {
		return d.Clusters[cluster].Inventory.Empty()
	})
}

// Truncate shortens a message to at most limit bytes, ending in "..." if it was longer.
func Truncate(message string, limit int) string {
	const ellipsis = "..."
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}
