package fleetinfo

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A VCluster says how the hub publishes one's Knative Services.
type VCluster struct {
	// Domain, Scheme and Address are empty unless the hub has taken the route for *.Domain.
	Domain  string `json:"domain,omitempty"`
	Scheme  string `json:"scheme,omitempty"`
	Address string `json:"address,omitempty"`
	// Pending is true while publishing has been asked for, and the hub has not taken the route.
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
	s, _, err := read(ctx, hub)
	return s.VClusters, err
}
