package rollout

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/progress"
)

// A track is a step on its way through its clusters.
type track struct {
	*step
	revision *revision
	observed map[string]progress.Cluster
	progress.Decision
}

// mustWrite reports whether a cluster's turn has come, and its child is not yet what it should be.
func (t *track) mustWrite(cluster string) bool {
	c := t.observed[cluster]
	return t.Admits(cluster) && !c.Carried && !c.Invalid
}

// carries reports whether a cluster's child is the desired one. Nil desires none.
func (w world) carries(cluster string, desired *v1beta1.Application) bool {
	existing := w.children[cluster]
	if existing == nil || desired == nil {
		return existing == desired
	}
	return existing.DeletionTimestamp == nil && child.Matches(existing, desired)
}

// observeCluster puts a cluster in the terms that its turn is decided in.
func (w world) observeCluster(cluster string, p placement, schedule progress.Schedule, isCarried bool) progress.Cluster {
	existing, reach := w.children[cluster], w.reach(cluster)
	c := progress.Cluster{
		Content: p.content, Carried: isCarried, Invalid: len(p.problems) > 0, New: existing == nil,
		Proven: !slices.ContainsFunc(w.ledger.Unproven[cluster], func(name string) bool { return slices.Contains(p.components, name) }),
	}
	if existing != nil {
		c.LookedAt = child.LookedAt(existing)
		c.Busy = !child.Finished(existing) && w.now.Sub(child.WrittenAt(existing)) < schedule.Deadline
	}
	report := clusterReport{world: w, cluster: cluster, components: p.components, outdated: !isCarried}
	switch {
	case report.observe().State == v1alpha1.ClusterComplete:
		c.Health = progress.Healthy
	case reach.Down != "":
		c.Health = progress.Unreachable
	case reach.Up:
		c.Health = progress.Unhealthy
	}
	return c
}
