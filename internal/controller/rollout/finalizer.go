package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/finalizer"
)

// addFinalizer adds the finalizer that keeps an Application until its workloads are gone.
// If the Application's user may not add it, that is recorded in a.finalizerErr and is not an error.
func (r *Reconciler) addFinalizer(ctx context.Context, app *v1beta1.Application, a *access) error {
	if controllerutil.ContainsFinalizer(app, v1alpha1.FinalizerWorkloads) {
		return nil
	}
	writer, err := r.finalizerWriter(*a)
	if err == nil {
		err = finalizer.Add(ctx, writer, app, v1alpha1.FinalizerWorkloads)
	}
	if a.isRefusal(err) {
		a.finalizerErr = fmt.Errorf("cannot put a finalizer on the Application, so its workloads would outlive it: %w", err)
		return nil
	}
	return err
}

// removeFinalizer removes the finalizer as the Application's user. If that user may
// no longer do so and the Application is being deleted, the controller does it itself.
func (r *Reconciler) removeFinalizer(ctx context.Context, app *v1beta1.Application, a access) error {
	if !controllerutil.ContainsFinalizer(app, v1alpha1.FinalizerWorkloads) {
		return nil
	}
	writer, err := r.finalizerWriter(a)
	if err == nil {
		err = finalizer.Remove(ctx, writer, app, v1alpha1.FinalizerWorkloads)
	}
	switch {
	case !a.isRefusal(err):
		return err
	case app.DeletionTimestamp == nil:
		return nil // Writing as the controller would make it the Application's user.
	case slices.Contains(app.Finalizers, oam.FinalizerResourceTracker) && !slices.Contains(app.Finalizers, oam.FinalizerOrphanResource):
		return nil // KubeVela must first delete its own objects, as the user. That triggers another reconcile.
	}
	// The user has lost its rights, for example because its namespace is being deleted, and nothing is left to do in its name.
	return finalizer.Remove(ctx, r.hub, app, v1alpha1.FinalizerWorkloads)
}

// finalizerWriter returns the client that changes an Application's finalizers. It acts as the Application's
// user, because with KubeVela's authentication on, whoever writes an Application becomes its user.
func (r *Reconciler) finalizerWriter(a access) (client.Writer, error) {
	switch {
	case a.denied != nil:
		return nil, a.denied
	case a.Identity.IsUser:
		return r.hubClientAs(a.Identity)
	}
	return r.hub, nil
}

// isRefusal reports whether a write failed because the Application's user may not make it.
func (a access) isRefusal(err error) bool {
	return a.denied != nil || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}
