package ledger

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	maxRevisions = 10
	maxActions   = 20
)

// Begin starts the run of a revision, unless it is the one under way.
func (l *Ledger) Begin(id, name string, now time.Time) {
	if l.Run.Revision == id {
		return
	}
	if len(l.History) > 0 && l.current().Outcome == v1alpha1.OutcomeInProgress {
		l.Conclude(v1alpha1.OutcomeSuperseded, "", now)
	}
	l.Restart()
	l.Run.Revision, l.Run.Approved, l.Run.Selected = id, nil, map[string][]string{}
	l.History = last(append(l.History, v1alpha1.RevisionRecord{Revision: name, Outcome: v1alpha1.OutcomeInProgress, StartedAt: Stamp(now)}), maxRevisions)
}

// Conclude records what has become of the run, unless that is on record.
func (l *Ledger) Conclude(outcome v1alpha1.Outcome, message string, now time.Time) {
	record := l.current()
	if record.Outcome == outcome {
		return
	}
	record.Outcome, record.Message, record.EndedAt = outcome, message, nil
	if outcome != v1alpha1.OutcomeInProgress {
		record.EndedAt = new(Stamp(now))
	}
}

// Record adds a request that was accepted to the run's history.
func (l *Ledger) Record(request v1alpha1.RolloutRequestSpec, now time.Time) {
	action := v1alpha1.ActionRecord{Action: request.Action, Set: request.Set, Cluster: request.Cluster, User: request.User, At: Stamp(now)}
	l.current().Actions = last(append(l.current().Actions, action), maxActions)
}

func (l *Ledger) current() *v1alpha1.RevisionRecord { return &l.History[len(l.History)-1] }

// Stamp returns a time as the API keeps it.
func Stamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
