package isolation

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Setup adds the package's controllers to a manager. The namespace is the one that the manager runs in.
func Setup(mgr ctrl.Manager, namespace string) error {
	tracker, trackerErr := setupRangeTracker(mgr)
	namespaces, namespacesErr := addCache(mgr, v1alpha1.LabelVCluster, onlyName)
	ownPolicies, ownErr := addCache(mgr, labelRole, onlyName)
	syncedPolicies, syncedErr := addCache(mgr, v1alpha1.LabelSyncedBy, onlyName)
	if err := errors.Join(trackerErr, namespacesErr, ownErr, syncedErr); err != nil {
		return err
	}
	namespaceKind := metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: "Namespace"}
	policyKind := metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"}
	watch := func(c cache.Cache, kind metav1.TypeMeta) source.Source {
		return source.Kind[client.Object](c, &metav1.PartialObjectMetadata{TypeMeta: kind}, handler.EnqueueRequestsFromMapFunc(itsNamespace))
	}
	return ctrl.NewControllerManagedBy(mgr).Named("isolation").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 30*time.Second),
		}).
		WatchesRawSource(watch(namespaces, namespaceKind)).
		WatchesRawSource(watch(ownPolicies, policyKind)).
		WatchesRawSource(watch(syncedPolicies, policyKind)).
		WatchesRawSource(source.Channel(tracker.changed, handler.TypedEnqueueRequestsFromMapFunc(allNamespaces(namespaces)))).
		Complete(&reconciler{
			writer: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorderFor("flotilla"), hubRanges: tracker, namespace: namespace,
		})
}

// setupRangeTracker does not watch synced pods. They are most of a hub's pods, and those
// of an isolated vCluster refuse connections from other vClusters by their own policies.
func setupRangeTracker(mgr ctrl.Manager) (*rangeTracker, error) {
	addresses, err := addCache(mgr, "!"+v1alpha1.LabelSyncedBy, onlyAddresses)
	if err != nil {
		return nil, err
	}
	tracker := newRangeTracker(addresses)
	oneRequest := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{{}} })
	return tracker, ctrl.NewControllerManagedBy(mgr).Named("hub-ranges").
		WatchesRawSource(source.Kind[client.Object](addresses, &corev1.Node{}, oneRequest, publicAddressesChanged)).
		WatchesRawSource(source.Kind[client.Object](addresses, &corev1.Pod{}, oneRequest, publicAddressesChanged)).
		Complete(tracker)
}

// addCache adds a cache of the objects that match a label selector to a manager.
func addCache(mgr ctrl.Manager, labelSelector string, transform toolscache.TransformFunc) (cache.Cache, error) {
	parsed, err := labels.Parse(labelSelector)
	if err != nil {
		return nil, err
	}
	c, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: parsed, DefaultTransform: transform,
	})
	if err != nil {
		return nil, err
	}
	return c, mgr.Add(c)
}

func onlyName(object any) (any, error) {
	if o, ok := object.(*metav1.PartialObjectMetadata); ok {
		o.ObjectMeta = cacheKey(o)
	}
	return object, nil
}

// itsNamespace maps a NetworkPolicy to its namespace, and a Namespace to itself.
func itsNamespace(_ context.Context, object client.Object) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: cmp.Or(object.GetNamespace(), object.GetName())}}}
}

// allNamespaces maps an event to every namespace in a cache.
func allNamespaces(namespaces client.Reader) handler.TypedMapFunc[struct{}, ctrl.Request] {
	return func(ctx context.Context, _ struct{}) (requests []ctrl.Request) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
		if err := namespaces.List(ctx, list); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list the namespaces of vClusters, to update their NetworkPolicies")
		}
		for i := range list.Items {
			requests = append(requests, itsNamespace(ctx, &list.Items[i])...)
		}
		return requests
	}
}
