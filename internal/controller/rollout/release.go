package rollout

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// release cleans up after an Application that has nothing on any cluster and will deploy nothing, and removes
// its finalizer.
func (r *Reconciler) release(ctx context.Context, seen *appObjects, access access) error {
	if err := errors.Join(r.refuseRequests(ctx, seen), r.deleteHubObjects(ctx, client.ObjectKeyFromObject(seen.app), seen)); err != nil {
		return err
	}
	if seen.app.DeletionTimestamp == nil {
		if err := r.writeServices(ctx, seen.app, nil); err != nil {
			return err
		}
	}
	return r.removeFinalizer(ctx, seen.app, access)
}

// deleteHubObjects deletes everything that Flotilla stores on the hub for an Application. Workloads remain
// only if someone has removed the finalizer, which is the way to ask for that.
func (r *Reconciler) deleteHubObjects(ctx context.Context, key types.NamespacedName, seen *appObjects) error {
	r.dropState(key)
	r.checks.forget(ctx, key)
	var errs []error
	for _, inventory := range seen.inventories {
		errs = append(errs, client.IgnoreNotFound(r.hub.Delete(ctx, inventory)))
	}
	// KubeVela would orphan these with the workloads, and then refuse the next Application of this name.
	for _, policy := range plan.PolicyTypes {
		marker := &v1alpha1.PolicyMarker{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name + "." + policy}}
		errs = append(errs, client.IgnoreNotFound(r.hub.Delete(ctx, marker)))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := r.ledgers.Delete(ctx, key); err != nil {
		return err
	}
	if err := r.migrationClients().ReleaseRollouts(ctx, seen.rollouts); err != nil {
		return err
	}
	for _, object := range seen.rollouts {
		errs = append(errs, client.IgnoreNotFound(r.hub.Delete(ctx, object)))
	}
	return errors.Join(errs...)
}
