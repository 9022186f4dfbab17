package access

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	finalizer = "flotilla.oam.dev/access"

	// recheck is how often a granted access is checked against its cluster.
	recheck = time.Minute
	// retry is the shortest pause before one that is pending is tried again.
	retry = 2 * time.Second
)

// A reconciler makes what an access needs, and removes it at the end. The proxy does
// not depend on that: it refuses an access from the moment that it is over.
type reconciler struct {
	hub       client.Client
	clusters  clusters
	namespace string
}

func (r reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	a := &v1alpha1.ClusterAccess{}
	if err := r.hub.Get(ctx, req.NamespacedName, a); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	switch {
	case a.DeletionTimestamp != nil:
		return ctrl.Result{}, r.release(ctx, a)
	case a.Over(time.Now()):
		return ctrl.Result{}, client.IgnoreNotFound(r.hub.Delete(ctx, a, client.Preconditions{UID: &a.UID}))
	case a.Status.Phase == v1alpha1.AccessRefused: // It stays until its end, to say why.
		if err := r.release(ctx, a); err != nil {
			return ctrl.Result{}, err
		}
		return untilEnd(a, v1alpha1.MaxAccessTTL), nil
	}
	if err := r.changeFinalizers(ctx, a, controllerutil.AddFinalizer); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // Nothing would take back what is granted to one that has gone.
	}
	err := r.grant(ctx, a)
	if err := r.setStatus(ctx, a, statusAfter(a, err, r.namespace)); err != nil {
		return ctrl.Result{}, err
	}
	if a.Status.Phase == v1alpha1.AccessPending {
		return untilEnd(a, backoff(time.Since(a.CreationTimestamp.Time))), nil
	}
	return untilEnd(a, recheck), nil
}

// backoff returns the pause for an access that has been pending for some time. Whoever asked for it has soon given up.
func backoff(pending time.Duration) time.Duration { return min(max(pending/4, retry), recheck) }

// untilEnd asks for the next reconcile after a pause, or at the end of the access if that is sooner.
func untilEnd(a *v1alpha1.ClusterAccess, pause time.Duration) ctrl.Result {
	return ctrl.Result{RequeueAfter: max(time.Millisecond, min(pause, time.Until(a.End())))}
}

// statusAfter returns the status that follows an attempt to grant. An outage takes nothing away.
func statusAfter(a *v1alpha1.ClusterAccess, err error, namespace string) v1alpha1.ClusterAccessStatus {
	status := v1alpha1.ClusterAccessStatus{ExpiresAt: new(metav1.NewTime(a.End()).Rfc3339Copy())}
	switch {
	case isRefusal(err):
		status.Phase, status.Message = v1alpha1.AccessRefused, err.Error()
	case err == nil || a.Status.Phase == v1alpha1.AccessGranted:
		status.Phase, status.ServiceAccount = v1alpha1.AccessGranted, &v1alpha1.ServiceAccountRef{Namespace: namespace, Name: partName(a)}
	default:
		status.Phase, status.Message = v1alpha1.AccessPending, fmt.Sprintf("waiting for cluster %q: %v", a.Spec.Cluster, err)
	}
	return status
}

func (r reconciler) grant(ctx context.Context, a *v1alpha1.ClusterAccess) error {
	var registration v1alpha1.ClusterRegistration
	if err := r.hub.Get(ctx, client.ObjectKey{Name: a.Spec.Cluster}, &registration); client.IgnoreNotFound(err) != nil {
		return err
	}
	c, err := r.clusters.connect(ctx, a)
	if err != nil {
		return err
	}
	if err := c.grant(ctx, registration.OfVCluster()); err != nil || a.Status.Phase == v1alpha1.AccessGranted {
		return err
	}
	for _, object := range accountObjects(a, r.namespace) {
		if err := r.hub.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("cannot make its service account on the hub: %w", err)
		}
	}
	return nil
}

// release removes all that was made for an access. A cluster that has left the hub is not waited for.
func (r reconciler) release(ctx context.Context, a *v1alpha1.ClusterAccess) error {
	if !controllerutil.ContainsFinalizer(a, finalizer) {
		return nil
	}
	for _, object := range accountObjects(a, r.namespace) {
		if err := r.hub.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	c, err := r.clusters.connect(ctx, a)
	if err == nil {
		err = c.revoke(ctx)
	}
	if err != nil && !isRefusal(err) {
		return fmt.Errorf("cannot remove the Role of an access from cluster %q: %w", a.Spec.Cluster, err)
	}
	return client.IgnoreNotFound(r.changeFinalizers(ctx, a, controllerutil.RemoveFinalizer))
}

func (r reconciler) setStatus(ctx context.Context, a *v1alpha1.ClusterAccess, status v1alpha1.ClusterAccessStatus) error {
	if equality.Semantic.DeepEqual(a.Status, status) {
		return nil
	}
	before := a.DeepCopy()
	a.Status = status
	return client.IgnoreNotFound(r.hub.Status().Patch(ctx, a, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// changeFinalizers patches, since an update would rewrite a ttl of 8h as 8h0m0s, and the spec cannot change.
func (r reconciler) changeFinalizers(ctx context.Context, a *v1alpha1.ClusterAccess, change func(client.Object, string) bool) error {
	before := a.DeepCopy()
	if !change(a, finalizer) {
		return nil
	}
	return r.hub.Patch(ctx, a, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
