package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// maxShownRevisions is how many history entries a status shows, in addition to those of kept revisions.
	maxShownRevisions = 10
	// maxHistory limits the history, and so the revisions that a rollback can undo. A rollback leaves the
	// objects of older revisions in place.
	maxHistory = 200
	maxActions = 20
)

// beginRun starts the run of a revision, unless that run has started already.
func (r *Record) beginRun(revision *Revision, now time.Time) {
	if r.Run.Revision == revision.ID {
		return
	}
	if len(r.History) > 0 && r.currentEntry().Outcome == v1alpha1.OutcomeInProgress {
		r.setOutcome(v1alpha1.OutcomeSuperseded, "", now)
	}
	r.Run.Revision, r.Run.Approved, r.Run.Bypassed, r.Run.Sets = revision.ID, nil, false, nil
	r.Sequence++
	r.resetRun()
	r.History = append(r.History, v1alpha1.RevisionRecord{
		Revision:  revision.Name,
		Outcome:   v1alpha1.OutcomeInProgress,
		StartedAt: apiTime(now),
	})
	r.trimHistory()
}

// trimHistory shortens the history. Entries that the status no longer shows stay, without their details, only
// if a rollback to a kept revision would have to undo them.
func (r *Record) trimHistory() {
	var trimmed []v1alpha1.RevisionRecord
	for i, entry := range r.History {
		switch age := len(r.History) - i; {
		case age <= maxShownRevisions || r.isKept(i):
			trimmed = append(trimmed, entry)
		case age <= maxHistory && len(trimmed) > 0:
			trimmed = append(trimmed, v1alpha1.RevisionRecord{Revision: entry.Revision, Outcome: entry.Outcome, StartedAt: entry.StartedAt})
		}
	}
	r.History = trimmed
}

// statusHistory returns the history entries that a status shows.
func (r Record) statusHistory() []v1alpha1.RevisionRecord {
	var shown []v1alpha1.RevisionRecord
	for i, entry := range r.History {
		entry.Kept = r.isKept(i)
		if entry.Kept || len(r.History)-i <= maxShownRevisions {
			shown = append(shown, entry)
		}
	}
	return shown
}

func (r Record) isKept(entry int) bool {
	name := r.History[entry].Revision
	return r.FindKept(name) != nil && r.lastEntry(name) == entry
}

// lastEntry returns the index of a revision's last history entry, or -1. A revision has two entries if an
// edit went back to it.
func (r Record) lastEntry(name string) int {
	for i, entry := range slices.Backward(r.History) {
		if entry.Revision == name {
			return i
		}
	}
	return -1
}

// entriesAfter returns the history entries that follow a revision's last entry.
func (r Record) entriesAfter(name string) []v1alpha1.RevisionRecord {
	return r.History[r.lastEntry(name)+1:]
}

// setOutcome records the outcome of the run, unless the history has that outcome already.
func (r *Record) setOutcome(outcome v1alpha1.Outcome, message string, now time.Time) {
	entry := r.currentEntry()
	if entry.Outcome == outcome {
		return
	}
	entry.Outcome, entry.Message, entry.EndedAt = outcome, Truncate(message, maxClusterMessage), nil
	if outcome != v1alpha1.OutcomeInProgress {
		entry.EndedAt = new(apiTime(now))
	}
}

// recordAction adds an accepted request to the run's history entry.
func (r *Record) recordAction(request v1alpha1.RolloutRequestSpec, now time.Time) {
	action := v1alpha1.ActionRecord{
		Action:    request.Action,
		Set:       request.Set,
		Cluster:   request.Cluster,
		Component: request.Component,
		To:        request.To,
		Full:      request.Full,
		Reason:    request.Reason,
		User:      request.User,
		At:        apiTime(now),
	}
	r.currentEntry().Actions = lastN(append(slices.Clip(r.currentEntry().Actions), action), maxActions)
}

// setRestartOutcome records the outcome of the latest restart in the history.
func (r *Record) setRestartOutcome(outcome v1alpha1.Outcome) {
	actions := slices.Clone(r.currentEntry().Actions)
	for i, action := range slices.Backward(actions) {
		if action.Action == v1alpha1.ActionRestart {
			actions[i].Outcome, r.currentEntry().Actions = outcome, actions
			return
		}
	}
}

func (r *Record) currentEntry() *v1alpha1.RevisionRecord { return &r.History[len(r.History)-1] }

// unfinishedRevisions returns the revisions in the history that did not complete. During a rollback it also
// returns every revision that the clusters have had since the rollback's target.
func (r Record) unfinishedRevisions() []string {
	var names []string
	for _, entry := range r.History {
		if entry.Outcome != v1alpha1.OutcomeCompleted {
			names = append(names, entry.Revision)
		}
	}
	target := r.LastGood(r.Run.Revision)
	if r.Run.Rollback == nil || target == nil {
		return names
	}
	for _, entry := range r.entriesAfter(target.Name()) {
		names = append(names, entry.Revision)
	}
	for _, kept := range r.Kept {
		if kept.Restored && kept.ID != target.ID {
			names = append(names, kept.Name())
		}
	}
	return names
}

// apiTime returns a time with the precision that the Kubernetes API stores.
func apiTime(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
