package view

import (
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A History lists the outcomes of an Application's latest revisions.
type History struct {
	// Revisions are oldest first.
	Revisions []v1alpha1.RevisionRecord `json:"history"`
}

// HistoryOf returns the history from an up-to-date rollout of the latest revision. If there is none, it uses the
// rollout with the newest record.
func HistoryOf(latest string, rollouts []v1alpha1.ClusterSetRollout) History {
	best := History{Revisions: []v1alpha1.RevisionRecord{}}
	var newest time.Time
	for _, r := range rollouts {
		records := r.Status.History
		if len(records) == 0 {
			continue
		}
		if r.Spec.Revision == latest && r.Status.ObservedGeneration == r.Generation {
			return History{records}
		}
		if started := records[len(records)-1].StartedAt.Time; !started.Before(newest) {
			best, newest = History{records}, started
		}
	}
	return best
}

// RollbackTargets returns the revisions that are still stored, so that a rollback can go to them.
func (h History) RollbackTargets() []string {
	var names []string
	for _, r := range h.Revisions {
		if r.Kept {
			names = append(names, r.Revision)
		}
	}
	return names
}
