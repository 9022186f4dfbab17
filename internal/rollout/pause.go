package rollout

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A ClusterPause stops all writes to one cluster, so that someone can fix it by hand.
type ClusterPause struct {
	By    string    `json:"by"`
	Since time.Time `json:"since"`
}

func (d *decision) isPaused(cluster string) bool {
	_, paused := d.Record.PausedClusters[cluster]
	return paused
}

func (d *decision) pauseCluster(cluster, user string) answer {
	known := slices.DeleteFunc(slices.Collect(maps.Keys(d.Clusters)), func(name string) bool {
		return d.Clusters[name].Inventory.Empty() && !d.Latest.selects(name)
	})
	switch c := d.Clusters[cluster]; {
	case d.isPaused(cluster):
		return accept("cluster %s was already %s", cluster, d.clusterPauseMessage(cluster))
	case !slices.Contains(known, cluster):
		return refuse("Application %q neither selects cluster %q nor has anything there%s", d.Application.Name, cluster, input.Suggest(cluster, known))
	case d.isLeaving(cluster):
		return refuse("cluster %q is being removed from the fleet", cluster)
	case c.Blocked != "":
		return refuse("cluster %q cannot be paused yet: %s", cluster, c.Blocked)
	}
	d.Record.PausedClusters[cluster] = ClusterPause{By: user, Since: d.Now}
	a := accept("paused cluster %s; Flotilla writes nothing to it until %s", cluster, d.resumeCommand(cluster))
	if d.Record.UsesTrafficSteps {
		a.Message += "; if the rollout fails, it still returns the traffic there, unless you have edited the route"
	}
	if builtIn := d.Latest.BuiltInDeploys[cluster]; len(builtIn) > 0 {
		a.Message += fmt.Sprintf("; KubeVela's built-in steps deploy %s there, and KubeVela continues to repair that", input.AbbreviateList(builtIn))
	}
	return a
}

func (d *decision) resumeCluster(cluster string) answer {
	if !d.isPaused(cluster) {
		return refuse("cluster %q is not paused%s", cluster, input.Suggest(cluster, d.Record.pausedClusters()))
	}
	delete(d.Record.PausedClusters, cluster)
	return accept("resumed cluster %s", cluster)
}

// resume resumes the Application's rollouts, but not its paused clusters. Each of those may have a manual
// fix, which someone should review before it is overwritten.
func (d *decision) resume() answer {
	d.Record.PausedBy, d.Record.Lost = "", false
	if paused := d.Record.pausedClusters(); len(paused) > 0 {
		return accept("resumed, except for %s; a cluster stays paused until you name it, as in %s", input.AbbreviateList(paused), d.resumeCommand(paused[0]))
	}
	return accept("resumed")
}

func (r Record) pausedClusters() []string { return slices.Sorted(maps.Keys(r.PausedClusters)) }

// blockPausedClusters forbids writes to the paused clusters. It ends the pause of a cluster that is being
// emptied, because nobody could end it later.
func (d *decision) blockPausedClusters() {
	maps.DeleteFunc(d.Record.PausedClusters, func(cluster string, _ ClusterPause) bool { return d.isLeaving(cluster) })
	for cluster, c := range d.Clusters {
		if d.isPaused(cluster) {
			c.Blocked = d.clusterPauseMessage(cluster)
		} else if !c.Observation.PausedAt.IsZero() {
			c.Observation.Components = nil // That was the health of the manual fix, which is about to be overwritten.
		}
		d.Clusters[cluster] = c
	}
}

// pauseIsPending reports whether a request has paused a cluster that may still receive writes. The syncs of
// one cluster never overlap, so an observation made under the pause proves that all earlier syncs have ended.
func (d *decision) pauseIsPending(r Request) bool {
	c := d.Clusters[r.Cluster]
	if r.Action != v1alpha1.ActionPause || !d.isPaused(r.Cluster) || c.Inventory.Empty() {
		return false
	}
	return !c.Observation.PausedAt.Equal(d.Record.PausedClusters[r.Cluster].Since) || c.Observation.PauseProblem != ""
}

func (d *decision) resumeCommand(cluster string) string {
	return fmt.Sprintf("flotilla resume %s --cluster %s", d.Application.Name, cluster)
}

// clusterPauseMessage returns who paused a cluster, and how to resume it.
func (d *decision) clusterPauseMessage(cluster string) string {
	pause := d.Record.PausedClusters[cluster]
	return fmt.Sprintf("paused by %s since %s; run %s", pause.By, pause.Since.UTC().Format(time.RFC3339), d.resumeCommand(cluster))
}

// pauseMessage returns why the Application's rollouts are paused and how to resume them, or "" if they are not paused.
func (d *decision) pauseMessage() string {
	switch resume := "run flotilla resume " + d.Application.Name; {
	case d.Record.Lost:
		return "the record of the rollouts was lost, and with it any pause, approval or rollback, so nothing is changed or removed; " +
			"check that the Application is what the clusters should get, and " + resume
	case d.Record.PausedBy != "":
		return "paused by " + d.Record.PausedBy + "; " + resume
	}
	return ""
}
