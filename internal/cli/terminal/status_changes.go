package terminal

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// StatusChanges returns what has changed since an earlier status, as lines that can each be read alone in a log.
// The overall state comes after the changes that caused it.
func StatusChanges(r, earlier view.Status, all bool) []Line {
	var lines []Line
	for _, rollout := range r.Rollouts {
		if !rollout.Current {
			continue
		}
		var before view.Rollout
		if i := slices.IndexFunc(earlier.Rollouts, func(e view.Rollout) bool {
			return e.Current && e.Name == rollout.Name && e.Revision == rollout.Revision
		}); i >= 0 {
			before = earlier.Rollouts[i]
		}
		lines = append(lines, clustersSince(rollout, before, all)...)
		lines = append(lines, wavesSince(rollout, before)...)
		if heading := stepHeading(rollout); heading != stepHeading(before) {
			lines = append(lines, heading)
		}
	}
	lines = append(lines, retainedSince(r, earlier, all)...)
	if first := headline(r); first != headline(earlier) {
		lines = append(lines, first)
	}
	if now := expiryLines(r.Expiry); !slices.Equal(now, expiryLines(earlier.Expiry)) {
		lines = append(lines, now...)
	}
	for _, command := range r.Next {
		if !slices.Contains(earlier.Next, command) {
			lines = append(lines, nextLine(command))
		}
	}
	return lines
}

func clustersSince(r, before view.Rollout, all bool) []Line {
	was := map[string]v1alpha1.ClusterStatus{}
	for _, c := range before.AllClusters() {
		was[c.Name] = c
	}
	changed := slices.DeleteFunc(r.AllClusters(), func(c v1alpha1.ClusterStatus) bool {
		old := was[c.Name]
		return old.State == c.State && old.Reason == c.Reason && old.Message == c.Message && len(view.NewlyPassed(c, old)) == 0
	})
	groups, hidden := arrange(changed, all)
	var lines []Line
	for _, g := range groups {
		// The message has the values of the checks that have failed or are still awaited, but not of these.
		for _, check := range view.NewlyPassed(g.ClusterStatus, was[g.Name]) {
			lines = append(lines, line(Good, "Step %s: cluster %s: check %s passed: %s", r.Step, g.Name, check.Name, describeCheck(check)))
		}
		lines = append(lines, line(g.tone(), "%s", joined("Step "+r.Step, "cluster "+g.label(), g.reason(), g.message())))
	}
	if len(hidden) > 0 {
		lines = append(lines, line(Quiet, "Step %s: %s", r.Step, summarizeHidden(hidden)))
	}
	return lines
}

func wavesSince(r, before view.Rollout) []Line {
	var lines []Line
	for _, w := range r.Waves {
		if !slices.ContainsFunc(before.Waves, func(old v1alpha1.WaveStatus) bool {
			return old.Name == w.Name && waveProgress(old) == waveProgress(w)
		}) {
			lines = append(lines, line(waveTone(w), "Step %s: wave %s: %s", r.Step, w.Name, waveProgress(w)))
		}
	}
	return lines
}
