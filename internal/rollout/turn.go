package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/progress"
)

// trackClusters reports, by name, on the clusters of a rollout that is deploying.
func (w world) trackClusters(r *v1alpha1.ClusterSetRollout, t *track) []v1alpha1.ClusterStatus {
	var clusters []v1alpha1.ClusterStatus
	before := byCluster(r)
	for cluster := range t.placements {
		status := w.turnStatus(t, cluster, t.Turns[cluster], before[cluster])
		if w.fallback != nil && w.fallback.Admits(cluster) {
			status.Revision = w.baseline.name
		}
		clusters = append(clusters, status)
	}
	slices.SortFunc(clusters, byName)
	return clusters
}

// turnStatus reports on a cluster of a track, given its last status if it has one.
func (w world) turnStatus(t *track, cluster string, turn progress.Turn, before *v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	p, c := t.placements[cluster], t.observed[cluster]
	report := clusterReport{world: w, cluster: cluster, components: p.components, outdated: !c.Carried}
	if before != nil && w.children[cluster] != nil {
		report.revision = before.Revision
	}
	if c.Invalid {
		return invalidCluster(cluster, report.revision, p)
	}
	if c.Carried || t.Admits(cluster) {
		report.revision = t.revision.name
	}
	if before != nil && before.Revision == report.revision && before.Reason != v1alpha1.ReasonDeparted && turn.Phase != "" {
		report.previous = before
	}
	status := report.observe()
	if c.Health == progress.Unknown && report.previous != nil {
		return status
	}

	soaking := "healthy, and must stay so until " + t.schedule.SoakEnd(turn).UTC().Format(time.RFC3339)
	switch healthy := c.Health == progress.Healthy; {
	case turn.Phase == progress.Passed:
		return afterTurn(status)
	case c.Health == progress.Unreachable:
	case turn.Phase == "" || turn.Missed:
		trouble := status.Message
		status.State = v1alpha1.ClusterInProgress
		if status.Reason, status.Message = w.whyWaiting(t, cluster); c.Carried && c.Health == progress.Unhealthy {
			status.Message += "; " + trouble
		}
	case healthy:
		status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonSoaking, soaking
	case status.Reason == v1alpha1.ReasonUnhealthy:
		status.Reason = v1alpha1.ReasonProgressing
	}
	if turn.Phase == progress.Failed {
		return failedTurn(t, turn, status)
	}
	return status
}

func failedTurn(t *track, turn progress.Turn, status v1alpha1.ClusterStatus) v1alpha1.ClusterStatus {
	status.State = v1alpha1.ClusterFailed
	if status.Reason == v1alpha1.ReasonProgressing {
		status.Reason = v1alpha1.ReasonDeadlineExceeded
	}
	if cutShort := t.Halt == progress.TimedOut || turn.Missed && t.Completed(); !cutShort {
		status.Message = fmt.Sprintf("not healthy within %s: %s", t.schedule.Deadline, status.Message)
	}
	for name, state := range status.Components {
		if state != v1alpha1.ComponentCompliant {
			status.Components[name] = v1alpha1.ComponentTimeout
		}
	}
	return status
}

// whyWaiting says what a cluster that has no turn waits for.
func (w world) whyWaiting(t *track, cluster string) (reason, message string) {
	if t == w.fallback {
		return v1alpha1.ReasonPending, "waiting for its turn"
	}
	if t.Stopped {
		return v1alpha1.ReasonHalted, "other clusters have failed"
	}
	if held := w.heldBy(t.step); held != "" {
		return v1alpha1.ReasonPaused, held
	}
	if len(t.Awaited) > 0 {
		for _, wave := range t.schedule.Waves {
			if gates := wave.Unapproved(w.ledger.Run.Approved); len(gates) > 0 && slices.Contains(wave.Clusters, cluster) {
				return v1alpha1.ReasonAwaitingApproval, "waiting for the approval of set " + strings.Join(gates, " and ")
			}
		}
	}
	return v1alpha1.ReasonPending, "waiting for its turn"
}
