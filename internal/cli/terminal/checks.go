package terminal

import (
	"cmp"
	"fmt"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// maxChecks is the most checks that are shown below one row of clusters.
const maxChecks = 4

var checkTones = map[v1alpha1.CheckState]Tone{v1alpha1.CheckFailed: Bad, v1alpha1.CheckWaiting: Waiting, v1alpha1.CheckPassed: Good}

// describeCheck returns a check's last value beside its limit, and why it failed or has no newer value.
func describeCheck(c v1alpha1.CheckStatus) string {
	text := fmt.Sprintf("%s (limit: %s)", cmp.Or(c.Value, "no result"), c.Limit)
	// A passing value alone would hide that the check has failed before.
	if c.Failures > 0 && c.State != v1alpha1.CheckFailed {
		text += fmt.Sprintf(", %d of %d measurements failed", c.Failures, c.Failures+c.Passes)
	}
	return joined(text, c.Message)
}

// checkLines returns the checks of a group's first cluster. The others' checks are in the same states.
func checkLines(g group, all bool) []Line {
	shown := g.Checks
	if !all {
		shown = lowestRanked(shown, maxChecks, view.CheckRank)
	}
	rows := make([][]string, len(shown))
	for i, c := range shown {
		rows[i] = []string{"check " + c.Name, string(c.State), describeCheck(c)}
		if len(g.names) > 1 {
			rows[i][0] += " on " + g.Name
		}
	}
	var lines []Line
	for i, text := range aligned(rows) {
		lines = append(lines, line(checkTones[shown[i].State], "    %s", text))
	}
	if hidden := len(g.Checks) - len(shown); hidden > 0 {
		lines = append(lines, line(Quiet, "    ... and %d more of %d checks; %s", hidden, len(g.Checks), allHint))
	}
	return lines
}

// checkRecordLines returns the checks of a revision in the history.
func checkRecordLines(records []v1alpha1.CheckRecord) []Line {
	rows := make([][]string, len(records))
	for i, r := range records {
		place := fmt.Sprintf("step %s, cluster %s", r.Step, r.Cluster)
		if r.TrafficPercent != nil {
			place += fmt.Sprintf(", at %d%%", *r.TrafficPercent)
		}
		rows[i] = []string{"check " + r.Name, string(r.State), place, describeCheck(r.CheckStatus)}
	}
	var lines []Line
	for i, text := range aligned(rows) {
		lines = append(lines, line(checkTones[records[i].State], "  %s", text))
	}
	return lines
}
