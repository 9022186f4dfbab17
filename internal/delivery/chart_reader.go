package delivery

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// A ChartReader reads clusters on behalf of charts during a preview, with the caller's credentials. If a read
// fails it warns, and the chart renders as it would offline. It is not safe for concurrent use.
type ChartReader struct {
	Hub Hub
	// Registered does not include the clusters that the Application has not created yet.
	Registered fleet.Fleet
	// Inventories are the Application's inventories. They show which objects belong to a chart.
	Inventories []v1alpha1.ClusterInventory
	Warn        func(message string)

	// clients has a nil entry for each cluster that cannot be read.
	clients map[string]*Client
	apis    map[string][]string
	warned  []string
}

// APIs implements helmchart.Clusters.
func (r *ChartReader) APIs(ctx context.Context, cluster string) ([]string, error) {
	if client := r.connect(ctx, cluster); client != nil && r.apis[cluster] == nil {
		apis, err := client.APIs()
		r.apis[cluster] = apis
		r.warnIfFailed(cluster, "its APIs", err)
	}
	return r.apis[cluster], nil
}

// Lookup implements helmchart.Clusters.
func (r *ChartReader) Lookup(ctx context.Context, cluster string, ref helmchart.Reference) (found helmchart.Found, _ error) {
	if i := slices.IndexFunc(r.Inventories, func(inventory v1alpha1.ClusterInventory) bool { return inventory.Spec.Cluster == cluster }); i >= 0 {
		found = LookupInInventory(r.Inventories[i].Spec, nil, ref)
	}
	if found.Object == nil && r.connect(ctx, cluster) != nil {
		var err error
		found.Object, err = r.clients[cluster].Lookup(ctx, ref)
		r.warnIfFailed(cluster, ref.String(), err)
	}
	return found, nil
}

func (r *ChartReader) connect(ctx context.Context, cluster string) *Client {
	if r.clients == nil {
		r.clients, r.apis = map[string]*Client{}, map[string][]string{}
	}
	_, tried := r.clients[cluster]
	if _, registered := r.Registered.Get(cluster); registered && !tried {
		// Ping first. Otherwise the gateway's NotFound for a missing cluster would look like NotFound for an object.
		err := gateway.Ping(ctx, r.Hub.Config, cluster)
		if r.clients[cluster] = nil; err == nil {
			r.clients[cluster], err = r.Hub.Connect(cluster, kubevela.Identity{})
		}
		r.warnIfFailed(cluster, "its APIs and objects", err)
	}
	return r.clients[cluster]
}

func (r *ChartReader) warnIfFailed(cluster, subject string, err error) {
	if err == nil {
		return
	}
	if !apierrors.IsForbidden(err) {
		r.clients[cluster] = nil // Each further request might take as long to fail.
	}
	if message := fmt.Sprintf("cluster %q: charts are rendered without %s: %v", cluster, subject, err); !slices.Contains(r.warned, message) {
		r.warned = append(r.warned, message)
		r.Warn(message)
	}
}
