package terminal

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const maxColumns = 4

// gridLines returns a table with a row for each cluster or group, and a column for each component.
func gridLines(clusters []v1alpha1.ClusterStatus, all bool) []Line {
	if len(clusters) == 0 {
		return nil
	}
	groups, hidden := arrange(clusters, all)
	components, unshown := columns(clusters, all)
	headings := []string{"CLUSTER", "WAVE", "REVISION", "REASON"}
	split := slices.ContainsFunc(groups, func(g group) bool { return g.Traffic != nil })
	if split {
		headings = append(headings, "TRAFFIC", "NEXT STEP")
	}
	rows := [][]string{append(headings, components...)}
	for _, g := range groups {
		row := []string{g.label(), cmp.Or(g.Wave, "-"), cmp.Or(g.Revision, "-"), g.reason()}
		if split {
			row = append(row, share(g.ClusterStatus), g.nextStep())
		}
		for _, name := range components {
			row = append(row, cmp.Or(string(g.Components[name]), "-"))
		}
		rows = append(rows, row)
	}
	texts := aligned(rows)
	lines := []Line{{}, line(Quiet, "  %s", texts[0])}
	for i, g := range groups {
		lines = append(lines, line(g.tone(), "  %s", texts[i+1]))
		if message := g.message(); message != "" && (all || needsMessage(g.ClusterStatus)) {
			lines = append(lines, line(Plain, "    %s", message))
		}
		lines = append(lines, checkLines(g, all)...)
	}
	if len(hidden) > 0 {
		lines = append(lines, line(Quiet, "  %s", summarizeHidden(hidden)))
	}
	if unshown > 0 {
		lines = append(lines, line(Quiet, "  ... and %d more of %d components; %s", unshown, unshown+len(components), allHint))
	}
	return lines
}

// needsMessage reports whether a cluster's message says more than its reason and its checks do. A departed
// cluster's message has the command that prunes it, and that of a closed window says when the next one opens.
func needsMessage(c v1alpha1.ClusterStatus) bool {
	if c.Reason == v1alpha1.ReasonChecking {
		return len(c.Checks) == 0
	}
	return rank(c) <= rankOutsideWindow
}

// columns returns the components in the worst state, and the number of components that are left out.
func columns(clusters []v1alpha1.ClusterStatus, all bool) (names []string, unshown int) {
	severity := map[v1alpha1.ComponentState]int{v1alpha1.ComponentTimeout: 3, v1alpha1.ComponentNonCompliant: 2, v1alpha1.ComponentNotApplied: 1}
	worst := map[string]int{}
	for _, c := range clusters {
		for name, state := range c.Components {
			worst[name] = max(worst[name], severity[state])
		}
	}
	names = slices.Sorted(maps.Keys(worst))
	if !all {
		names = lowestRanked(names, maxColumns, func(name string) int { return -worst[name] })
	}
	return names, len(worst) - len(names)
}
