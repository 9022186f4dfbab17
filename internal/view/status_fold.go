package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// unfolded is how many clusters can each have a row.
	unfolded = 16
	// maxFolded limits the rows of failed clusters, and again those of the others.
	maxFolded = 8
)

// A group is clusters that stand alike, described by the first of them.
type group struct {
	v1alpha1.ClusterStatus
	names []string
	// mixed says that the others' messages differ from the first's.
	mixed bool
}

// The order of clusters: what needs attention is first.
const (
	rankFailed = iota
	rankMoving
	rankDeparted
	rankWaiting
	rankComplete
)

var waitingReasons = []string{
	v1alpha1.ReasonPending, v1alpha1.ReasonDisabled, v1alpha1.ReasonAwaitingApproval, v1alpha1.ReasonPaused, v1alpha1.ReasonHalted,
}

func rank(c v1alpha1.ClusterStatus) int {
	switch {
	case c.State == v1alpha1.ClusterFailed:
		return rankFailed
	case c.Reason == v1alpha1.ReasonDeparted || c.State == v1alpha1.ClusterComplete && len(c.DepartedNamespaces) > 0:
		return rankDeparted
	case c.State == v1alpha1.ClusterComplete:
		return rankComplete
	case slices.Contains(waitingReasons, c.Reason):
		return rankWaiting
	}
	return rankMoving
}

func (g group) tone() Tone {
	return [...]Tone{rankFailed: Bad, rankMoving: Waiting, rankDeparted: Waiting, rankWaiting: Plain, rankComplete: Good}[rank(g.ClusterStatus)]
}

func (g group) label() string {
	if len(g.names) == 1 {
		return g.Name
	}
	return fmt.Sprintf("%s and %d more", g.Name, len(g.names)-1)
}

// reason marks failures, since some reasons go with more than one state.
func (g group) reason() string {
	if g.State == v1alpha1.ClusterFailed {
		return g.Reason + " (failed)"
	}
	return g.Reason
}

func (g group) message() string {
	if g.mixed && g.Message != "" {
		return joined(g.Name, g.Message)
	}
	return g.Message
}

// arrange puts failures first. Where there are many clusters it folds like ones,
// and returns the groups that there is still no room for apart.
func arrange(clusters []v1alpha1.ClusterStatus, all bool) (shown, hidden []group) {
	folding := !all && len(clusters) > unfolded
	var groups []group
	index := map[string]int{}
	for _, c := range clusters {
		key := c.Name
		if folding {
			key = likeness(c)
		}
		i, seen := index[key]
		if !seen {
			i, index[key] = len(groups), len(groups)
			groups = append(groups, group{ClusterStatus: c})
		}
		groups[i].names = append(groups[i].names, c.Name)
		groups[i].mixed = groups[i].mixed || c.Message != groups[i].Message
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(rank(a.ClusterStatus), rank(b.ClusterStatus)) })
	if !folding {
		return groups, nil
	}

	// Each reason gets a row before any gets a second, so a common one cannot hide a rare one.
	type numbered struct{ index, repeat int }
	sections, repeats := map[bool][]numbered{}, map[[2]string]int{}
	for i, g := range groups {
		failed, kind := g.State == v1alpha1.ClusterFailed, [2]string{string(g.State), g.Reason}
		sections[failed] = append(sections[failed], numbered{i, repeats[kind]})
		repeats[kind]++
	}
	kept := map[int]bool{}
	for _, section := range sections {
		for _, n := range foremost(section, maxFolded, func(n numbered) int { return n.repeat }) {
			kept[n.index] = true
		}
	}
	for i, g := range groups {
		if kept[i] {
			shown = append(shown, g)
		} else {
			hidden = append(hidden, g)
		}
	}
	return shown, hidden
}

// likeness is the same for clusters that one row can stand for. Only failures
// are told apart by message, and not by their own name in it.
func likeness(c v1alpha1.ClusterStatus) string {
	var message string
	if c.State == v1alpha1.ClusterFailed {
		message = strings.ReplaceAll(c.Message, c.Name, "")
	}
	return fmt.Sprintf("%q %q %q %q %q %q %q", c.State, c.Reason, c.Wave, c.Revision, c.Components, c.DepartedNamespaces, message)
}

// tally accounts for the clusters that have no row.
func tally(hidden []group) string {
	counts, total := map[string]int{}, 0
	for _, g := range hidden {
		counts[g.Reason] += len(g.names)
		total += len(g.names)
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return fmt.Sprintf("... and %d more (%s); %s", total, strings.Join(parts, ", "), allHint)
}
