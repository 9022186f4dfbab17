package terminal

import (
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// History returns a table with a row for each revision. Below each row are the reason for its outcome, its
// checks, and the users' actions.
func History(h view.History) []Line {
	if len(h.Revisions) == 0 {
		return []Line{line(Plain, "No revision has been rolled out yet.")}
	}
	rows := [][]string{{"REVISION", "OUTCOME", "STARTED", "ENDED", "TOOK"}}
	for _, r := range h.Revisions {
		ended, took := "-", "-"
		if r.EndedAt != nil {
			ended, took = timestamp(*r.EndedAt), r.EndedAt.Sub(r.StartedAt.Time).Round(time.Second).String()
		}
		rows = append(rows, []string{r.Revision, string(r.Outcome), timestamp(r.StartedAt), ended, took})
	}
	tones := map[v1alpha1.Outcome]Tone{
		v1alpha1.OutcomeInProgress: Waiting, v1alpha1.OutcomeCompleted: Good, v1alpha1.OutcomeFailed: Bad, v1alpha1.OutcomeRolledBack: Bad,
	}
	texts := aligned(rows)
	lines := []Line{line(Quiet, "%s", texts[0])}
	for i, r := range h.Revisions {
		lines = append(lines, line(tones[r.Outcome], "%s", texts[i+1]))
		if r.RolledBackTo != "" {
			lines = append(lines, line(Plain, "  %s", joined("rolled back to "+r.RolledBackTo, r.Message)))
		} else if r.Message != "" {
			lines = append(lines, line(Plain, "  %s", r.Message))
		}
		lines = append(lines, checkRecordLines(r.Checks)...)
		for _, a := range r.Actions {
			lines = append(lines, line(Plain, "  %s  %s", timestamp(a.At), describeAction(a)))
		}
	}
	if kept := h.RollbackTargets(); len(kept) > 0 {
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
	if a.Full {
		what += " --full"
	}
	if a.Reason != "" {
		// The quotes keep a reason from looking like the name of the user that follows it.
		what += " --reason " + strconv.Quote(a.Reason)
	}
	return joined(what+", by "+a.User, string(a.Outcome))
}

func timestamp(t metav1.Time) string { return t.UTC().Format(time.RFC3339) }
