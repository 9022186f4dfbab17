package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	// driftNotice is how long a repair of drift needs attention.
	driftNotice = time.Hour
	// maxUngrouped is the most clusters with the same health that get an item each.
	maxUngrouped = 5
)

// An Attention is something that needs a person.
type Attention struct {
	Health Health
	// Namespace and Application are empty if it is about clusters.
	Namespace, Application string
	// Clusters are those that it concerns, sorted.
	Clusters []string
	Why      string
	// Next has the commands that would help.
	Next []string
	// Since is zero if it is not known.
	Since time.Time
}

// Cluster returns the name of the cluster, if it concerns exactly one.
func (a Attention) Cluster() string {
	if len(a.Clusters) != 1 {
		return ""
	}
	return a.Clusters[0]
}

// A Drift is a repair of an Application's object.
type Drift struct {
	Namespace, Application string
	v1alpha1.DriftRecord
}

func sortAttention(items []Attention) []Attention {
	slices.SortStableFunc(items, func(a, b Attention) int { return compareHealth(a.Health, b.Health) })
	return items
}

func sortDrift(drift []Drift) []Drift {
	slices.SortStableFunc(drift, func(a, b Drift) int { return b.RepairedAt.Compare(a.RepairedAt.Time) })
	return drift
}

// drift returns the repairs of all steps, newest first.
func (a *applicationObjects) drift() []Drift {
	var all []Drift
	for _, r := range a.status.Rollouts {
		for _, record := range r.Drift {
			all = append(all, Drift{a.Namespace, a.Name, record})
		}
	}
	return sortDrift(all)
}

// attention returns what an Application with the given health needs a person for, the most urgent first.
func (a *applicationObjects) attention(health Health, why string, now time.Time) []Attention {
	var items []Attention
	add := func(item Attention) {
		item.Namespace, item.Application = a.Namespace, a.Name
		items = append(items, item)
	}
	if health.needsPerson() {
		add(Attention{Health: health, Why: why, Next: a.pageCommands(health), Clusters: a.clustersBehind(health), Since: a.endedAt(health)})
	}
	// A cluster that is paused at the latest revision keeps nothing waiting, so it is easily forgotten.
	if paused := anyCurrent(a.status.Rollouts).PausedClusters; len(paused) > 0 && health != HealthPaused {
		names := a.status.PausedClusters()
		add(Attention{
			Health: HealthPaused, Clusters: names, Since: paused[0].Since.Time,
			Why:  fmt.Sprintf("nothing is deployed or repaired on %s until it is resumed", input.AbbreviateList(names)),
			Next: []string{fmt.Sprintf("flotilla resume %s --cluster %s -n %s", a.Name, names[0], a.Namespace)},
		})
	}
	if item, needed := expiryAttention(a.status.Expiry); needed {
		add(item)
	}
	if item, recent := driftAttention(a.drift(), now); recent {
		add(item)
	}
	return sortAttention(items)
}

// clustersBehind returns the clusters that give the Application its health.
func (a *applicationObjects) clustersBehind(health Health) []string {
	if health.Tone() == ToneBad || health == HealthDegraded {
		return a.status.FailedClusters()
	}
	var names []string
	for _, p := range placementsOf(a.status) {
		if p.health == health {
			names = append(names, p.cluster)
		}
	}
	slices.Sort(names)
	return names
}

// endedAt returns when the latest revision failed or was rolled back, if that is what the health says.
func (a *applicationObjects) endedAt(health Health) time.Time {
	outcomes := map[Health]v1alpha1.Outcome{HealthFailed: v1alpha1.OutcomeFailed, HealthRolledBack: v1alpha1.OutcomeRolledBack}
	if history := HistoryOf(a.status.Revision, a.rollouts).Revisions; len(history) > 0 {
		if last := history[len(history)-1]; last.Revision == a.status.Revision && last.Outcome == outcomes[health] && last.EndedAt != nil {
			return last.EndedAt.Time
		}
	}
	return time.Time{}
}

// driftAttention sums up the recent repairs in a list that has the newest first.
func driftAttention(drift []Drift, now time.Time) (item Attention, recent bool) {
	for i, d := range drift {
		if now.Sub(d.RepairedAt.Time) >= driftNotice {
			drift = drift[:i]
			break
		}
		item.Clusters = addSorted(item.Clusters, d.Cluster)
	}
	if len(drift) == 0 {
		return item, false
	}
	item.Health, item.Since, item.Why = HealthDrifted, drift[0].RepairedAt.Time, fmt.Sprintf("cluster %s: %s", drift[0].Cluster, drift[0].Message)
	if len(drift) > 1 {
		item.Why += fmt.Sprintf("; and %d more", len(drift)-1)
	}
	return item, true
}

// clusterAttention returns an item for each cluster that needs a person. Many with the same health share one, so
// that an outage does not hide everything else.
func clusterAttention(clusters []ClusterRow) []Attention {
	byHealth := map[Health][]Attention{}
	for _, c := range clusters {
		for _, item := range c.attention {
			byHealth[item.Health] = append(byHealth[item.Health], item)
		}
	}
	var items []Attention
	for _, health := range Healths {
		same := byHealth[health]
		if len(same) <= maxUngrouped {
			items = append(items, same...)
			continue
		}
		group := Attention{Health: health, Next: same[0].Next}
		for _, item := range same {
			group.Clusters = append(group.Clusters, item.Clusters...)
		}
		group.Why = fmt.Sprintf("%d clusters, such as %s: %s", len(same), same[0].Cluster(), cmp.Or(same[0].Why, health.Label()))
		items = append(items, group)
	}
	return items
}
