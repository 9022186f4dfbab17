package previewenv

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/finalizer"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/previewenv"
)

const (
	finalizerName = "flotilla.oam.dev/preview"
	fieldOwner    = client.FieldOwner("flotilla-preview")
	// retryRefused is how often a refused preview is tried again, in case there is room for it now.
	retryRefused = 30 * time.Second
)

type reconciler struct {
	hub    client.Client
	live   client.Reader
	config *rest.Config
	// counting is held from counting a namespace's previews until one is added.
	counting sync.Mutex
}

// Reconcile brings a preview's parts in line with its spec, or deletes them.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	p, err := r.read(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if p.preview == nil || p.preview.DeletionTimestamp != nil {
		return ignoreConflict(ctrl.Result{}, r.tearDown(ctx, p))
	}
	now := time.Now()
	expiry, latest := expiryOf(p.preview, p.policy)
	if p.hasEnded(expiry, now) {
		// The precondition lets an extension win if it comes first.
		err := r.hub.Delete(ctx, p.preview, client.Preconditions{UID: &p.preview.UID, ResourceVersion: &p.preview.ResourceVersion})
		return ignoreConflict(ctrl.Result{}, client.IgnoreNotFound(err))
	}
	if err := finalizer.Add(ctx, r.hub, p.preview, finalizerName); err != nil {
		return ignoreConflict(ctrl.Result{}, client.IgnoreNotFound(err))
	}

	status := p.preview.Status.DeepCopy()
	var refused error
	if p.needsWriting(expiry) {
		if refused = r.write(ctx, &p, status, expiry, now); refused != nil && !isRefusal(refused) {
			return ignoreConflict(ctrl.Result{}, errors.Join(refused, r.reportRetry(ctx, p, refused)))
		}
	}
	status.ObservedGeneration, status.LatestExpiry = p.preview.Generation, &metav1.Time{Time: latest}
	p.describe(status, refused)
	wait := max(time.Second, expiry.Sub(now))
	if refused != nil {
		wait = min(wait, retryRefused)
	}
	return ignoreConflict(ctrl.Result{RequeueAfter: wait}, r.writeStatus(ctx, p.preview, status))
}

// write creates or updates the parts, and records in status what has taken effect. An extension takes effect even if
// the rest of the spec is refused.
func (r *reconciler) write(ctx context.Context, p *parts, status *v1alpha1.PreviewEnvironmentStatus, expiry, now time.Time) error {
	if p.env != nil && p.preview.Generation != status.ObservedGeneration {
		if err := r.passSleepRequest(ctx, p.preview.Spec.Sleep, p.env, now); err != nil {
			return err
		}
	}
	// The fleet may have changed since the Application was derived, and an extension must not change a workload.
	var err error
	unchanged := p.hasContent()
	if !unchanged {
		if err = r.writeSpec(ctx, p, status, expiry); err != nil && !isRefusal(err) {
			return err
		}
	}
	if (unchanged || err != nil) && p.app != nil && !p.expiresAt(expiry) {
		w, failed := r.writerFor(ctx, account{p.key})
		if failed == nil {
			p.app, failed = w.update(ctx, p.app, withExpiry(p.app.Spec, expiry))
		}
		if failed != nil {
			return failed
		}
	}
	if status.ExpiresAt = (&metav1.Time{Time: expiry}); p.app != nil {
		if status.ApplicationGeneration = p.app.Generation; err == nil {
			status.ContentDigest = contentDigest(p.preview.Spec)
		}
	}
	return err
}

func (r *reconciler) writeSpec(ctx context.Context, p *parts, status *v1alpha1.PreviewEnvironmentStatus, expiry time.Time) error {
	if err := p.checkAllowed(); err != nil {
		return err
	}
	inventory, err := fleet.ReadHub(ctx, r.hub, version.Info{})
	if err != nil {
		return err
	}
	derived, problems := previewenv.Derive(p.preview, inventory)
	if len(problems) > 0 {
		return refuse("%v", problems)
	}
	status.LeftOut = derived.LeftOut
	spec := withExpiry(derived.Spec, expiry)
	w, err := r.writerFor(ctx, account{p.key})
	switch {
	case err != nil:
		return err
	case p.app != nil:
		p.app, err = w.update(ctx, p.app, spec)
		return err
	case p.isVClusterReady():
		if err := r.grantInVCluster(ctx, w.account); err != nil {
			return err
		}
		app, err := w.create(ctx, spec)
		if err == nil {
			p.app = app
		}
		return err
	}
	// A mistake is reported now, and not after the vCluster has started.
	if _, err := w.create(ctx, spec, client.DryRunAll); err != nil || p.env != nil {
		return err
	}
	env := newVCluster(p.preview, p.policy.Spec, derived.Namespaces)
	if err := r.createVCluster(ctx, env, p.policy); err != nil {
		return err
	}
	p.env = env
	return nil
}

// reportRetry shows an error that will be retried. The generation stays unobserved, so that nobody takes it as applied.
func (r *reconciler) reportRetry(ctx context.Context, p parts, err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	status := p.preview.Status.DeepCopy()
	status.LastError = err.Error()
	return r.writeStatus(ctx, p.preview, status)
}

func (r *reconciler) writeStatus(ctx context.Context, preview *v1alpha1.PreviewEnvironment, status *v1alpha1.PreviewEnvironmentStatus) error {
	if equality.Semantic.DeepEqual(&preview.Status, status) {
		return nil
	}
	preview.Status = *status
	return client.IgnoreNotFound(r.hub.Status().Update(ctx, preview))
}

// tearDown deletes the Application and the vCluster, which waits for the workloads, and then the account's rights.
// It also finds the parts of a preview whose finalizer was removed by hand.
func (r *reconciler) tearDown(ctx context.Context, p parts) error {
	var remaining []client.Object
	if p.app != nil {
		remaining = append(remaining, p.app)
	}
	if p.env != nil {
		remaining = append(remaining, p.env)
	}
	var failed error
	for _, part := range remaining {
		if part.GetDeletionTimestamp() == nil && failed == nil {
			failed = client.IgnoreNotFound(r.hub.Delete(ctx, part, client.Preconditions{UID: new(part.GetUID())}))
		}
	}
	if len(remaining) == 0 {
		if err := r.revokeOnHub(ctx, account{p.key}); err != nil || p.preview == nil {
			return err
		}
		return finalizer.Remove(ctx, r.hub, p.preview, finalizerName)
	}
	if p.preview == nil {
		return failed
	}
	status := p.preview.Status.DeepCopy()
	p.describe(status, failed)
	return errors.Join(failed, r.writeStatus(ctx, p.preview, status))
}

// ignoreConflict retries soon, without logging an error, if an object has changed since it was read.
func ignoreConflict(result ctrl.Result, err error) (ctrl.Result, error) {
	switch {
	case apierrors.IsConflict(err):
		return ctrl.Result{Requeue: true}, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	return result, nil
}
