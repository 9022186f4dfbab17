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
	"github.com/flotilla-oam/flotilla/internal/controller/finalizer"
)

const (
	finalizerName = "flotilla.oam.dev/access"

	// recheckInterval is how often a granted access is checked against its cluster.
	recheckInterval = time.Minute
	// minRetryInterval is the shortest wait before a pending access is tried again.
	minRetryInterval = 2 * time.Second
)

// A reconciler creates the objects that an access needs, and deletes them when it ends. The proxy does not depend
// on that deletion: it refuses an access as soon as it has expired or been revoked.
type reconciler struct {
	hub       client.Client
	clusters  connector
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
	case a.HasEnded(time.Now()):
		return ctrl.Result{}, client.IgnoreNotFound(r.hub.Delete(ctx, a, client.Preconditions{UID: &a.UID}))
	case a.Status.Phase == v1alpha1.AccessRefused: // It is kept until it expires, so that its status can say why.
		if err := r.release(ctx, a); err != nil {
			return ctrl.Result{}, err
		}
		return requeueBeforeEnd(a, v1alpha1.MaxAccessTTL), nil
	}
	if err := finalizer.Add(ctx, r.hub, a, finalizerName); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // Nothing would revoke a Role for an access that is already deleted.
	}
	err := r.grant(ctx, a)
	if err := r.setStatus(ctx, a, statusAfter(a, err, r.namespace)); err != nil {
		return ctrl.Result{}, err
	}
	if a.Status.Phase == v1alpha1.AccessPending {
		return requeueBeforeEnd(a, backoff(time.Since(a.CreationTimestamp.Time))), nil
	}
	return requeueBeforeEnd(a, recheckInterval), nil
}

// backoff returns the wait before the next attempt. It grows with the time that the access has been pending,
// because the user who requested it soon stops waiting.
func backoff(pending time.Duration) time.Duration {
	return min(max(pending/4, minRetryInterval), recheckInterval)
}

// requeueBeforeEnd requeues after a pause, or when the access expires if that is sooner.
func requeueBeforeEnd(a *v1alpha1.ClusterAccess, pause time.Duration) ctrl.Result {
	return ctrl.Result{RequeueAfter: max(time.Millisecond, min(pause, time.Until(a.Expiry())))}
}

// statusAfter returns the status after an attempt to grant. A temporary error does not revoke a granted access.
func statusAfter(a *v1alpha1.ClusterAccess, err error, namespace string) v1alpha1.ClusterAccessStatus {
	status := v1alpha1.ClusterAccessStatus{ExpiresAt: new(metav1.NewTime(a.Expiry()).Rfc3339Copy())}
	switch {
	case isRefusal(err):
		status.Phase, status.Message = v1alpha1.AccessRefused, err.Error()
	case err == nil || a.Status.Phase == v1alpha1.AccessGranted:
		status.Phase, status.ServiceAccount = v1alpha1.AccessGranted, &v1alpha1.ServiceAccountRef{Namespace: namespace, Name: objectName(a)}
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
	if err := c.grant(ctx, registration.IsVCluster()); err != nil || a.Status.Phase == v1alpha1.AccessGranted {
		return err
	}
	for _, object := range accountObjects(a, r.namespace) {
		if err := r.hub.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("cannot create its service account on the hub: %w", err)
		}
	}
	return nil
}

// release deletes everything that was created for an access. It does not wait for a cluster that is no longer
// joined.
func (r reconciler) release(ctx context.Context, a *v1alpha1.ClusterAccess) error {
	if !controllerutil.ContainsFinalizer(a, finalizerName) {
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
	return finalizer.Remove(ctx, r.hub, a, finalizerName)
}

func (r reconciler) setStatus(ctx context.Context, a *v1alpha1.ClusterAccess, status v1alpha1.ClusterAccessStatus) error {
	if equality.Semantic.DeepEqual(a.Status, status) {
		return nil
	}
	before := a.DeepCopy()
	a.Status = status
	return client.IgnoreNotFound(r.hub.Status().Patch(ctx, a, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
