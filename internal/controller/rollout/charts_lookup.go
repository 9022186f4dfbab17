package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

const (
	// concurrentClusterReads limits the requests in flight for one Application's chart lookups and CRDs.
	concurrentClusterReads = 16
	pingTimeout            = 30 * time.Second
)

// A clusterRead is something that a chart reads from a cluster: an object, or the list of APIs if the
// reference is empty. It is read once per revision, so that the plan does not change when the cluster does.
type clusterRead struct {
	cluster string
	helmchart.Reference
}

type clusterReadResult struct {
	apis   []string
	object map[string]any
}

// APIs implements helmchart.Clusters.
func (c *revisionCharts) APIs(ctx context.Context, cluster string) ([]string, error) {
	answer, err := c.read(ctx, clusterRead{cluster: cluster}, "the APIs")
	return answer.apis, err
}

// Lookup implements helmchart.Clusters.
func (c *revisionCharts) Lookup(ctx context.Context, cluster string, ref helmchart.Reference) (helmchart.Found, error) {
	if ref.Kind == "" {
		return helmchart.Found{}, nil
	}
	pins, err := c.pinsOf(ctx, cluster)
	if err != nil {
		return helmchart.Found{}, err
	}
	read := clusterRead{cluster, ref}
	pinned, isPinned := pins.get(ref)
	mayBeRevoked := c.reread != nil && !c.reread[read] && ref.Kind == "Secret" && pinned.Object != nil
	if isPinned && !mayBeRevoked {
		return pinned, nil
	}
	found := delivery.LookupInInventory(c.state.target(cluster).current(), c.state.ledger.Record.Key, ref)
	if found.Object == nil {
		answer, err := c.read(ctx, read, ref.String())
		if err != nil {
			return helmchart.Found{}, err
		}
		found = helmchart.Found{Object: answer.object, Component: cmp.Or(found.Component, c.componentOf(cluster, answer.object))}
		// A rollback does not restore a Secret that Flotilla does not write, so copies of it must use its
		// current value.
		if found.Object != nil {
			isPinned = false
		}
	}
	if c.reread != nil {
		c.reread[read] = true
	}
	if isPinned {
		return pinned, nil
	}
	pins.put(ref, found)
	return found, nil
}

// componentOf returns the component of an object that no inventory lists yet, if KubeVela applied it for the
// Application or for one of its children. It goes by the object's labels, and returns "" for any other
// object.
func (c *revisionCharts) componentOf(cluster string, live map[string]any) string {
	labels, app := (&unstructured.Unstructured{Object: live}).GetLabels(), c.state.key
	owners := []string{app.Name, v1alpha1.NameForCluster(app.Name, cluster)}
	if labels[oam.LabelAppNamespace] != app.Namespace || !slices.Contains(owners, labels[oam.LabelAppName]) {
		return ""
	}
	return labels[oam.LabelAppComponent]
}

// read returns the result of a read, and starts it in the background the first time.
func (c *revisionCharts) read(ctx context.Context, read clusterRead, subject string) (clusterReadResult, error) {
	if c.reads[read] == nil {
		c.reads[read] = startTask(ctx, taskSpec[clusterReadResult]{
			message: fmt.Sprintf("reading %s of cluster %s for its chart", subject, read.cluster), changed: c.requestPlan,
			ready: c.whenReachable(read.cluster),
			try: func(ctx context.Context, as access) (clusterReadResult, error) {
				answer, err := c.readCluster(ctx, as, read)
				if err != nil {
					err = fmt.Errorf("its chart needs %s of the cluster: %w", subject, err)
				}
				return answer, err
			},
			isTemporary: func(err error) bool { return !apierrors.IsForbidden(err) && !errors.Is(err, errNotAllowed) },
		})
	}
	return c.reads[read].result()
}

func (c *revisionCharts) readCluster(ctx context.Context, a access, read clusterRead) (answer clusterReadResult, err error) {
	refusal := a.denied
	if ref := delivery.LookupReference(read.Reference); ref.Kind != "" {
		refusal = errors.Join(refusal, a.Limits.AdmitKind(ref), a.Limits.AdmitNamespace(ref, a.Application.Namespace))
	}
	if refusal != nil {
		return answer, fmt.Errorf("%w: %w", errNotAllowed, refusal)
	}
	if err := c.state.clusterReads.Acquire(ctx, 1); err != nil {
		return answer, err
	}
	defer c.state.clusterReads.Release(1)
	cluster, err := c.gateway.Connect(read.cluster, a.Identity)
	switch {
	case err != nil:
	case read.Kind == "":
		answer.apis, err = cluster.APIs()
	default:
		answer.object, err = cluster.Lookup(ctx, read.Reference)
	}
	if err == nil && answer.object == nil {
		// The gateway also returns NotFound for a missing cluster. That must not be mistaken for a missing object.
		pingCtx, cancel := context.WithTimeout(ctx, pingTimeout)
		defer cancel()
		err = gateway.Ping(pingCtx, c.gateway.Config, read.cluster)
	}
	if apierrors.IsForbidden(err) {
		return answer, fmt.Errorf("%w; give the Application's user that right, or set the chart's values so that it does not ask", err)
	} else if err != nil {
		c.prober.Probe(read.cluster)
	}
	return answer, err
}
