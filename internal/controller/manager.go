package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/access"
	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/controller/compositionmigration"
	"github.com/flotilla-oam/flotilla/internal/controller/environment"
	"github.com/flotilla-oam/flotilla/internal/controller/expiry"
	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
	"github.com/flotilla-oam/flotilla/internal/controller/isolation"
	"github.com/flotilla-oam/flotilla/internal/controller/knative"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/controller/notify"
	"github.com/flotilla-oam/flotilla/internal/controller/previewenv"
	"github.com/flotilla-oam/flotilla/internal/controller/rollout"
	"github.com/flotilla-oam/flotilla/internal/controller/synced"
	"github.com/flotilla-oam/flotilla/internal/controller/telemetry"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
	"github.com/flotilla-oam/flotilla/providers"
	"github.com/flotilla-oam/flotilla/providers/registration"
)

// Options are the controller's settings.
type Options struct {
	// Namespace is where the controller keeps its Lease, its ledgers and its webhook's certificate.
	Namespace string
	// KnativeWebserviceNamespaces are the namespaces in which the component type webservice means knative-service.
	KnativeWebserviceNamespaces []string
	// VClusters is true if Crossplane is installed to compose VClusterEnvironments.
	VClusters bool
	// Impersonate says whether the controller may act as the users of Applications.
	Impersonate bool
	// HealthInterval is how often the workloads of a finished rollout are checked and repaired.
	HealthInterval time.Duration

	ProviderAddress, HealthAddress, MetricsAddress string
	WebhookPort                                    int
}

// Run runs the controllers until the context ends.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Leave rate limiting to the API server's priority and fairness.
	isCluster, err := labels.Parse(fleet.LabelCredentialType)
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme.New(),
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.Secret{}:             {Namespaces: map[string]cache.Config{fleet.SecretNamespace: {}}, Label: isCluster},
				&appsv1.Deployment{}:         {Namespaces: map[string]cache.Config{fleet.SecretNamespace: {}}, Label: labels.SelectorFromSet(labels.Set(kubevela.CoreLabels))},
				&v1alpha1.ClusterInventory{}: {Transform: trimInventory},
			},
		},
		LeaderElection: true, LeaderElectionID: "flotilla", LeaderElectionNamespace: o.Namespace, LeaderElectionReleaseOnCancel: true,
		HealthProbeBindAddress: o.HealthAddress,
		Metrics:                metricsserver.Options{BindAddress: o.MetricsAddress},
	})
	if err != nil {
		return fmt.Errorf("cannot reach the hub: %w; check the controller's kubeconfig or service account", err)
	}
	if err := waitForKinds(ctx, mgr, o.VClusters); err != nil {
		return err
	}
	if err := setup(ctx, mgr, o); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// trimInventory is a cache transform that keeps only the Application and the cluster of an inventory's spec. The
// rollout controller keeps the rest itself, and no other controller needs it.
func trimInventory(object any) (any, error) {
	if inventory, ok := object.(*v1alpha1.ClusterInventory); ok {
		inventory.ManagedFields, inventory.Spec = nil, v1alpha1.ClusterInventorySpec{Application: inventory.Spec.Application, Cluster: inventory.Spec.Cluster}
	}
	return object, nil
}

func setup(ctx context.Context, mgr ctrl.Manager, o Options) error {
	prober, err := gateway.SetupProber(mgr)
	if err != nil {
		return err
	}
	webhook, err := admission.Setup(mgr, o.Namespace, o.WebhookPort, o.VClusters, o.KnativeWebserviceNamespaces)
	if err != nil {
		return err
	}
	synced.Register(webhook, mgr.GetConfig())
	// Every replica serves the provider, which needs no leader.
	provider := &manager.Server{Name: "provider", Server: &http.Server{
		Addr: o.ProviderAddress, Handler: providers.New(mgr.GetAPIReader()).Handler(), ReadTimeout: 10 * time.Second,
	}}
	tombstones := &ledger.Tombstones{Reader: mgr.GetAPIReader(), Writer: mgr.GetClient(), Namespace: o.Namespace}
	errs := []error{
		mgr.Add(provider),
		access.Setup(mgr, webhook, o.Namespace),
		expiry.Setup(mgr, tombstones, o.Impersonate),
		rollout.Setup(ctx, mgr, prober, rollout.Options{Namespace: o.Namespace, Tombstones: tombstones, ImpersonateUsers: o.Impersonate, HealthInterval: o.HealthInterval}),
		fleetinfo.Setup(mgr, o.VClusters),
		isolation.Setup(mgr, o.Namespace),
		knative.Setup(mgr),
		notify.Setup(mgr, prober, tombstones, o.Namespace),
		registration.Setup(mgr, o.Namespace),
		providers.SetupWaker(mgr, o.VClusters),
		telemetry.SetupMetrics(mgr, prober),
		telemetry.SetupProgressLog(mgr),
	}
	if o.VClusters {
		errs = append(errs, compositionmigration.Setup(mgr), environment.Setup(ctx, mgr), netprobe.Setup(mgr, o.Namespace), previewenv.Setup(mgr))
	}
	return errors.Join(errs...)
}

// waitForKinds waits until the hub serves every kind that the controllers use. The pod is not ready until then, so
// the addon's installation waits too.
func waitForKinds(ctx context.Context, mgr ctrl.Manager, vclusters bool) error {
	needed := []schema.GroupVersionKind{
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterSet),
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterSetRollout),
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindRolloutRequest),
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindDeploymentWindow),
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterInventory),
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterRegistration),
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterAccess),
		v1alpha1.GroupVersion.WithKind(v1alpha1.KindNotificationTarget),
		v1alpha1.GroupVersion.WithKind("VClusterAddOn"),
	}
	if vclusters {
		needed = append(needed,
			v1alpha1.GroupVersion.WithKind(v1alpha1.KindVClusterEnvironment),
			v1alpha1.GroupVersion.WithKind(v1alpha1.KindPreviewEnvironment),
			v1alpha1.GroupVersion.WithKind(v1alpha1.KindPreviewPolicy),
			schema.GroupVersionKind{Group: "helm.crossplane.io", Version: "v1beta1", Kind: "ProviderConfig"},
			schema.GroupVersionKind{Group: "helm.crossplane.io", Version: "v1beta1", Kind: "Release"},
		)
	}
	for _, kind := range needed {
		mgr.GetLogger().Info("Waiting for the hub to serve a kind", "kind", kind.GroupKind().String())
		err := wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
			_, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
			return err == nil, nil
		})
		if err != nil {
			return fmt.Errorf("the hub does not serve %s: %w; check that its CRD is installed", kind.GroupKind(), err)
		}
	}
	return nil
}
