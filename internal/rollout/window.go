package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Window is what a cluster's deployment windows allow at one moment. The zero value allows a turn to start.
type Window struct {
	// Closed is why no turn may start, for people. It names the DeploymentWindow, and says when the next period opens.
	Closed string
	// ChangesAt is when the window next opens or closes. It is zero if that is never, or more than five years away.
	// If the search for that time reached its limit, it is the time at which to search again.
	ChangesAt time.Time
}

// Windows evaluates DeploymentWindows at one moment. It is not safe for concurrent use.
//
// A cluster is open only while every window of every set that it belongs to is open.
// So adding a window, or adding a cluster to a set, never opens a cluster.
type Windows struct {
	now   time.Time
	bySet map[string][]*v1alpha1.DeploymentWindow
	// results is keyed by the names of the sets that have windows, so that many clusters share one search.
	results map[string]Window
}

// NewWindows returns the state of windows at the time now. It does not change them.
func NewWindows(windows []v1alpha1.DeploymentWindow, now time.Time) *Windows {
	w := &Windows{now: now, bySet: map[string][]*v1alpha1.DeploymentWindow{}, results: map[string]Window{}}
	for i := range windows {
		for _, set := range windows[i].Spec.ClusterSets {
			w.bySet[set] = append(w.bySet[set], &windows[i])
		}
	}
	return w
}

// For returns the Window of a cluster. sets must name every ClusterSet that the cluster belongs to.
func (w *Windows) For(sets []string) Window {
	var limited []string
	for _, set := range sets {
		if len(w.bySet[set]) > 0 {
			limited = append(limited, set)
		}
	}
	if len(limited) == 0 {
		return Window{}
	}
	slices.Sort(limited)
	key := strings.Join(limited, "/")
	result, ok := w.results[key]
	if !ok {
		result = w.evaluate(limited)
		w.results[key] = result
	}
	return result
}

func (w *Windows) evaluate(sets []string) Window {
	var windows []*v1alpha1.DeploymentWindow
	for _, set := range sets {
		windows = append(windows, w.bySet[set]...)
	}
	slices.SortFunc(windows, func(a, b *v1alpha1.DeploymentWindow) int { return cmp.Compare(a.Name, b.Name) })

	var all calendar
	for _, window := range slices.Compact(windows) {
		parsed, problems := parseWindow(window)
		if len(problems) > 0 {
			return Window{Closed: fmt.Sprintf("DeploymentWindow %s is closed until an administrator corrects it: %s: %s",
				window.Name, problems[0].Field, problems[0].Detail)}
		}
		all = append(all, parsed)
	}

	cause := all.closedBecause(w.now)
	at, found := all.nextChange(w.now)
	switch {
	case cause == "":
		return Window{ChangesAt: at}
	case found:
		return Window{Closed: cause + "; the next window opens at " + at.Format(time.RFC3339), ChangesAt: at}
	default:
		return Window{Closed: cause + "; no later opening was found, so ask an administrator to check the cluster's windows", ChangesAt: at}
	}
}
