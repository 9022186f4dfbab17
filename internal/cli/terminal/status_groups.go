package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// maxUngrouped is the most clusters that get a row each. With more, similar clusters share a row.
	maxUngrouped = 16
	// maxGroups limits the rows for failed clusters and, separately, the rows for the other clusters.
	maxGroups = 8
)

// A group is a set of clusters in the same state. It is shown with the status of the first one.
type group struct {
	v1alpha1.ClusterStatus
	names []string
	// mixed is true if the clusters have different messages.
	mixed bool
	// nextStepAt is the earliest time at which one of the clusters takes its next traffic step.
	nextStepAt *metav1.Time
}

// Clusters are sorted by rank, so that those that need attention come first.
const (
	rankFailed = iota
	rankMoving
	rankDeparted
	rankOutsideWindow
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
	case c.Reason == v1alpha1.ReasonOutsideWindow:
		return rankOutsideWindow
	case slices.Contains(waitingReasons, c.Reason):
		return rankWaiting
	}
	return rankMoving
}

func (g group) tone() Tone {
	return [...]Tone{
		rankFailed: Bad, rankMoving: Waiting, rankDeparted: Waiting, rankOutsideWindow: Waiting, rankWaiting: Plain, rankComplete: Good,
	}[rank(g.ClusterStatus)]
}

func (g group) label() string {
	if len(g.names) == 1 {
		return g.Name
	}
	return fmt.Sprintf("%s and %d more", g.Name, len(g.names)-1)
}

// reason returns the reason, and marks failures, because some reasons are used with more than one state.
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

func (g group) nextStep() string {
	if g.nextStepAt == nil {
		return "-"
	}
	return timestamp(*g.nextStepAt)
}

// share returns the new revision's share of a cluster's traffic.
func share(c v1alpha1.ClusterStatus) string {
	if c.Traffic == nil {
		return "-"
	}
	return fmt.Sprintf("%d%%", c.Traffic.Percent)
}

// arrange groups the clusters into rows, failures first. If there are many clusters, similar ones share a row, and
// the groups that exceed maxGroups are returned as hidden.
func arrange(clusters []v1alpha1.ClusterStatus, all bool) (shown, hidden []group) {
	grouping := !all && len(clusters) > maxUngrouped
	var groups []group
	index := map[string]int{}
	for _, c := range clusters {
		key := c.Name
		if grouping {
			key = groupKey(c)
		}
		i, seen := index[key]
		if !seen {
			i, index[key] = len(groups), len(groups)
			groups = append(groups, group{ClusterStatus: c})
		}
		groups[i].names = append(groups[i].names, c.Name)
		groups[i].mixed = groups[i].mixed || c.Message != groups[i].Message
		if c.Traffic != nil && (groups[i].nextStepAt == nil || c.Traffic.NextStepAt.Before(groups[i].nextStepAt)) {
			groups[i].nextStepAt = c.Traffic.NextStepAt
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(rank(a.ClusterStatus), rank(b.ClusterStatus)) })
	if !grouping {
		return groups, nil
	}

	// Each reason gets one row before any gets a second, so that a common reason cannot hide a rare one.
	type numbered struct{ index, repeat int }
	sections, repeats := map[bool][]numbered{}, map[[2]string]int{}
	for i, g := range groups {
		failed, kind := g.State == v1alpha1.ClusterFailed, [2]string{string(g.State), g.Reason}
		sections[failed] = append(sections[failed], numbered{i, repeats[kind]})
		repeats[kind]++
	}
	kept := map[int]bool{}
	for _, section := range sections {
		for _, n := range lowestRanked(section, maxGroups, func(n numbered) int { return n.repeat }) {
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

// groupKey is equal for clusters that can share a row. Checks are compared by state, because their values differ
// on every cluster. Only other failures and closed windows are compared by message, ignoring the cluster's own name
// in it.
func groupKey(c v1alpha1.ClusterStatus) string {
	var message string
	checks, checkFailed := map[string]v1alpha1.CheckState{}, false
	for _, check := range c.Checks {
		checks[check.Name], checkFailed = check.State, checkFailed || check.State == v1alpha1.CheckFailed
	}
	if c.State == v1alpha1.ClusterFailed && !checkFailed || c.Reason == v1alpha1.ReasonOutsideWindow {
		message = strings.ReplaceAll(c.Message, c.Name, "")
	}
	return fmt.Sprintf("%q %q %q %q %q %q %q %q %q", c.State, c.Reason, c.Wave, c.Revision, c.Components, c.DepartedNamespaces, message, checks, share(c))
}

// summarizeHidden counts the clusters that have no row, by reason.
func summarizeHidden(hidden []group) string {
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
