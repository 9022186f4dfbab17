package previewenv

import (
	"context"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// workers is more than one, because KubeVela's webhook can take seconds to admit an Application.
const workers = 4

// Setup adds the controller to a manager whose hub serves VClusterEnvironments.
func Setup(mgr ctrl.Manager) error {
	r := &reconciler{hub: mgr.GetClient(), live: mgr.GetAPIReader(), config: mgr.GetConfig()}
	return ctrl.NewControllerManagedBy(mgr).Named("preview").
		For(&v1alpha1.PreviewEnvironment{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.VClusterEnvironment{}, handler.EnqueueRequestsFromMapFunc(ofPart)).
		Watches(&v1beta1.Application{}, handler.EnqueueRequestsFromMapFunc(ofPart)).
		Watches(&v1alpha1.ClusterSetRollout{}, handler.EnqueueRequestsFromMapFunc(r.ofRollout)).
		Watches(&v1alpha1.PreviewPolicy{}, handler.EnqueueRequestsFromMapFunc(r.all)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](20*time.Millisecond, retryRefused),
		}).
		Complete(r)
}

func ofPart(_ context.Context, part client.Object) []ctrl.Request {
	if key := previewOf(part); key.Name != "" && key.Namespace != "" {
		return []ctrl.Request{{NamespacedName: key}}
	}
	return nil
}

func (r *reconciler) ofRollout(ctx context.Context, rollout client.Object) []ctrl.Request {
	key, is := v1alpha1.PreviewOfApplication(types.NamespacedName{Namespace: rollout.GetNamespace(), Name: rollout.GetLabels()[v1alpha1.LabelApplication]})
	if !is || r.hub.Get(ctx, key, &v1alpha1.PreviewEnvironment{}) != nil {
		return nil
	}
	return []ctrl.Request{{NamespacedName: key}}
}

func (r *reconciler) all(ctx context.Context, _ client.Object) []ctrl.Request {
	var previews v1alpha1.PreviewEnvironmentList
	if err := r.hub.List(ctx, &previews, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list previews")
	}
	var requests []ctrl.Request
	for i := range previews.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&previews.Items[i])})
	}
	return requests
}
