package steer

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// A subject is the Application that offers are for.
type subject struct {
	view.Status
	steering *v1alpha1.SteeringStatus
}

// steeringOf returns the oldest steering status of an Application's rollouts, or nil. They are written one after
// another, and an offer that is made from old and new ones must count as out of date.
func steeringOf(status view.Status) (oldest *v1alpha1.SteeringStatus) {
	for _, r := range status.Rollouts {
		if r.Steering != nil && (oldest == nil || r.Steering.Sequence < oldest.Sequence) {
			oldest = r.Steering
		}
	}
	return oldest
}

func (s subject) whyNothingApplies() string {
	switch {
	case s.hasReason(v1alpha1.ReasonDeleting):
		return "The Application is being deleted."
	case !s.UpToDate():
		return "The status does not describe the latest change yet: " + s.Message + "."
	case !slices.ContainsFunc(s.Rollouts, func(r view.Rollout) bool { return len(r.Waves) > 0 }):
		return "The Application has no clusterset-deploy step that selects a cluster."
	}
	return "The controller on the hub is older than this CLI. Upgrade the addon flotilla."
}

// hasReason reports whether any rollout has one of the reasons.
func (s subject) hasReason(reasons ...string) bool {
	return slices.ContainsFunc(s.Rollouts, func(r view.Rollout) bool {
		reason, _ := r.ReasonAndMessage()
		return slices.Contains(reasons, reason)
	})
}

// running returns the revision that the clusters should have.
func (s subject) running() string {
	if s.RolledBackTo != "" {
		return s.RolledBackTo
	}
	return s.Revision
}

// unfinishedRestart returns the restart that is in progress or has failed, or nil.
func (s subject) unfinishedRestart() *v1alpha1.RestartStatus {
	for _, r := range s.Rollouts {
		if r.Restart != nil && r.Restart.Outcome != v1alpha1.OutcomeCompleted {
			return r.Restart
		}
	}
	return nil
}

// pausedClusters is like Status.PausedClusters, but also holds just after an edit, because a pause outlasts edits.
func (s subject) pausedClusters() []string {
	var names []string
	for _, r := range s.Rollouts {
		for _, paused := range r.PausedClusters {
			names = append(names, paused.Name)
		}
	}
	return sortedSet(names)
}

// clustersWhere returns the sorted names of the clusters that match in any rollout.
func (s subject) clustersWhere(matches func(v1alpha1.ClusterStatus) bool) []string {
	var names []string
	for _, r := range s.Rollouts {
		for _, c := range r.AllClusters() {
			if matches(c) {
				names = append(names, c.Name)
			}
		}
	}
	return sortedSet(names)
}

// allOf returns the clusters of a prospect. If it names only the first of them, they are taken from the rollouts.
func (s subject) allOf(p v1alpha1.Prospect, matches func(v1alpha1.ClusterStatus) bool) []string {
	if int(p.ClusterCount) == len(p.Clusters) {
		return p.Clusters
	}
	return s.clustersWhere(matches)
}

func isSelected(c v1alpha1.ClusterStatus) bool { return c.Wave != "" }

// notePause says so if a pause will hold an action back.
func (s subject) notePause(o *Offer) {
	if s.steering.Paused {
		o.say("The rollouts are paused, so no cluster starts until you resume them.")
	}
}

// notePausedClusters says which of an action's clusters are paused.
func (s subject) notePausedClusters(o *Offer, clusters []string) {
	if paused := slices.DeleteFunc(s.pausedClusters(), func(name string) bool { return !slices.Contains(clusters, name) }); len(paused) > 0 {
		o.say("A paused cluster does not change until you resume it by name. That applies to %s.", namedClusters(paused))
	}
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
