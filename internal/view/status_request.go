package view

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// OfRollback and OfRestart return a status whose State is that of a request, instead of the latest revision's. The
// controller answers a request only after the rollout's status includes it, so they never see an older status.

// OfRollback returns the status of a rollback from one revision to another. The two are the same if the user
// returns to the latest revision.
func (r Status) OfRollback(from, to string) Status {
	switch {
	case r.deleting:
		return r
	case r.Revision != from:
		return r.with(Failed, "revision "+r.Revision+" has replaced it")
	case !r.upToDate:
		return r.with(InProgress, r.Message)
	case r.RolledBackTo == "" && to == from:
		return r
	case r.RolledBackTo == "":
		return r.with(Failed, "someone has asked for "+from+" again")
	case r.RolledBackTo != to:
		return r.with(Failed, "a rollback to "+r.RolledBackTo+" has replaced it")
	}
	for _, rollout := range r.Rollouts {
		switch reason, message := rollout.ReasonAndMessage(); reason {
		case v1alpha1.ReasonRolledBack:
		case v1alpha1.ReasonRollbackFailed:
			return r.with(Failed, message)
		default:
			return r.with(InProgress, "rolling back to "+to)
		}
	}
	// A cluster that needed no change has had no turn, so its failure is not in the rollout's reason.
	for _, c := range r.clusters() {
		if c.Reason == v1alpha1.ReasonRollbackFailed {
			return r.with(Failed, joined(fmt.Sprintf("cluster %s is not healthy at %s", c.Name, to), c.Message))
		}
	}
	r.Next = []string{}
	return r.with(Succeeded, "rolled back to "+to)
}

// OfRestart returns the status of the restart that a request started.
func (r Status) OfRestart(request types.UID) Status {
	restart := r.restart()
	switch {
	case r.deleting:
		return r
	case !r.upToDate:
		return r.with(InProgress, r.Message)
	case restart == nil || restart.Request != request:
		return r.with(Failed, "a new revision, a rollback or another restart has replaced it")
	case restart.Outcome == v1alpha1.OutcomeCompleted:
		r.Next = []string{}
		return r.with(Succeeded, "the restart has completed")
	}
	for _, rollout := range r.Rollouts {
		if reason, message := rollout.ReasonAndMessage(); reason == v1alpha1.ReasonRestartFailed {
			return r.with(Failed, message)
		}
	}
	return r.with(InProgress, restarting)
}

const restarting = "a restart is under way"

func (r Status) with(state State, message string) Status {
	r.State, r.Message = state, message
	return r
}

// anyCurrent returns one of the current rollouts, or an empty one. Use it for fields that are the same in all of
// them.
func anyCurrent(rollouts []Rollout) Rollout {
	if i := slices.IndexFunc(rollouts, func(r Rollout) bool { return r.Current }); i >= 0 {
		return rollouts[i]
	}
	return Rollout{}
}

func (r Status) restart() *v1alpha1.RestartStatus { return anyCurrent(r.Rollouts).Restart }

func (r Status) clusters() []v1alpha1.ClusterStatus {
	var clusters []v1alpha1.ClusterStatus
	for _, rollout := range r.Rollouts {
		clusters = append(clusters, rollout.AllClusters()...)
	}
	return clusters
}

// Clusters returns the clusters that any rollout lists.
func (r Status) Clusters() []string {
	var names []string
	for _, c := range r.clusters() {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// PausedClusters returns the clusters that were paused by name. Nothing is written to them.
func (r Status) PausedClusters() []string {
	var names []string
	for _, paused := range anyCurrent(r.Rollouts).PausedClusters {
		names = append(names, paused.Name)
	}
	return names
}
