package view

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Since shows what has changed since an earlier report, in lines that each make
// sense alone in a log. The verdict comes after its causes.
func (r Status) Since(earlier Status, all bool) []Line {
	var lines []Line
	for _, rollout := range r.Rollouts {
		if !rollout.Current {
			continue
		}
		var before Rollout
		if i := slices.IndexFunc(earlier.Rollouts, func(e Rollout) bool {
			return e.Current && e.Name == rollout.Name && e.Revision == rollout.Revision
		}); i >= 0 {
			before = earlier.Rollouts[i]
		}
		lines = append(lines, rollout.clustersSince(before, all)...)
		lines = append(lines, rollout.wavesSince(before)...)
		if heading := rollout.heading(); heading != before.heading() {
			lines = append(lines, heading)
		}
	}
	lines = append(lines, r.retainedSince(earlier, all)...)
	if headline := r.headline(); headline != earlier.headline() {
		lines = append(lines, headline)
	}
	for _, command := range r.Next {
		if !slices.Contains(earlier.Next, command) {
			lines = append(lines, nextLine(command))
		}
	}
	return lines
}

func (r Rollout) clustersSince(before Rollout, all bool) []Line {
	was := map[string]v1alpha1.ClusterStatus{}
	for _, c := range before.AllClusters() {
		was[c.Name] = c
	}
	changed := slices.DeleteFunc(r.AllClusters(), func(c v1alpha1.ClusterStatus) bool {
		old := was[c.Name]
		return old.State == c.State && old.Reason == c.Reason && old.Message == c.Message
	})
	groups, hidden := arrange(changed, all)
	var lines []Line
	for _, g := range groups {
		lines = append(lines, line(g.tone(), "%s", joined("Step "+r.Step, "cluster "+g.label(), g.reason(), g.message())))
	}
	if len(hidden) > 0 {
		lines = append(lines, line(Quiet, "Step %s: %s", r.Step, tally(hidden)))
	}
	return lines
}

func (r Rollout) wavesSince(before Rollout) []Line {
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
