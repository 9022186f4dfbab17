package rollout

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/statussize"
)

// Messages are cut to these lengths.
const (
	maxClusterMessage   = 512
	maxConditionMessage = 4096
)

var (
	readyReasons    = []string{v1alpha1.ReasonHealthy, v1alpha1.ReasonFailuresTolerated}
	rollbackReasons = []string{v1alpha1.ReasonRollingBack, v1alpha1.ReasonRolledBack, v1alpha1.ReasonRollbackFailed}
	stalledReasons  = []string{
		v1alpha1.ReasonInvalidPlan, v1alpha1.ReasonClustersFailed, v1alpha1.ReasonTimedOut, v1alpha1.ReasonRolledBack, v1alpha1.ReasonRollbackFailed,
	}
)

// decideStatus returns what a rollout's status should be, once the world has advanced.
func decideStatus(w world, r *v1alpha1.ClusterSetRollout) v1alpha1.ClusterSetRolloutStatus {
	status := v1alpha1.ClusterSetRolloutStatus{ObservedGeneration: r.Generation, Conditions: slices.Clone(r.Status.Conditions), History: w.ledger.History}
	if w.latest == nil {
		status.History = r.Status.History
	}
	var clusters []v1alpha1.ClusterStatus
	switch t := w.trackOf(r); {
	case w.rollsBack(r):
		status.StartedAt = new(w.ledger.History[len(w.ledger.History)-1].StartedAt)
		if started(r) {
			status.StartedAt = r.Status.StartedAt
		}
		clusters = append(w.rollbackClusters(r, w.stepOf(r)), w.departedClusters(r)...)
	case t != nil:
		status.StartedAt = new(ledger.Stamp(t.StartedAt))
		if t.Completed() {
			status.CompletedAt = new(ledger.Stamp(t.CompletedAt))
		}
		clusters = append(w.trackClusters(r, t), w.departedClusters(r)...)
	default:
		// Being marked for deletion raises the generation too, but is no new rollout.
		// An orphan must start again, since its next parent will reuse the revision's name.
		if started(r) && w.parent != nil && !w.isLatest(r) || isDeleted(r) {
			status.StartedAt, status.CompletedAt = r.Status.StartedAt, r.Status.CompletedAt
		}
		clusters = w.idleClusters(r, status.CompletedAt != nil)
	}
	slices.SortFunc(clusters, byName)
	for i := range clusters {
		clusters[i].Message = clip(clusters[i].Message, maxClusterMessage)
	}
	status.Summary = summarize(clusters)
	w.arrange(r, clusters, &status)

	reason, message := w.verdict(r, status)
	set := func(conditionType string, holds bool) {
		c := metav1.Condition{
			Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: clip(message, maxConditionMessage),
			ObservedGeneration: r.Generation, LastTransitionTime: ledger.Stamp(w.now),
		}
		if holds {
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
	statussize.Fit(&status)
	return status
}

// rollsBack reports whether a rollout's revision has been given up.
func (w world) rollsBack(r *v1alpha1.ClusterSetRollout) bool {
	return w.stepOf(r) != nil && w.ledger.Run.Rollback != nil && !isDeleted(r)
}

// arrange puts clusters in the status, by wave and with the canaries apart. A
// rollout that is no longer the latest keeps the arrangement that it had.
func (w world) arrange(r *v1alpha1.ClusterSetRollout, clusters []v1alpha1.ClusterStatus, status *v1alpha1.ClusterSetRolloutStatus) {
	waveOf := map[string]string{}
	var canaries []string
	if s := w.stepOf(r); s != nil {
		for _, wave := range s.schedule.Waves {
			listed := v1alpha1.WaveStatus{Name: wave.Name, MaxConcurrency: int32(min(wave.MaxConcurrency, len(wave.Clusters)))}
			if status.CompletedAt == nil && !w.rollsBack(r) {
				listed.Unapproved = wave.Unapproved(w.ledger.Run.Approved)
			}
			status.Waves = append(status.Waves, listed)
			for _, name := range wave.Clusters {
				waveOf[name] = wave.Name
			}
			if wave.Canary {
				canaries = wave.Clusters
			}
		}
	} else {
		status.Waves = slices.Clone(r.Status.Waves)
		for _, c := range r.Status.AllClusters() {
			waveOf[c.Name] = c.Wave
		}
		for _, c := range r.Status.CanaryClusters {
			canaries = append(canaries, c.Name)
		}
	}

	byWave := map[string][]v1alpha1.ClusterStatus{}
	for _, c := range clusters {
		c.Wave = waveOf[c.Name]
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
	for i, wave := range status.Waves {
		status.Waves[i].Summary = summarize(byWave[wave.Name])
	}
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

func clip(message string, limit int) string {
	const ellipsis = "..."
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}
