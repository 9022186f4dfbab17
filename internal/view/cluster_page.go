package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

// A ClusterRow is a cluster with its own health, which does not depend on that of its workloads.
type ClusterRow struct {
	Cluster
	Health Health
	// Why is the reason for the health. It is empty for a healthy cluster.
	Why string

	attention []Attention
}

// A ClusterPage is a cluster with what runs there.
type ClusterPage struct {
	ClusterRow
	Attention []Attention
	// Applications are sorted by namespace and name.
	Applications []Deployment
	// Drift has the newest first.
	Drift []Drift
}

// A Deployment is one Application on one cluster.
type Deployment struct {
	Namespace, Application string
	Health                 Health
	Message, Revision      string
	Images                 []string
	// Steps is empty if KubeVela's own steps deploy the Application.
	Steps []ClusterProgress
}

// Clusters returns the clusters, sorted by name. The hub is one of them only if something is deployed there.
func (o *Overview) Clusters() []ClusterRow { return o.clusters() }

// A sighting is what the Applications say about a cluster.
type sighting struct {
	// checked is true if a rollout would report that the cluster is unreachable.
	checked bool
	// unreachable is the message of a rollout that cannot reach the cluster.
	unreachable string
	// asleep is the message of a rollout that finds the cluster asleep.
	asleep string
	// sets are those that an inventory has recorded.
	sets []string
}

// hidesReach has the reasons that a cluster keeps even if it becomes unreachable.
var hidesReach = []string{
	v1alpha1.ReasonClusterPaused, v1alpha1.ReasonRollingBack, v1alpha1.ReasonRollbackFailed, v1alpha1.ReasonCheckFailed, v1alpha1.ReasonInvalidPlan,
	v1alpha1.ReasonPreflightFailed, v1alpha1.ReasonDeparted, v1alpha1.ReasonPruning, v1alpha1.ReasonDeleting,
}

func (o *Overview) sightings() map[string]*sighting {
	all := map[string]*sighting{}
	see := func(cluster string) *sighting {
		if all[cluster] == nil {
			all[cluster] = &sighting{}
		}
		return all[cluster]
	}
	for _, app := range o.apps() {
		for _, r := range app.status.Rollouts {
			for c := range r.eachCluster {
				// An edit of the Application does not make a cluster reachable, so a stale rollout counts too.
				s := see(c.Name)
				s.checked = s.checked || !slices.Contains(hidesReach, c.Reason)
				if c.Reason == v1alpha1.ReasonAsleep {
					s.asleep = cmp.Or(c.Message, "the cluster is asleep")
				}
				if s.unreachable == "" && c.Reason == v1alpha1.ReasonUnreachable {
					s.unreachable = cmp.Or(c.Message, "the cluster is unreachable")
				}
			}
		}
		for cluster, inventory := range app.inventories {
			if s := see(cluster); s.sets == nil {
				s.sets = inventory.Spec.Sets
			}
		}
		if len(app.rollouts) == 0 {
			for _, applied := range app.Status.AppliedResources {
				see(cmp.Or(applied.Cluster, fleet.Hub))
			}
		}
	}
	return all
}

func (o *Overview) listClusters() []ClusterRow {
	r := ClusterRecords{Published: o.records.Published, Unread: o.records.Unread}
	r.Environments.Items, r.Registrations.Items, r.Sets.Items = o.records.Environments, o.records.Registrations, o.records.Sets
	r.Usage.Applications.Items, r.Usage.Inventories.Items = o.records.Applications, o.records.Inventories
	sightings, listed := o.sightings(), map[string]bool{}
	var rows []ClusterRow
	for _, c := range r.List().Clusters {
		if listed[c.Name] = true; c.Name != fleet.Hub || sightings[c.Name] != nil {
			rows = append(rows, clusterRow(c, cmp.Or(sightings[c.Name], &sighting{}), o.now))
		}
	}
	// A caller who may not read the fleet knows only the clusters of their own Applications.
	var users map[string][]string
	for name, s := range sightings {
		if listed[name] {
			continue
		}
		if users == nil {
			users = r.Usage.ByCluster(true)
		}
		c := Cluster{Name: name, Sets: s.sets, UsedBy: users[name]}
		if len(o.records.Published) > 0 {
			c.Stage, c.Message = stageNotJoined, "the cluster is not joined to the hub, but an Application still lists it"
		}
		rows = append(rows, clusterRow(c, s, o.now))
	}
	slices.SortStableFunc(rows, func(a, b ClusterRow) int { return cmp.Compare(a.Name, b.Name) })
	return rows
}

func clusterRow(c Cluster, seen *sighting, now time.Time) ClusterRow {
	row := ClusterRow{Cluster: c, Health: HealthHealthy}
	add := func(health Health, why, next string) {
		row.attention = append(row.attention, Attention{Health: health, Clusters: []string{c.Name}, Why: why, Next: []string{next}})
	}
	if c.Failed {
		add(HealthFailed, joined("the cluster has failed at the stage "+c.Stage, c.Message), "flotilla cluster list")
	}
	if seen.unreachable != "" {
		add(HealthUnreachable, seen.unreachable, doctorCommand)
	}
	if expiry := c.CredentialsExpireAt; expiry != nil && expiry.Sub(now) <= kubeconfig.ExpiryNotice {
		verb := "expire"
		if !expiry.After(now) {
			verb = "expired"
		}
		add(HealthExpiring, "the credentials "+verb+" on "+expiry.UTC().Format("2006-01-02 at 15:04 UTC")+"; renew the cluster's kubeconfig", doctorCommand)
	}
	switch {
	case len(row.attention) > 0:
		row.Health, row.Why = row.attention[0].Health, row.attention[0].Why
	case c.Stage == stageDeleting:
		row.Health, row.Why = HealthDeleting, c.Message
	case c.Stage == stageNotJoined:
		row.Health, row.Why = HealthDeparted, c.Message
	case c.Stage == v1alpha1.StageAsleep, c.Stage == string(v1alpha1.PhaseFallingAsleep):
		row.Health, row.Why = HealthAsleep, c.Message
	case (c.Stage == "" || c.Stage == stageJoined) && seen.asleep != "":
		row.Health, row.Why = HealthAsleep, seen.asleep
	case !slices.Contains([]string{"", stageJoined, v1alpha1.StageReady}, c.Stage):
		row.Health, row.Why = HealthProgressing, joined(c.Stage, c.Message)
	case slices.ContainsFunc(c.AddOns, func(a AddOn) bool { return !a.Serving }):
		row.Health, row.Why = HealthProgressing, cmp.Or(c.Message, "an add-on is not serving")
	case !seen.checked && c.Name != fleet.Hub:
		row.Health, row.Why = HealthJoined, "no rollout here shows whether the cluster is reachable; flotilla doctor does"
	}
	return row
}

// Cluster returns the page of a cluster, and whether that exists. If several have the name, it is the one that holds it.
func (o *Overview) Cluster(name string) (ClusterPage, bool) {
	var page ClusterPage
	for _, row := range o.clusters() {
		if row.Name == name {
			page = ClusterPage{ClusterRow: row, Attention: slices.Clone(row.attention)}
		}
	}
	if page.Name == "" {
		return page, false
	}
	for _, app := range o.apps() {
		deployment, deployed := app.deploymentOn(name)
		if !deployed {
			continue
		}
		drift := slices.DeleteFunc(app.drift(), func(d Drift) bool { return d.Cluster != name })
		page.Applications, page.Drift = append(page.Applications, deployment), append(page.Drift, drift...)
		if item, recent := driftAttention(drift, o.now); recent {
			item.Namespace, item.Application = app.Namespace, app.Name
			page.Attention = append(page.Attention, item)
		}
	}
	page.Drift = sortDrift(page.Drift)
	return page, true
}

func (a *applicationObjects) deploymentOn(cluster string) (Deployment, bool) {
	health, why := applicationHealth(a.Application, a.status)
	placements := a.placements(health)
	i := slices.IndexFunc(placements, func(p placement) bool { return p.cluster == cluster })
	if i < 0 {
		return Deployment{}, false
	}
	d := Deployment{
		Namespace: a.Namespace, Application: a.Name, Health: placements[i].health, Message: why,
		Revision: placements[i].revision, Images: addImages(nil, a.inventories[cluster]),
	}
	for _, r := range a.status.Rollouts {
		for c := range r.eachCluster {
			if c.Name == cluster {
				d.Steps = append(d.Steps, r.progress(c))
			}
		}
	}
	if i := slices.IndexFunc(d.Steps, func(p ClusterProgress) bool { return p.Health == d.Health && !p.Stale }); i >= 0 {
		d.Message = d.Steps[i].Message
	}
	return d, true
}
