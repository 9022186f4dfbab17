package fleetinfo

import (
	"bytes"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/version"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// repairInterval is how often the ConfigMap is checked, since it is not watched.
const repairInterval = 5 * time.Minute

// A publisher keeps the ConfigMap up to date.
type publisher struct {
	hub         client.Writer
	cache, live client.Reader
	hubVersion  version.Info
	// vclusters is true if the hub serves VClusterEnvironments.
	vclusters bool
}

func (p publisher) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	inventory, err := fleet.ReadHub(ctx, p.cache, p.hubVersion)
	if err != nil {
		return ctrl.Result{}, err
	}
	var addOns v1alpha1.VClusterAddOnList
	if err := p.cache.List(ctx, &addOns); err != nil {
		return ctrl.Result{}, fmt.Errorf("cannot list VClusterAddOns: %w", err)
	}
	var environments v1alpha1.VClusterEnvironmentList
	if p.vclusters {
		if err := p.cache.List(ctx, &environments); err != nil {
			return ctrl.Result{}, fmt.Errorf("cannot list VClusterEnvironments: %w", err)
		}
	}
	data, err := newSnapshot(inventory, addOns.Items, environments.Items).encode()
	if err != nil {
		return ctrl.Result{}, err
	}
	var published corev1.ConfigMap
	if err := p.live.Get(ctx, ConfigMap, &published); err != nil {
		return ctrl.Result{}, fmt.Errorf("cannot read the ConfigMap %s: %w", ConfigMap, err)
	}
	if !bytes.Equal(data, published.BinaryData[keyFleet]) {
		before := published.DeepCopy()
		published.BinaryData = map[string][]byte{keyFleet: data}
		if err := p.hub.Patch(ctx, &published, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, fmt.Errorf("cannot write the ConfigMap %s: %w", ConfigMap, err)
		}
	}
	return ctrl.Result{RequeueAfter: repairInterval}, nil
}
