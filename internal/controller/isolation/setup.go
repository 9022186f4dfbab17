package isolation

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Setup adds the controller to a manager that runs in a namespace.
func Setup(mgr ctrl.Manager, namespace string) error {
	b := ctrl.NewControllerManagedBy(mgr).Named("isolation").WithOptions(controller.Options{
		MaxConcurrentReconciles: 4,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 30*time.Second),
	})
	namespaces, policies := corev1.SchemeGroupVersion.WithKind("Namespace"), networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy")
	for label, kind := range map[string]schema.GroupVersionKind{v1alpha1.LabelVCluster: namespaces, labelRole: policies, labelSynced: policies} {
		changes, err := watch(mgr, kind, label)
		if err != nil {
			return err
		}
		b = b.WatchesRawSource(changes)
	}
	return b.Complete(&reconciler{writer: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorderFor("flotilla"), namespace: namespace})
}

// watch reports the namespace of each change to the objects that have a label. Its cache has only their names.
func watch(mgr ctrl.Manager, kind schema.GroupVersionKind, label string) (source.Source, error) {
	hasLabel, err := labels.Parse(label)
	if err != nil {
		return nil, err
	}
	names, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: hasLabel, DefaultTransform: onlyName,
	})
	if err != nil {
		return nil, err
	}
	example := &metav1.PartialObjectMetadata{}
	example.SetGroupVersionKind(kind)
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: cmp.Or(object.GetNamespace(), object.GetName())}}}
	})
	return source.Kind[client.Object](names, example, itsNamespace), mgr.Add(names)
}

func onlyName(object any) (any, error) {
	if o, ok := object.(*metav1.PartialObjectMetadata); ok {
		o.ObjectMeta = metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, ResourceVersion: o.ResourceVersion}
	}
	return object, nil
}
