package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// access is the identity and the limits with which an Application's clusters are accessed.
type access struct {
	delivery.Target
	// denied is why the clusters cannot be accessed, or nil.
	denied error
	// finalizerErr is why the Application's finalizer could not be added, or nil. Nothing new is deployed without it.
	finalizerErr error
}

func (a access) deployError() error { return cmp.Or(a.denied, a.finalizerErr) }

func (r *Reconciler) accessFor(ctx context.Context, app *v1beta1.Application) (access, error) {
	core, err := kubevela.ReadCore(ctx, r.cache)
	if err != nil {
		return access{}, err
	}
	a := access{Target: delivery.Target{
		Application: client.ObjectKeyFromObject(app), ServiceAccount: app.Annotations[oam.AnnotationApplicationServiceAccountName],
		Limits: core.Limits, ApplyOnce: core.ApplyOnce,
	}}
	if a.Identity, a.denied = core.Identity(app); (a.Identity.Person || a.Identity.Groups != "") && !r.options.ImpersonateUsers {
		a.denied = errors.New("the Application runs as a user, whom Flotilla may not act as; enable the addon with impersonateUsers=true")
	}
	return a, nil
}

// setFinalizer adds or removes the finalizer that holds an Application until its workloads have gone.
// It acts as the Application's user, since with authentication on whoever writes it becomes that.
func (r *Reconciler) setFinalizer(ctx context.Context, app *v1beta1.Application, a *access, change func(client.Object, string) bool) error {
	changed := app.DeepCopy()
	if !change(changed, v1alpha1.FinalizerWorkloads) {
		return nil
	}
	patch := client.MergeFromWithOptions(app, client.MergeFromWithOptimisticLock{})
	writer, err := r.hub, a.denied
	if err == nil && a.Identity.Person {
		writer, err = client.New(r.gateway.ConfigAs(fleet.Hub, a.Identity), client.Options{Scheme: r.hub.Scheme(), Mapper: r.hub.RESTMapper()})
	}
	if err == nil {
		err = writer.Patch(ctx, changed, patch)
	}
	refused := a.denied != nil || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
	switch {
	case err == nil:
		changed.DeepCopyInto(app)
		return nil
	case !refused && controllerutil.ContainsFinalizer(changed, v1alpha1.FinalizerWorkloads):
		return err // Nothing may be deployed for an Application that has just gone.
	case !refused:
		return client.IgnoreNotFound(err)
	case app.DeletionTimestamp == nil:
		a.finalizerErr = fmt.Errorf("cannot put a finalizer on the Application, so its workloads would outlive it: %w", err)
		return nil
	case slices.Contains(app.Finalizers, oam.FinalizerResourceTracker) && !slices.Contains(app.Finalizers, oam.FinalizerOrphanResource):
		return nil // KubeVela has yet to delete what is its own, as the user. That brings an event.
	}
	// The user has lost its rights, as when its namespace is being deleted, and nothing is left to do in its name.
	return client.IgnoreNotFound(r.hub.Patch(ctx, changed, patch))
}
