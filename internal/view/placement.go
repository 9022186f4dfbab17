package view

import (
	"cmp"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A placement sums up one cluster over all steps of an Application.
type placement struct {
	cluster, revision string
	health            Health
	tally             tally
}

// placementsOf returns the clusters in the order in which the steps list them.
func placementsOf(status Status) []placement {
	var all []placement
	index := map[string]int{}
	for _, r := range status.Rollouts {
		all = slices.Grow(all, len(r.CanaryClusters)+len(r.Clusters))
		for c := range r.eachCluster {
			next := placement{c.Name, c.Revision, r.clusterHealth(c), r.tally(c)}
			if i, listed := index[c.Name]; listed {
				all[i] = all[i].merge(next)
			} else if all = append(all, next); len(status.Rollouts) > 1 {
				index[c.Name] = len(all) - 1
			}
		}
	}
	return all
}

// RevisionOn returns the revision that a cluster runs, or "" if it has none.
func (r Status) RevisionOn(cluster string) string {
	for _, p := range placementsOf(r) {
		if p.cluster == cluster {
			return p.revision
		}
	}
	return ""
}

// merge keeps the worse health and the older revision: a cluster has a revision only once every step has deployed it.
func (p placement) merge(other placement) placement {
	older := other.revision != "" && compareRevisions(other.revision, p.revision) < 0
	if other.tally != tallyDeparted && (p.tally == tallyDeparted || p.revision == "" || older) {
		p.revision = other.revision
	}
	p.health, p.tally = worse(p.health, other.health), max(p.tally, other.tally)
	return p
}

// placements returns the clusters of an Application. KubeVela's own steps report no state for each cluster, so
// without a rollout, all have the Application's health. They have its revision once that has succeeded.
func (a *applicationObjects) placements(health Health) []placement {
	if len(a.status.Rollouts) > 0 {
		return placementsOf(a.status)
	}
	var clusters []string
	for _, applied := range a.Status.AppliedResources {
		clusters = addSorted(clusters, cmp.Or(applied.Cluster, fleet.Hub))
	}
	all := make([]placement, len(clusters))
	for i, cluster := range clusters {
		all[i] = placement{cluster: cluster, health: health, tally: tallyInProgress}
		if a.status.State == Succeeded {
			all[i].revision = a.status.Revision
		}
		if health == HealthHealthy {
			all[i].tally = tallyComplete
		}
	}
	return all
}
