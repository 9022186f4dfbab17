package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxRetained limits the retained objects that are shown, unless all are asked for.
const maxRetained = 5

// A Departure is a cluster that keeps what a step deployed there, though it is no longer selected for that.
type Departure struct {
	Cluster string `json:"cluster"`
	Step    string `json:"step"`
	// Components are those that it keeps for that reason.
	Components []string `json:"components"`
	// Namespaces are where it keeps them, if the step still selects it for others.
	Namespaces []string `json:"namespaces,omitempty"`
	Message    string   `json:"message,omitempty"`
	// Command removes its workloads. It is empty if that is under way, or if only retained objects are left.
	Command string `json:"command,omitempty"`
	Pruning bool   `json:"pruning,omitempty"`
	// Detached says that it is no longer registered, so that the command only forgets them.
	Detached bool `json:"detached,omitempty"`
}

// A Retained object has outlasted the edit or the prune that dropped it.
type Retained struct {
	Cluster string `json:"cluster"`
	v1alpha1.RetainedObject
}

func hasDeparted(c v1alpha1.ClusterStatus) bool {
	return c.Reason == v1alpha1.ReasonDeparted || c.Reason == v1alpha1.ReasonPruning
}

// leftovers goes by current rollouts alone, since the latest change may want the rest again.
func (r Status) leftovers() ([]Departure, []Retained) {
	departures, retained, listed := []Departure{}, []Retained{}, map[Retained]bool{}
	for _, rollout := range r.Rollouts {
		if !rollout.Current {
			continue
		}
		for _, c := range rollout.AllClusters() {
			if hasDeparted(c) || len(c.DepartedNamespaces) > 0 {
				departures = append(departures, r.departure(rollout.Step, c))
			}
			// Every step that lists a cluster lists all that is retained there.
			for _, object := range c.Retained {
				if one := (Retained{c.Name, object}); !listed[one] {
					listed[one], retained = true, append(retained, one)
				}
			}
		}
	}
	slices.SortStableFunc(departures, func(a, b Departure) int { return cmp.Compare(a.Cluster, b.Cluster) })
	slices.SortStableFunc(retained, func(a, b Retained) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return departures, retained
}

func (r Status) departure(step string, c v1alpha1.ClusterStatus) Departure {
	d := Departure{Cluster: c.Name, Step: step, Message: c.Message, Pruning: c.Reason == v1alpha1.ReasonPruning, Detached: c.Detached}
	d.Components, d.Namespaces = append([]string{}, slices.Sorted(maps.Keys(c.Components))...), c.DepartedNamespaces
	if !d.Pruning && (len(c.Components) > 0 || len(c.Retained) == 0) {
		d.Command = fmt.Sprintf("flotilla prune %s --cluster %s -n %s", r.Application, c.Name, r.Namespace)
	}
	return d
}

// DepartedClusters names the clusters that can be pruned.
func (r Status) DepartedClusters() []string {
	var names []string
	for _, d := range r.Departed {
		if !d.Pruning {
			names = append(names, d.Cluster)
		}
	}
	return names
}

// Selects reports whether some step of the latest revision selects a cluster.
func (r Status) Selects(cluster string) bool {
	return slices.ContainsFunc(r.Rollouts, func(rollout Rollout) bool {
		return rollout.Current && slices.ContainsFunc(rollout.AllClusters(), func(c v1alpha1.ClusterStatus) bool { return c.Name == cluster && !hasDeparted(c) })
	})
}

func retainedLines(retained []Retained, all bool) []Line {
	if len(retained) == 0 {
		return nil
	}
	shown := retained
	if !all {
		shown = retained[:min(len(retained), maxRetained)]
	}
	lines := []Line{{}, line(Heading, "Retained objects, each with the command that deletes it:")}
	for _, r := range shown {
		lines = append(lines, line(Plain, "  %s: %s", r.Cluster, r.ObjectReference), line(Plain, "    %s", r.Command))
	}
	if hidden := len(retained) - len(shown); hidden > 0 {
		lines = append(lines, line(Quiet, "  ... and %d more of %d objects; %s", hidden, len(retained), allHint))
	}
	return lines
}

func (r Status) retainedSince(earlier Status, all bool) []Line {
	known := map[Retained]bool{}
	for _, object := range earlier.Retained {
		known[object] = true
	}
	added := slices.DeleteFunc(slices.Clone(r.Retained), func(object Retained) bool { return known[object] })
	var lines []Line
	for i, object := range added {
		if i == maxRetained && !all {
			return append(lines, line(Quiet, "... and %d more retained objects; %s", len(added)-i, allHint))
		}
		lines = append(lines, line(Plain, "Cluster %s: %s is retained; to delete it, run %s", object.Cluster, object.ObjectReference, object.Command))
	}
	return lines
}
