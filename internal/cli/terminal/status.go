package terminal

import (
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

const (
	barWidth = 20
	maxWaves = 10
	allHint  = "--all shows them"
)

// Status returns the full text of flotilla status. Unless all is set, its length does not grow with the fleet.
func Status(r view.Status, all bool) []Line {
	lines := []Line{headline(r)}
	if r.RolledBackTo != "" {
		lines = append(lines, runningLine(r.RolledBackTo, r.Revision))
	}
	lines = append(lines, expiryLines(r.Expiry)...)
	for _, rollout := range r.Rollouts {
		lines = append(lines, Line{}, stepHeading(rollout))
		if rollout.Current || all {
			lines = append(lines, waveLines(rollout.Waves, all)...)
			lines = append(lines, gridLines(rollout.AllClusters(), all)...)
		}
	}
	lines = append(lines, retainedLines(r.Retained, all)...)
	if len(r.Next) > 0 {
		lines = append(lines, Line{pinned: true})
	}
	for _, command := range r.Next {
		lines = append(lines, nextLine(command))
	}
	return lines
}

func headline(r view.Status) Line {
	subject := r.Namespace + "/" + r.Application
	if r.Revision != "" {
		subject += " at " + r.Revision
	}
	tone := map[view.State]Tone{view.InProgress: Heading, view.Succeeded: Good, view.Failed: Bad}[r.State]
	return line(tone, "%s", joined(subject, string(r.State), r.Message))
}

func runningLine(running, latest string) Line {
	return line(Waiting, "The revision to run is %s. The Application's spec is %s, and differs from it.", running, latest)
}

func nextLine(command string) Line {
	l := line(Waiting, "Next: %s", command)
	l.pinned = true
	return l
}

// stepHeading returns the first line of a step. It hides the result of an earlier revision, which a reader could
// take for the latest one's.
func stepHeading(r view.Rollout) Line {
	reason, message := r.ReasonAndMessage()
	if !r.Current && reason != v1alpha1.ReasonDeleting {
		return line(Quiet, "Step %s: no status for the latest change yet; its rollout is at %s", r.Step, r.Revision)
	}
	return line(Heading, "%s", joined("Step "+r.Step, reason, message))
}

func waveLines(waves []v1alpha1.WaveStatus, all bool) []Line {
	shown := waves
	if !all {
		shown = lowestRanked(waves, maxWaves, func(w v1alpha1.WaveStatus) int {
			return map[Tone]int{Bad: 0, Plain: 1, Good: 2}[waveTone(w)]
		})
	}
	rows := make([][]string, len(shown))
	for i, w := range shown {
		rows[i] = []string{w.Name, bar(w.Summary), waveProgress(w)}
	}
	var lines []Line
	for i, text := range aligned(rows) {
		lines = append(lines, line(waveTone(shown[i]), "  %s", text))
	}
	if hidden := len(waves) - len(shown); hidden > 0 {
		lines = append(lines, line(Quiet, "  ... and %d more of %d waves; %s", hidden, len(waves), allHint))
	}
	return lines
}

func waveTone(w v1alpha1.WaveStatus) Tone {
	switch {
	case w.Summary.Failed > 0:
		return Bad
	case w.Summary.Complete == w.Summary.Total:
		return Good
	}
	return Plain
}

func waveProgress(w v1alpha1.WaveStatus) string {
	text := fmt.Sprintf("%d/%d complete", w.Summary.Complete, w.Summary.Total)
	if w.Summary.Asleep > 0 {
		text += fmt.Sprintf(" (%d asleep)", w.Summary.Asleep)
	}
	if w.Summary.Failed > 0 {
		text += fmt.Sprintf(", %d failed", w.Summary.Failed)
	}
	if len(w.Unapproved) > 0 {
		text += ", needs approval of " + strings.Join(w.Unapproved, " and ")
	}
	return text
}

// bar draws a progress bar. Failed and unfinished clusters always get at least one cell, however few they are.
func bar(s v1alpha1.RolloutSummary) string {
	cells := func(n int32) int {
		if n <= 0 {
			return 0
		}
		return max(1, int(n)*barWidth/int(max(s.Total, n)))
	}
	failed, left := cells(s.Failed), cells(s.Total-s.Complete-s.Failed)
	complete := barWidth - failed - left
	if s.Complete == 0 && left > 0 {
		complete, left = 0, barWidth-failed
	}
	return "[" + strings.Repeat("#", complete) + strings.Repeat("!", failed) + strings.Repeat("-", left) + "]"
}
