package registration

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/pkg/logging"
	"github.com/crossplane/crossplane-runtime/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

const (
	// workers is high because an endpoint that hangs blocks a worker until the request times out.
	workers = 16
	// maxRequeue limits how long a deletion takes to notice that no Application uses the cluster any more.
	maxRequeue = 2 * time.Second
)

// Setup adds the ClusterRegistration controller to a manager. namespace is the namespace that the manager runs in.
func Setup(mgr ctrl.Manager, namespace string) error {
	secrets, err := watchSecrets(mgr)
	if err != nil {
		return err
	}
	proxies := &gateway.Proxies{Hub: mgr.GetAPIReader()}
	hub, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	diagnoses := &diagnoser{hub: hub, namespace: namespace, lastRead: map[string]time.Time{}}
	newExternal := func(context.Context, resource.Managed) (managed.ExternalClient, error) {
		e := &external{hub: mgr.GetClient(), secrets: mgr.GetAPIReader(), config: mgr.GetConfig(), proxies: proxies, now: time.Now()}
		return diagnosingExternal{e, diagnoses}, nil
	}
	reconciler := managed.NewReconciler(quietManager{mgr}, resource.ManagedKind(v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterRegistration)),
		managed.WithExternalConnecter(managed.ExternalConnectorFn(newExternal)),
		managed.WithInitializers(),
		managed.WithFinalizer(newFinalizer(mgr.GetClient())),
		managed.WithConnectionPublishers(),
		managed.WithPollIntervalHook(func(mg resource.Managed, _ time.Duration) time.Duration {
			return pollInterval(mg.(*v1alpha1.ClusterRegistration), time.Now())
		}),
		managed.WithLogger(logging.NewLogrLogger(mgr.GetLogger().WithName("registration"))),
	)
	return ctrl.NewControllerManagedBy(mgr).
		Named("registration").
		For(&v1alpha1.ClusterRegistration{}, builder.WithPredicates(resource.DesiredStateChanged())).
		WatchesRawSource(secrets).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, maxRequeue),
		}).
		Complete(reconciler)
}
