package doctor

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	velaNamespace   = fleet.SecretNamespace
	systemNamespace = "flotilla-system"
	velaAPI         = "core.oam.dev/v1beta1"
)

// Facts are what was read from a hub. From a Secret they hold only its expiry time, or the registries that it is for.
type Facts struct {
	// now is the time on the hub's clock, just before the Lease was read.
	now        time.Time
	kubernetes version.Info
	velaCore   fact[[]appsv1.Deployment]
	gateway    error

	addon       fact[addon]
	installed   []installedObject
	definitions fact[[]string]

	controller fact[appsv1.Deployment]
	lease      fact[coordinationv1.Lease]
	provider   error
	cuex       cuexFacts
	parameters fact[parameters]
	images     imageFacts
	// crossplane and vclusters are nil unless vClusters are on.
	crossplane *crossplaneFacts
	vclusters  *vclusterFacts

	registrations fact[[]v1alpha1.ClusterRegistration]
	releases      fact[releaseFacts]
	windows       fact[windowFacts]
	targets       fact[[]v1alpha1.NotificationTarget]
	fleet         fleetFacts
}

// Gather reads the facts about a hub and its clusters. It fails only if the hub itself is unreachable or
// rejects the credentials.
func Gather(ctx context.Context, config *rest.Config) (Facts, error) {
	h, err := connect(config)
	if err != nil {
		return Facts{}, err
	}
	kubernetes := fetch[version.Info](ctx, h.api.Get().AbsPath("/version"))
	if apierrors.IsUnauthorized(kubernetes.err) {
		return Facts{}, fmt.Errorf("the hub at %s refuses your credentials; log in again, or check the kubeconfig", config.Host)
	} else if kubernetes.err != nil {
		return Facts{}, fmt.Errorf("cannot reach the hub: %w; check the kubeconfig", kubernetes.err)
	}

	f := Facts{now: h.clock.now(), kubernetes: kubernetes.value}
	var all sync.WaitGroup
	all.Go(func() { f.lease = get[coordinationv1.Lease](ctx, h, leaseRef) })
	all.Go(func() { f.velaCore = h.readVelaCore(ctx) })
	all.Go(func() { f.definitions = h.readDefinitions(ctx) })
	all.Go(func() { f.provider = h.callProvider(ctx) })
	all.Go(func() { f.cuex = h.readPackage(ctx) })
	all.Go(func() { f.gateway = h.api.Get().AbsPath(gatewayPath).MaxRetries(0).Do(ctx).Error() })
	all.Go(func() { f.registrations = list[v1alpha1.ClusterRegistration](ctx, h, registrationsRef, "") })
	all.Go(func() { f.windows = h.readWindows(ctx) })
	all.Go(func() { f.targets = list[v1alpha1.NotificationTarget](ctx, h, targetsRef, "") })
	all.Go(func() { f.releases = h.readReleases(ctx) })
	all.Go(func() {
		f.addon, f.controller = h.readAddon(ctx), get[appsv1.Deployment](ctx, h, controllerRef)
		configMap := get[corev1.ConfigMap](ctx, h, configMapRef)
		f.parameters = parametersIn(configMap)
		all.Go(func() { f.installed = h.readInstalled(ctx, f.addon.value) })
		all.Go(func() { f.images = h.readImages(ctx, f.parameters.value) })
		if f.addon.value.hasVClusters() || isOn(f.controller.value, "--vclusters") {
			all.Go(func() { f.crossplane = h.readCrossplane(ctx) })
			f.vclusters = h.readVClusters(ctx, configMap, f.parameters.value)
		}
	})
	all.Wait()
	// The clusters are probed last, so that a large fleet does not use up the time for the other checks.
	f.fleet = h.readFleet(ctx, f.gateway == nil)
	return f, nil
}
