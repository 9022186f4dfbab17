package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// The results of a revision's chart lookups are pinned in the ledger before any cluster gets the rendered
// objects. So the controller plans the same objects after a restart, and a rollback finds the password that
// its revision had.

// pins are the results of one revision's chart lookups on one cluster.
type pins struct {
	ledger.Lookups
	unsaved bool
}

func (p *pins) get(ref helmchart.Reference) (helmchart.Found, bool) {
	if i := p.index(ref); i >= 0 {
		return p.Results[i].Found, true
	}
	return helmchart.Found{}, false
}

func (p *pins) put(ref helmchart.Reference, found helmchart.Found) {
	if i := p.index(ref); i >= 0 {
		p.Results = slices.Delete(p.Results, i, i+1)
	}
	p.Results, p.unsaved = append(p.Results, ledger.LookupResult{Reference: ref, Found: found}), true
}

func (p *pins) index(ref helmchart.Reference) int {
	return slices.IndexFunc(p.Results, func(a ledger.LookupResult) bool { return a.Reference == ref })
}

// pinsOf returns a cluster's pins, which it reads from the ledger the first time.
func (c *revisionCharts) pinsOf(ctx context.Context, cluster string) (*pins, error) {
	if c.pins[cluster] == nil {
		kept, err := c.state.ledger.Lookups(ctx, c.id, cluster)
		if err != nil {
			return nil, c.pendingOnError(err)
		}
		c.pins[cluster] = &pins{Lookups: kept}
		c.unpinIfRecreated(cluster)
	}
	return c.pins[cluster], nil
}

// unpinIfRecreated discards the pins of an earlier cluster with the same name, and reports whether the
// cluster was recreated.
func (c *revisionCharts) unpinIfRecreated(cluster string) bool {
	p, uid := c.pins[cluster], cmp.Or(c.prober.Result(cluster).UID, c.state.target(cluster).current().ClusterUID)
	recreated := uid != "" && p.ClusterUID != "" && uid != p.ClusterUID
	if recreated {
		c.unpin(cluster)
	}
	p.ClusterUID = cmp.Or(uid, p.ClusterUID)
	return recreated
}

func (c *revisionCharts) unpin(cluster string) {
	c.pins[cluster].Results, c.pins[cluster].unsaved = nil, true
	c.forgetReads(func(read clusterRead) bool { return read.cluster == cluster })
}

func (c *revisionCharts) forgetReads(matches func(clusterRead) bool) {
	for read, t := range c.reads {
		if matches(read) {
			t.stop()
			delete(c.reads, read)
		}
	}
}

// dropStalePins discards the pins that may be out of date, and reports whether the charts must be rendered again.
func (c *revisionCharts) dropStalePins() (changed bool) {
	state, run := c.state, c.state.ledger.Record.Run
	isNewest := state.plans.newest.charts == c
	// Undoing an edit also goes back to a revision.
	rollingBack := c.id != run.Revision && (isNewest || run.Rollback != nil || state.rollbackDue)
	if rollingBack && !c.rollingBack {
		c.forgetReads(func(read clusterRead) bool { return read.Kind == "Secret" })
		c.reread, changed = map[clusterRead]bool{}, len(c.pins) > 0
	}
	c.rollingBack = rollingBack

	retried := isNewest && state.retryRequest != "" && state.retryRequest != c.retried
	c.retried = state.retryRequest
	for cluster := range c.pins {
		if retried && !c.mayUsePins(cluster) {
			c.unpin(cluster) // Someone may have created the object that the chart did not find.
			changed = true
		}
		changed = c.unpinIfRecreated(cluster) || changed
	}
	return changed
}

// mayUsePins reports whether a cluster may already run objects that were rendered from the newest revision's pins.
func (c *revisionCharts) mayUsePins(cluster string) bool {
	existing, record := c.state.target(cluster).current().Components, c.state.ledger.Record
	if slices.ContainsFunc(record.Kept, func(kept rollout.KeptRevision) bool { return kept.ID == c.id }) {
		return len(existing) > 0
	}
	return slices.ContainsFunc(existing, func(h v1alpha1.InventoryComponent) bool {
		_, started := record.Run.Steps[h.Step]
		return started && h.Revision == c.state.plans.newest.revision.Name
	})
}

func (c *revisionCharts) savePins(ctx context.Context) error {
	for cluster, p := range c.pins {
		if p.unsaved {
			if err := c.state.ledger.SaveLookups(ctx, c.id, cluster, p.Lookups); err != nil {
				return err
			}
			p.unsaved = false
		}
	}
	return nil
}
