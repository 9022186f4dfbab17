package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
)

// requestID is in every refusal by KubeVela's webhook. Left in, it would change
// the status at each try, and each change of status brings another try.
var requestID = regexp.MustCompile(` ?\(requestUID=[^)]*\)`)

// A clusterReport holds what one cluster's status is worked out from.
type clusterReport struct {
	world
	cluster, revision string
	components        []string
	// outdated is set while the child does not yet carry the revision.
	outdated bool
	// previous is the cluster's last status, if it was about the same revision.
	previous *v1alpha1.ClusterStatus
}

// observe says how the cluster stands, with no regard to time.
func (c clusterReport) observe() v1alpha1.ClusterStatus {
	status := v1alpha1.ClusterStatus{Name: c.cluster, Revision: c.revision, State: v1alpha1.ClusterInProgress}
	waiting := func(reason, message string, state v1alpha1.ComponentState) v1alpha1.ClusterStatus {
		status.Reason, status.Message, status.Components = reason, message, allIn(state, c.components)
		return status
	}
	existing, reach := c.children[c.cluster], c.reach(c.cluster)
	deleting := existing != nil && existing.DeletionTimestamp != nil
	applied := existing != nil && !c.outdated && !deleting
	switch {
	case len(c.components) == 0:
		status.State, status.Reason, status.Message = v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy, "every component is excluded"
		return status
	case reach.Down != "" && applied:
		return waiting(v1alpha1.ReasonUnreachable, "the cluster does not answer: "+reach.Down, v1alpha1.ComponentNonCompliant)
	case reach.Down != "":
		return waiting(v1alpha1.ReasonUnreachable, "the cluster does not answer: "+reach.Down, v1alpha1.ComponentNotApplied)
	case !reach.Up && c.previous != nil && (applied || c.previous.State != v1alpha1.ClusterComplete):
		return *c.previous.DeepCopy() // The controller has just started. Nothing new is known.
	case !reach.Up:
		return waiting(v1alpha1.ReasonProgressing, "waiting for the cluster to answer", v1alpha1.ComponentNotApplied)
	case c.refused[c.cluster] != nil:
		return waiting(v1alpha1.ReasonApplyFailed, requestID.ReplaceAllString(c.refused[c.cluster].Error(), ""), v1alpha1.ComponentNotApplied)
	case deleting:
		return waiting(v1alpha1.ReasonProgressing, "waiting for the deleted child Application "+existing.Name+" to go", v1alpha1.ComponentNotApplied)
	case !applied:
		return waiting(v1alpha1.ReasonProgressing, "waiting for KubeVela", v1alpha1.ComponentNotApplied)
	}

	status.Components = map[string]v1alpha1.ComponentState{}
	for _, name := range c.components {
		health := child.Observe(existing, name)
		status.Components[name] = health.State
		if health.State != v1alpha1.ComponentCompliant && status.Message == "" {
			status.Message = name + ": " + health.Message
		}
	}
	switch finished := child.Finished(existing); {
	case status.Message != "" && finished:
		status.Reason = v1alpha1.ReasonUnhealthy
	case status.Message != "":
		status.Reason = v1alpha1.ReasonProgressing
	case !finished && len(existing.Spec.Components) == len(c.components):
		status.Reason, status.Message = v1alpha1.ReasonProgressing, "waiting for KubeVela"
	default:
		status.State, status.Reason = v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy
	}
	return status
}

// judge fails a cluster that has had its time, or that broke after the rollout completed.
func (c clusterReport) judge(status v1alpha1.ClusterStatus, rollout v1alpha1.ClusterSetRolloutStatus, deadline time.Duration) v1alpha1.ClusterStatus {
	if status.State != v1alpha1.ClusterInProgress {
		return status
	}
	if rollout.CompletedAt != nil && (status.Reason == v1alpha1.ReasonUnhealthy || status.Reason == v1alpha1.ReasonUnreachable) {
		status.State = v1alpha1.ClusterFailed
		return status
	}
	if deadline == 0 || rollout.StartedAt == nil || c.now.Sub(rollout.StartedAt.Time) < deadline || c.now.Sub(c.began(status.Reason)) < deadline {
		return status
	}
	status.State = v1alpha1.ClusterFailed
	status.Message = fmt.Sprintf("not healthy within %s: %s", deadline, status.Message)
	if status.Reason == v1alpha1.ReasonProgressing {
		status.Reason = v1alpha1.ReasonDeadlineExceeded
	}
	for name, state := range status.Components {
		if state != v1alpha1.ComponentCompliant {
			status.Components[name] = v1alpha1.ComponentTimeout
		}
	}
	return status
}

// began returns when the cluster's present wait began, or the zero time if it
// is as old as the rollout.
func (c clusterReport) began(reason string) time.Time {
	switch existing := c.children[c.cluster]; {
	case existing != nil && existing.DeletionTimestamp != nil:
		return existing.DeletionTimestamp.Time
	case reason == v1alpha1.ReasonProgressing && (existing == nil || c.outdated):
		return c.now // Its child is only now being written.
	case existing != nil:
		return child.WrittenAt(existing)
	}
	return time.Time{}
}

// deployedClusters reports on the clusters of a rollout that is deploying.
func (w world) deployedClusters(r *v1alpha1.ClusterSetRollout, status v1alpha1.ClusterSetRolloutStatus, actions map[string]action) []v1alpha1.ClusterStatus {
	s := w.stepOf(r)
	previous := map[string]*v1alpha1.ClusterStatus{}
	for i, c := range r.Status.Clusters {
		if started(r) && c.Reason != v1alpha1.ReasonDeparted {
			previous[c.Name] = &r.Status.Clusters[i]
		}
	}
	var clusters []v1alpha1.ClusterStatus
	for cluster, p := range s.placements {
		if len(p.problems) > 0 {
			clusters = append(clusters, invalidCluster(cluster, r.Spec.Revision, p))
			continue
		}
		outdated := slices.Contains([]verb{hold, write, remove}, actions[cluster].verb)
		report := clusterReport{w, cluster, r.Spec.Revision, p.components, outdated, previous[cluster]}
		clusters = append(clusters, report.judge(report.observe(), status, s.deadline))
	}
	for _, c := range w.departed(r) {
		c.State, c.Reason = v1alpha1.ClusterComplete, v1alpha1.ReasonDeparted
		c.Message = "no longer selected; its workloads stay until the Application changes"
		clusters = append(clusters, c)
	}
	return clusters
}

// idleClusters reports on the clusters of a rollout that may change nothing.
// Those that it has deployed to before stay as they were, and are still watched.
func (w world) idleClusters(r *v1alpha1.ClusterSetRollout, status v1alpha1.ClusterSetRolloutStatus) []v1alpha1.ClusterStatus {
	clusters := map[string]v1alpha1.ClusterStatus{}
	if s := w.stepOf(r); s != nil {
		for cluster, p := range s.placements {
			clusters[cluster] = v1alpha1.ClusterStatus{
				Name: cluster, State: v1alpha1.ClusterInProgress, Reason: v1alpha1.ReasonPending,
				Message: "the rollout has not started", Components: allIn(v1alpha1.ComponentNotApplied, p.components),
			}
		}
	}
	for _, c := range r.Status.Clusters {
		switch {
		case w.children[c.Name] == nil || c.Revision == "":
		case c.Reason == v1alpha1.ReasonDeparted || c.Reason == v1alpha1.ReasonInvalidPlan:
			clusters[c.Name] = c
		default:
			report := clusterReport{w, c.Name, c.Revision, slices.Sorted(maps.Keys(c.Components)), false, &c}
			clusters[c.Name] = report.judge(report.observe(), status, 0)
		}
	}
	return slices.Collect(maps.Values(clusters))
}

func invalidCluster(cluster, revision string, p placement) v1alpha1.ClusterStatus {
	return v1alpha1.ClusterStatus{
		Name: cluster, Revision: revision, State: v1alpha1.ClusterFailed, Reason: v1alpha1.ReasonInvalidPlan,
		Message: p.problems.Error(), Components: allIn(v1alpha1.ComponentNotApplied, p.components),
	}
}

func allIn(state v1alpha1.ComponentState, components []string) map[string]v1alpha1.ComponentState {
	states := make(map[string]v1alpha1.ComponentState, len(components))
	for _, name := range components {
		states[name] = state
	}
	return states
}

func byName(a, b v1alpha1.ClusterStatus) int { return cmp.Compare(a.Name, b.Name) }
