package notify

import (
	"context"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

// workers is high because a target that hangs blocks a worker until the attempt times out.
const workers = 256

// Setup adds the NotificationTarget controller to a manager. namespace is where it keeps the outboxes.
func Setup(mgr ctrl.Manager, prober *gateway.Prober, namespace string) error {
	r := &reconciler{
		hub: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(), namespace: namespace,
		reachability: prober.Result, newSender: newSender, now: func() time.Time { return time.Now().UTC() },
	}
	news := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, isRollout := e.ObjectOld.(*v1alpha1.ClusterSetRollout)
			return isRollout && !equality.Semantic.DeepEqual(before.Status.Milestones, e.ObjectNew.(*v1alpha1.ClusterSetRollout).Status.Milestones)
		},
		DeleteFunc: func(e event.DeleteEvent) bool {
			r.deleted.add(e.Object, r.now())
			return false
		},
	})
	every := handler.EnqueueRequestsFromMapFunc(r.everyTarget)
	return ctrl.NewControllerManagedBy(mgr).
		Named("notify").
		For(&v1alpha1.NotificationTarget{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(&v1alpha1.ClusterSetRollout{}, every, news).
		Watches(&v1beta1.Application{}, every, news).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, pollInterval),
		}).
		Complete(r)
}

func newSender(kind v1alpha1.NotificationTargetType, secret map[string][]byte) (sender, error) {
	return notification.NewTarget(kind, secret)
}

func (r *reconciler) everyTarget(ctx context.Context, _ client.Object) []ctrl.Request {
	var targets v1alpha1.NotificationTargetList
	if err := r.cache.List(ctx, &targets, client.UnsafeDisableDeepCopy); err != nil {
		return nil // Each target is also polled.
	}
	var requests []ctrl.Request
	for i := range targets.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&targets.Items[i])})
	}
	return requests
}
