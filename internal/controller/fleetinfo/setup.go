package fleetinfo

import (
	"context"
	"errors"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Setup adds the controllers that publish the fleet and maintain the list of its readers. vclusters is
// true if the hub serves VClusterEnvironments.
func Setup(mgr ctrl.Manager, vclusters bool) error {
	server, err := discovery.NewDiscoveryClientForConfig(mgr.GetConfig())
	if err != nil {
		return err
	}
	hubVersion, err := server.ServerVersion()
	if err != nil {
		return fmt.Errorf("cannot read the hub's version: %w", err)
	}
	// Every event maps to the same request, so a burst of changes causes one reconcile.
	request := ctrl.Request{NamespacedName: ConfigMap}
	always := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{request} })
	ifRelevant := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if binding := object.(*rbacv1.RoleBinding); allowsPreview(binding) || isReadersBinding(binding) {
			return []ctrl.Request{request}
		}
		return nil
	})
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		queue.Add(request)
		return nil
	})
	publishing := ctrl.NewControllerManagedBy(mgr).Named("fleet").
		Watches(fleet.SecretMetadata(), always).
		Watches(&v1alpha1.ClusterSet{}, always).
		Watches(&v1alpha1.VClusterAddOn{}, always).
		WatchesRawSource(atStart)
	if vclusters {
		publishing = publishing.Watches(&v1alpha1.VClusterEnvironment{}, always, builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			return vclusterOf(e.ObjectOld.(*v1alpha1.VClusterEnvironment)) != vclusterOf(e.ObjectNew.(*v1alpha1.VClusterEnvironment))
		}}))
	}
	return errors.Join(
		publishing.Complete(publisher{hub: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(), hubVersion: *hubVersion, vclusters: vclusters}),
		ctrl.NewControllerManagedBy(mgr).Named("fleet-readers").
			Watches(&rbacv1.RoleBinding{}, ifRelevant).
			Complete(readersReconciler{mgr.GetClient()}),
	)
}
