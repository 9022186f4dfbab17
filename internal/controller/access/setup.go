package access

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// workers is more than one, because a cluster that hangs blocks a worker until the request times out.
const workers = 8

// Setup adds the controllers that grant ClusterAccesses to a manager that runs in the given namespace, and
// registers the aggregated API on its webhook server. That server must request client certificates.
func Setup(mgr ctrl.Manager, server webhook.Server, namespace string) error {
	hub, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	callers, err := newFrontProxyAuthenticator(hub)
	if err != nil {
		return err
	}
	clusters := connector{hub: mgr.GetClient(), proxies: &gateway.Proxies{Hub: mgr.GetAPIReader()}}
	api := proxy{hub: mgr.GetClient(), clusters: clusters, callers: callers}.handler()
	server.Register(apiRoot(), api)
	server.Register(apiRoot()+"/", api)

	registrar := registrar{hub: mgr.GetClient(), live: mgr.GetAPIReader(), namespace: namespace}
	request := ctrl.Request{NamespacedName: client.ObjectKey{Name: apiServiceName()}}
	always := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{request} })
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		queue.Add(request)
		return nil
	})
	// A status change triggers a reconcile only for a refused access. The message of a pending one may differ at every
	// attempt, which would defeat the backoff.
	refused := predicate.NewPredicateFuncs(func(o client.Object) bool { return o.(*v1alpha1.ClusterAccess).Status.Phase == v1alpha1.AccessRefused })
	return errors.Join(
		apiregistrationv1.AddToScheme(mgr.GetScheme()),
		mgr.Add(callers),
		mgr.Add(registrar),
		ctrl.NewControllerManagedBy(mgr).Named("access").
			For(&v1alpha1.ClusterAccess{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, refused))).
			WithOptions(controller.Options{
				MaxConcurrentReconciles: workers,
				RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, recheckInterval),
			}).
			Complete(reconciler{hub: mgr.GetClient(), clusters: clusters, namespace: namespace}),
		ctrl.NewControllerManagedBy(mgr).Named("access-api").
			Watches(&v1alpha1.ClusterAccess{}, always).
			WatchesRawSource(atStart).
			Complete(registrar),
	)
}
