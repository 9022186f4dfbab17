package fleetinfo

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A VCluster describes how the hub publishes a vCluster's Knative Services.
type VCluster struct {
	// Domain, Scheme and Address are empty until the hub has accepted the route for *.Domain.
	Domain  string `json:"domain,omitempty"`
	Scheme  string `json:"scheme,omitempty"`
	Address string `json:"address,omitempty"`
	// Pending is true if publishing was requested, but the hub has not accepted the route yet.
	Pending bool `json:"pending,omitempty"`
}

func vclusterOf(env *v1alpha1.VClusterEnvironment) VCluster {
	if published := env.Status.Published; published != nil {
		return VCluster{Domain: published.Domain, Scheme: published.Scheme, Address: published.Address}
	}
	return VCluster{Pending: env.Spec.Publish != nil}
}

// ReadVClusters returns the hub's vClusters by name, as the controller last published them.
func ReadVClusters(ctx context.Context, hub client.Reader) (map[string]VCluster, error) {
	published, err := get(ctx, hub)
	if err != nil {
		return nil, err
	}
	s, _, err := decode(published)
	return s.VClusters, err
}
