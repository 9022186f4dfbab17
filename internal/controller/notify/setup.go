package notify

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

// workers is high because a target that hangs blocks a worker until the attempt times out.
const workers = 256

// Setup adds the NotificationTarget controller to a manager. namespace is where it keeps the outboxes.
func Setup(mgr ctrl.Manager, prober *gateway.Prober, tombstones *ledger.Tombstones, namespace string) error {
	r := &reconciler{
		hub: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(), namespace: namespace, tombstones: tombstones,
		reachability: prober.Result, newSender: newSender, now: func() time.Time { return time.Now().UTC() },
	}
	news := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, after := e.ObjectOld.(*v1alpha1.ClusterSetRollout), e.ObjectNew.(*v1alpha1.ClusterSetRollout)
			return !equality.Semantic.DeepEqual(before.Status.Milestones, after.Status.Milestones)
		},
		DeleteFunc: func(event.DeleteEvent) bool { return false },
	})
	every := handler.EnqueueRequestsFromMapFunc(r.everyTarget)
	if err := mgr.Add(manager.RunnableFunc(r.keepSweeping)); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("notify").
		For(&v1alpha1.NotificationTarget{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(&v1alpha1.ClusterSetRollout{}, every, news).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, pollInterval),
		}).
		Complete(r)
}

// keepSweeping runs on the leader, until the context ends.
func (r *reconciler) keepSweeping(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot clean up after deleted Applications")
		}
	}, pollInterval)
	return nil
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
