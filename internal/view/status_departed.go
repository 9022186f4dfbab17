package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Departure is a cluster that a step no longer selects, and that still has what the step deployed there.
type Departure struct {
	Cluster string `json:"cluster"`
	Step    string `json:"step"`
	// Components are the step's components that remain on the cluster.
	Components []string `json:"components"`
	// Namespaces are where they remain. It is set only if the step still selects the cluster for other namespaces.
	Namespaces []string `json:"namespaces,omitempty"`
	Message    string   `json:"message,omitempty"`
	// Command removes the workloads. It is empty if a prune is in progress, or if only retained objects are left.
	Command string `json:"command,omitempty"`
	Pruning bool   `json:"pruning,omitempty"`
	// Detached is true if the cluster is no longer registered. The command then only removes the workloads from
	// the inventory.
	Detached bool `json:"detached,omitempty"`
}

// Retained is an object that an edit or a prune dropped, and that Flotilla did not delete.
type Retained struct {
	Cluster string `json:"cluster"`
	v1alpha1.RetainedObject
}

func hasDeparted(c v1alpha1.ClusterStatus) bool {
	return c.Reason == v1alpha1.ReasonDeparted || c.Reason == v1alpha1.ReasonPruning
}

// departedAndRetained uses only current rollouts, because the latest change may need the clusters and objects that
// older ones list.
func (r Status) departedAndRetained() ([]Departure, []Retained) {
	departures, retained, listed := []Departure{}, []Retained{}, map[Retained]bool{}
	for _, rollout := range r.Rollouts {
		if !rollout.Current {
			continue
		}
		for c := range rollout.eachCluster {
			if hasDeparted(*c) || len(c.DepartedNamespaces) > 0 {
				departures = append(departures, r.departure(rollout.Step, *c))
			}
			// Each step lists all retained objects of its clusters, so there may be duplicates.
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

// DepartedClusters returns the clusters that can be pruned.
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
