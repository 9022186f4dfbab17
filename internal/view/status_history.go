package view

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A History is what became of an Application's last revisions.
type History struct {
	// Revisions are oldest first.
	Revisions []v1alpha1.RevisionRecord `json:"history"`
}

// HistoryOf takes the history from a rollout of the latest revision, or else from
// the one that has the newest record.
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

// Lines has a row for each revision, and under it why it ended so and who did what.
func (h History) Lines() []Line {
	if len(h.Revisions) == 0 {
		return []Line{line(Plain, "No revision has been rolled out yet.")}
	}
	rows := [][]string{{"REVISION", "OUTCOME", "STARTED", "ENDED", "TOOK"}}
	for _, r := range h.Revisions {
		ended, took := "-", "-"
		if r.EndedAt != nil {
			ended, took = stamp(*r.EndedAt), r.EndedAt.Sub(r.StartedAt.Time).Round(time.Second).String()
		}
		rows = append(rows, []string{r.Revision, string(r.Outcome), stamp(r.StartedAt), ended, took})
	}
	tones := map[v1alpha1.Outcome]Tone{
		v1alpha1.OutcomeInProgress: Waiting, v1alpha1.OutcomeCompleted: Good, v1alpha1.OutcomeFailed: Bad, v1alpha1.OutcomeRolledBack: Bad,
	}
	texts := aligned(rows)
	lines := []Line{line(Quiet, "%s", texts[0])}
	for i, r := range h.Revisions {
		lines = append(lines, line(tones[r.Outcome], "%s", texts[i+1]))
		if r.RolledBackTo != "" {
			lines = append(lines, line(Plain, "  %s", joined("given up for "+r.RolledBackTo, r.Message)))
		} else if r.Message != "" {
			lines = append(lines, line(Plain, "  %s", r.Message))
		}
		for _, a := range r.Actions {
			lines = append(lines, line(Plain, "  %s  %s", stamp(a.At), describeAction(a)))
		}
	}
	if kept := h.Kept(); len(kept) > 0 {
		lines = append(lines, Line{}, line(Quiet, "Kept for a rollback: %s", strings.Join(kept, ", ")))
	}
	if latest := h.Revisions[len(h.Revisions)-1]; latest.RolledBackTo != "" {
		lines = append(lines, Line{}, runningLine(latest.RolledBackTo, latest.Revision))
	}
	return lines
}

func describeAction(a v1alpha1.ActionRecord) string {
	what := string(a.Action)
	for _, flag := range [][2]string{{"set", a.Set}, {"to", a.To}, {"component", a.Component}, {"cluster", a.Cluster}} {
		if flag[1] != "" {
			what += " --" + flag[0] + " " + flag[1]
		}
	}
	return joined(what+", by "+a.User, string(a.Outcome))
}

// Kept names the revisions that a rollback can go to.
func (h History) Kept() []string {
	var names []string
	for _, r := range h.Revisions {
		if r.Kept {
			names = append(names, r.Revision)
		}
	}
	return names
}

func stamp(t metav1.Time) string { return t.UTC().Format(time.RFC3339) }
