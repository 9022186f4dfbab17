package rollout

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// The webhook refuses to hand a chart over to KubeVela's built-in steps while it has generated values. This
// file records in the ledger which releases have them.

type releaseOnCluster struct{ release, cluster string }

func (c *revisionCharts) recordRelease(component, release, cluster string, rendering *helmchart.Rendering) {
	key := releaseOnCluster{release, cluster}
	before, known := c.rendered[key]
	objects := slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Objects, rendering.Generating))))
	if !known || len(objects) > len(before.Objects) {
		c.releasesUnsaved = true
		c.rendered[key] = ledger.GeneratingRelease{
			Component: component,
			Release:   release,
			Cluster:   cluster,
			Objects:   objects,
		}
	}
}

// saveReleases stores which releases have generated values. It keeps the entries of releases that this
// revision has not rendered, because their clusters may still have them.
func (c *revisionCharts) saveReleases(ctx context.Context, app *v1beta1.Application) error {
	if !c.releasesUnsaved {
		return nil
	}
	before, err := c.ledgers.GeneratingReleases(ctx, app)
	if err != nil {
		return err
	}
	all := map[releaseOnCluster]ledger.GeneratingRelease{}
	for _, r := range before {
		all[releaseOnCluster{r.Release, r.Cluster}] = r
	}
	maps.Copy(all, c.rendered)
	maps.DeleteFunc(all, func(_ releaseOnCluster, r ledger.GeneratingRelease) bool { return len(r.Objects) == 0 })
	after := slices.SortedFunc(maps.Values(all), func(a, b ledger.GeneratingRelease) int {
		return cmp.Or(cmp.Compare(a.Release, b.Release), cmp.Compare(a.Cluster, b.Cluster))
	})
	if !reflect.DeepEqual(before, after) {
		err = c.state.ledger.SaveGeneratingReleases(ctx, after)
	}
	c.releasesUnsaved = err != nil
	return err
}
