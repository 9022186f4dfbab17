package rollout

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/progress"
)

// maxCulprits bounds the messages that a ledger keeps. Further culprits are only named.
const maxCulprits = 20

// rollBackIfDue gives the latest revision up if a step that asks for that has halted.
func (w *world) rollBackIfDue() {
	t := find(w.tracks, func(t *track) bool { return t.rollsBack && t.Halt != "" })
	if t != nil && w.rollbackObstacle() == "" {
		w.ledger.Run.Rollback, w.tracks = new(w.failureOf(t)), nil
	}
}

// rollbackObstacle says why there can be no rollback, if there cannot.
func (w world) rollbackObstacle() string {
	switch {
	case w.baseline == nil:
		return "there is no earlier revision that completed to roll back to"
	case len(w.missing) > 0:
		return fmt.Sprintf("cannot roll back to %s, which needs what is gone from the hub: %s", w.baseline.name, problem.Some(w.missing))
	}
	return ""
}

// failureOf describes a track that has halted.
func (w world) failureOf(t *track) ledger.Rollback {
	r := w.rolloutOf(t.step)
	clusters, before := w.trackClusters(r, t), byCluster(r)
	failure := ledger.Rollback{Culprits: map[string]string{}}
	for i, c := range clusters {
		if c.State != v1alpha1.ClusterFailed {
			continue
		}
		if was := before[c.Name]; was != nil && was.Reason == v1alpha1.ReasonApplyFailed {
			clusters[i].Message = was.Message // The write has not been tried yet this time.
		}
		if failure.Culprits[c.Name] = ""; len(failure.Culprits) <= maxCulprits {
			failure.Culprits[c.Name] = clip(clusters[i].Message, maxClusterMessage)
		}
	}
	failure.Why = clip(haltMessage(t, clusters), maxConditionMessage/2)
	return failure
}

// rollbackProgress sorts the touched clusters that are not back at the baseline.
type rollbackProgress struct{ pending, failed []string }

func (p rollbackProgress) done() bool { return len(p.pending)+len(p.failed) == 0 }

func (w world) rollbackProgress() rollbackProgress {
	var p rollbackProgress
	for _, cluster := range slices.Sorted(maps.Keys(w.ledger.Touched)) {
		c, served := w.fallback.observed[cluster]
		switch phase := w.fallback.Turns[cluster].Phase; {
		case !served && (w.children[cluster] == nil || w.detached.Has(cluster)):
		case !served || phase == progress.Failed:
			p.failed = append(p.failed, cluster)
		case phase == progress.Running || phase == "" && !c.Carried:
			p.pending = append(p.pending, cluster)
		}
	}
	return p
}

func (w world) rollbackVerdict() (reason, message string) {
	p, to, why := w.rollbackProgress(), w.baseline.name, w.ledger.Run.Rollback.Why
	switch {
	case len(p.pending) > 0:
		return v1alpha1.ReasonRollingBack, fmt.Sprintf("rolling back to %s, waiting for %s: %s", to, problem.Some(p.pending), why)
	case len(p.failed) > 0:
		return v1alpha1.ReasonRollbackFailed, fmt.Sprintf("rolled back to %s, but for %s: %s", to, problem.Some(p.failed), why)
	}
	return v1alpha1.ReasonRolledBack, fmt.Sprintf("rolled back to %s: %s; change the Application, or run flotilla retry %s", to, why, w.parent.Name)
}

// rollbackClusters reports on a step's clusters as they stand with the baseline.
func (w world) rollbackClusters(r *v1alpha1.ClusterSetRollout, s *step) []v1alpha1.ClusterStatus {
	var clusters []v1alpha1.ClusterStatus
	before := byCluster(r)
	for cluster := range s.placements {
		status := w.rollbackCluster(cluster, before[cluster])
		if cause, culprit := w.ledger.Run.Rollback.Culprits[cluster]; culprit && status.State == v1alpha1.ClusterComplete {
			status.State, status.Reason, status.Message = v1alpha1.ClusterFailed, v1alpha1.ReasonRolledBack, "failed at "+w.latest.name
			if cause != "" {
				status.Message += ": " + cause
			}
		}
		clusters = append(clusters, status)
	}
	return clusters
}

func (w world) rollbackCluster(cluster string, before *v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	_, touched := w.ledger.Touched[cluster]
	_, served := w.fallback.observed[cluster]
	switch {
	case !served && touched:
		return v1alpha1.ClusterStatus{
			Name: cluster, Revision: w.latest.name, State: v1alpha1.ClusterFailed, Reason: v1alpha1.ReasonRollbackFailed,
			Message: w.baseline.name + " does not select it, so it is left as it is",
		}
	case !served:
		return v1alpha1.ClusterStatus{Name: cluster, State: v1alpha1.ClusterComplete, Reason: v1alpha1.ReasonRolledBack, Message: "it was never changed"}
	}
	status := w.fallbackCluster(cluster, before)
	if touched {
		status.Reason = map[v1alpha1.ClusterState]string{
			v1alpha1.ClusterInProgress: v1alpha1.ReasonRollingBack,
			v1alpha1.ClusterComplete:   v1alpha1.ReasonRolledBack,
			v1alpha1.ClusterFailed:     v1alpha1.ReasonRollbackFailed,
		}[status.State]
	}
	return status
}

// fallbackCluster reports on a cluster of the fallback, where one that is as it should be takes no turn.
func (w world) fallbackCluster(cluster string, before *v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	turn := w.fallback.Turns[cluster]
	if turn.Phase == "" && w.fallback.observed[cluster].Carried {
		turn.Phase = progress.Passed
	}
	return w.turnStatus(w.fallback, cluster, turn, before)
}
