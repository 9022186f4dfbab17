package rollout

import (
	"context"
	"errors"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// revisionCharts provides what one revision's charts are rendered from: their sources, which it pins in the
// ledger, and what they read from clusters. Only its tasks run concurrently.
type revisionCharts struct {
	revisionReader
	planners []*plan.Planner
	uses     []helm.Use

	// sources is nil until the sources are saved in the ledger. fetch is nil from then on.
	sources *ledger.Sources
	fetch   *task[*helm.Sources]
	// fingerprint is KubeVela's fingerprint of the valuesFrom that are read. pinned has the chart archives to
	// use with those values, if an earlier run has already fixed them.
	fingerprint string
	pinned      *helm.Sources
	reads       map[clusterRead]*task[clusterReadResult]
	// pins has the results of the charts' lookups, by cluster.
	pins map[string]*pins
	// rollingBack is true while the clusters go back to this revision. From then on, reread has the Secrets
	// that have been read again.
	rollingBack bool
	reread      map[clusterRead]bool
	// retried is the last retry request that dropStalePins has handled.
	retried types.UID
	// watch is nil unless the revision is the newest, and has a valuesFrom.
	watch *valuesWatch
	// rendered has every release that has been rendered. releasesUnsaved is true if the ledger may be missing some.
	rendered        map[releaseOnCluster]ledger.GeneratingRelease
	releasesUnsaved bool
	// fetchFailed is true if the plan has ever failed because the sources could not be fetched. They may have
	// arrived since.
	fetchFailed bool
}

// openCharts loads the chart state of a revision from the ledger. It returns nil for a revision without charts.
func (r *Reconciler) openCharts(ctx context.Context, state *appState, id string, planners []*plan.Planner) (*revisionCharts, error) {
	c := &revisionCharts{
		revisionReader: revisionReader{Reconciler: r, state: state, id: id},
		planners:       planners,
		reads:          map[clusterRead]*task[clusterReadResult]{},
		pins:           map[string]*pins{},
		rendered:       map[releaseOnCluster]ledger.GeneratingRelease{},
	}
	for _, planner := range planners {
		c.uses = append(c.uses, planner.ChartUses()...)
	}
	if len(c.uses) == 0 {
		return nil, nil
	}
	sources, err := state.ledger.Sources(ctx, id)
	if sources != nil {
		c.useSources(sources)
	} else if err == nil {
		c.fetchFailed, err = state.ledger.FetchFailed(ctx, id)
	}
	// A run for edited valuesFrom uses the same charts as the earlier runs of its revision.
	for _, other := range state.ledger.Record.Revisions() {
		if err == nil && sources == nil && other != id && withoutValues(other) == withoutValues(id) {
			if sources, err = state.ledger.Sources(ctx, other); sources != nil {
				c.pinned = &helm.Sources{Archives: sources.Archives}
			}
		}
	}
	return c, err
}

// readValuesAgain makes the next plan read the valuesFrom again, with the same chart archives.
func (c *revisionCharts) readValuesAgain(fingerprint string) {
	if c.sources != nil {
		c.pinned = &helm.Sources{Archives: c.sources.Archives}
	}
	if c.fetch != nil {
		c.fetch.stop()
	}
	c.stopWatch()
	clear(c.rendered)
	c.sources, c.fetch, c.fingerprint = nil, nil, fingerprint
}

func (c *revisionCharts) useSources(sources *ledger.Sources) {
	c.sources, c.fingerprint, c.fetch = sources, sources.Fingerprint, nil
	c.setPlannerCharts(render.Charts{Sources: &sources.Sources, Clusters: c, Memory: c, Rendered: c.recordRelease})
}

func (c *revisionCharts) setPlannerCharts(charts render.Charts) {
	for _, planner := range c.planners {
		planner.UseCharts(charts)
	}
}

// advance gives the planners the sources, or the reason why there are none. It reports whether the revision
// must be planned again.
func (c *revisionCharts) advance(ctx context.Context) (bool, error) {
	changed := c.needsPlan.Swap(false)
	if c.dropStalePins() && c.sources != nil {
		c.useSources(c.sources)
		return true, nil
	}
	if c.sources != nil {
		return changed, nil
	}
	if c.fetch == nil {
		c.fetch, changed = c.startFetch(ctx), true
	}
	fetched, err := c.fetch.result()
	if c.fetch.failed() && !c.fetchFailed {
		if err := c.state.ledger.SaveFetchFailure(ctx, c.id); err != nil {
			c.needsPlan.Store(true)
			return false, err
		}
		c.fetchFailed = true
	}
	if err != nil {
		c.setPlannerCharts(render.Charts{Unavailable: err})
		return changed, nil
	}
	sources := &ledger.Sources{Sources: *fetched, Fingerprint: c.fingerprint}
	if err := c.state.ledger.SaveSources(ctx, c.id, *sources); err != nil {
		return false, err
	}
	c.useSources(sources)
	return true, nil
}

func (c *revisionCharts) startFetch(ctx context.Context) *task[*helm.Sources] {
	pinned := c.pinned
	return startTask(ctx, taskSpec[*helm.Sources]{
		message: "fetching its chart", changed: c.requestPlan,
		ready: c.state.access.Load,
		try: func(ctx context.Context, as access) (*helm.Sources, error) {
			hub, err := c.hubReaderAs(as)
			if err != nil {
				return nil, err
			}
			return c.fetcher.Fetch(ctx, hub, c.uses, pinned)
		},
		isTemporary: func(err error) bool {
			failure, is := errors.AsType[*helm.FetchError](err)
			return is && failure.Temporary
		},
	})
}

// Recall implements helmchart.Memory.
func (c *revisionCharts) Recall(ctx context.Context, cluster string) (helmchart.Generated, error) {
	values, err := c.state.ledger.Recall(ctx, cluster)
	return values, c.pendingOnError(err)
}

// Remember implements helmchart.Memory.
func (c *revisionCharts) Remember(ctx context.Context, cluster string, values helmchart.Generated) error {
	return c.pendingOnError(c.state.ledger.Remember(ctx, cluster, values))
}

// forgetFailures discards the failing tasks so that they start again. The plan then waits for them, and is no
// longer invalid.
func (c *revisionCharts) forgetFailures() {
	if c.fetch != nil && c.fetch.failing() {
		c.fetch.stop()
		c.fetch = nil
	}
	if stopFailing(c.reads) {
		c.needsPlan.Store(true)
	}
}

func (c *revisionCharts) stop() {
	c.stopWatch()
	if c.fetch != nil {
		c.fetch.stop()
	}
	for _, read := range c.reads {
		read.stop()
	}
}

// saveCharts stores what the charts were rendered from, which must happen before any cluster gets them. It
// also watches for edited valuesFrom.
func (r *Reconciler) saveCharts(ctx context.Context, app *v1beta1.Application, state *appState) error {
	var errs []error
	state.plans.eachCharts(func(c *revisionCharts) {
		errs = append(errs, c.savePins(ctx))
		if c == state.plans.newest.charts {
			errs = append(errs, c.saveReleases(ctx, app))
		}
	})
	return errors.Join(append(errs, r.watchValues(ctx, app, state))...)
}

// masker returns a masker for the values that the prepared revisions' charts have read from Secrets through valuesFrom.
func (p *plans) masker() (secrets masking.Masker) {
	p.eachCharts(func(charts *revisionCharts) {
		if charts.sources != nil {
			secrets = masking.Join(secrets, charts.sources.Masker())
		}
	})
	return secrets
}
