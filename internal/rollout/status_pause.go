package rollout

import "github.com/flotilla-oam/flotilla/api/v1alpha1"

// withPause returns a cluster's status with its pause. A paused cluster is never complete, because it may
// have been changed by hand.
func (d *decision) withPause(status v1alpha1.ClusterStatus, existing []v1alpha1.InventoryComponent, failed bool) v1alpha1.ClusterStatus {
	c := d.Clusters[status.Name]
	status.State, status.Reason, status.Message = v1alpha1.ClusterInProgress, v1alpha1.ReasonClusterPaused, d.clusterPauseMessage(status.Name)
	if failed {
		status.State = v1alpha1.ClusterFailed
	}
	if c.Observation.PauseProblem != "" {
		status.Message += "; KubeVela has not stopped yet: " + c.Observation.PauseProblem
	}
	if c.Reach.Down != "" || c.worstHealth(existing).State >= Progressing {
		status.Message += "; " + c.status(status.Name, existing).Message
	}
	return status
}

// awaitsOnly reports whether some clusters are waiting for the given reason, and no other is having its turn.
func awaitsOnly(reason string, clusters []v1alpha1.ClusterStatus) bool {
	found := false
	for _, c := range clusters {
		switch {
		case c.State != v1alpha1.ClusterInProgress || c.Reason == v1alpha1.ReasonPending:
		case c.Reason == reason:
			found = true
		case c.Reason != v1alpha1.ReasonDeparted:
			return false
		}
	}
	return found
}

func pausedClustersMessage(clusters []v1alpha1.ClusterStatus) string {
	return "waiting for cluster " + quoteClusters(clusters, func(c v1alpha1.ClusterStatus) bool {
		return c.Reason == v1alpha1.ReasonClusterPaused
	})
}

func (r Record) pausedStatuses() []v1alpha1.PausedCluster {
	var paused []v1alpha1.PausedCluster
	for _, name := range r.pausedClusters() {
		paused = append(paused, v1alpha1.PausedCluster{
			Name:  name,
			User:  r.PausedClusters[name].By,
			Since: apiTime(r.PausedClusters[name].Since),
		})
	}
	return paused
}
