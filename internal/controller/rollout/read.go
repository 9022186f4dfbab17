package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// appObjects are an Application and the objects that refer to it, as one reconcile read them.
type appObjects struct {
	// app is nil once the Application is gone.
	app      *v1beta1.Application
	rollouts []*v1alpha1.ClusterSetRollout
	// requests are oldest first.
	requests []*v1alpha1.RolloutRequest
	// inventories belong to the cache, so they must not be modified. The cache omits their content.
	inventories []*v1alpha1.ClusterInventory
}

// read returns an Application's objects, or nil if the Application does not use Flotilla.
func (r *Reconciler) read(ctx context.Context, key types.NamespacedName) (*appObjects, error) {
	var (
		rollouts    v1alpha1.ClusterSetRolloutList
		requests    v1alpha1.RolloutRequestList
		inventories v1alpha1.ClusterInventoryList
	)
	own := &client.ListOptions{}
	own.ApplyOptions([]client.ListOption{client.InNamespace(key.Namespace), client.MatchingFields{indexApplication: key.Name}})
	if err := cmp.Or(
		r.cache.List(ctx, &rollouts, own),
		r.cache.List(ctx, &requests, own),
		r.cache.List(ctx, &inventories, own, client.UnsafeDisableDeepCopy),
	); err != nil {
		return nil, err
	}
	seen := &appObjects{
		app:         &v1beta1.Application{},
		rollouts:    pointers(rollouts.Items),
		requests:    pointers(requests.Items),
		inventories: pointers(inventories.Items),
	}
	slices.SortFunc(seen.rollouts, func(a, b *v1alpha1.ClusterSetRollout) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(seen.requests, func(a, b *v1alpha1.RolloutRequest) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	known := len(seen.rollouts)+len(seen.requests)+len(seen.inventories) > 0 || r.state(key) != nil

	// The meaning of a request depends on the Application's revision. The cache may have an old Application,
	// or none yet.
	err := r.cache.Get(ctx, key, seen.app)
	if apierrors.IsNotFound(err) && known || slices.ContainsFunc(seen.requests, isUnanswered) {
		seen.app = &v1beta1.Application{}
		err = r.live.Get(ctx, key, seen.app)
	}
	switch {
	case apierrors.IsNotFound(err) && known:
		seen.app = nil
	case err != nil:
		return nil, client.IgnoreNotFound(err)
	case !known && !hasDeployStep(seen.app) && !slices.Contains(seen.app.Finalizers, v1alpha1.FinalizerWorkloads):
		return nil, nil
	}
	return seen, nil
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
