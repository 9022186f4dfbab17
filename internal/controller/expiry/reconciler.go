package expiry

import (
	"context"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

type reconciler struct {
	// hub reads the cache, and live the API server.
	hub        client.Client
	live       client.Reader
	events     record.EventRecorder
	tombstones *ledger.Tombstones
	// writerFor returns a client that has an Application's identity.
	writerFor func(context.Context, *v1beta1.Application) (client.Writer, error)
	now       func() time.Time
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	app := &v1beta1.Application{}
	switch err := r.hub.Get(ctx, req.NamespacedName, app); {
	case apierrors.IsNotFound(err), err == nil && isBeingOrphaned(app):
		return ctrl.Result{}, r.deleteMarker(ctx, req.NamespacedName)
	case err != nil:
		return ctrl.Result{}, err
	}
	d := decide(app, r.now())
	if !d.delete {
		return ctrl.Result{RequeueAfter: d.after}, r.report(ctx, app, d.status)
	}

	refusal := r.delete(ctx, app)
	if refusal == nil {
		ctrl.LoggerFrom(ctx).Info("Deleted an Application that has expired", "at", d.status.At)
		r.events.Event(app, corev1.EventTypeNormal, string(v1alpha1.ExpiryExpired), d.status.Expired().Message)
		// The Application may be gone before a NotificationTarget's next poll.
		return ctrl.Result{}, r.tombstones.Add(ctx, ledger.Tombstone{Namespace: app.Namespace, Name: app.Name, UID: app.UID, Labels: app.Labels, ExpiredAt: d.status.At})
	}
	// A failed precondition and a guard's refusal are both conflicts. Only the Application's version tells them apart.
	latest := &v1beta1.Application{}
	if err := r.live.Get(ctx, req.NamespacedName, latest); err != nil || latest.ResourceVersion != app.ResourceVersion {
		return ctrl.Result{}, client.IgnoreNotFound(err) // The newer version triggers another reconcile.
	}
	return ctrl.Result{RequeueAfter: d.after}, r.report(ctx, app, d.status.Refused(refusal))
}

// delete deletes only the version of the Application that was judged, so an extension that is stored first wins.
func (r *reconciler) delete(ctx context.Context, app *v1beta1.Application) error {
	writer, err := r.writerFor(ctx, app)
	if err != nil {
		return err
	}
	return writer.Delete(ctx, app.DeepCopy(), client.Preconditions{UID: &app.UID, ResourceVersion: &app.ResourceVersion})
}

// report sets or removes the condition Expiring, and records a warning as an Event. Each write makes KubeVela run a
// waiting step again, so it writes only when the state or its message has changed.
func (r *reconciler) report(ctx context.Context, app *v1beta1.Application, status *expiry.Status) error {
	wanted := conditionFor(status, r.now())
	if wanted == nil && !hasCondition(app) || wanted != nil && wanted.Equal(app.Status.GetCondition(wanted.Type)) {
		return nil
	}
	err := kubevela.TryPatchStatus(ctx, r.hub, app, func(changed *v1beta1.Application) {
		changed.Status.Conditions = slices.DeleteFunc(changed.Status.Conditions, isExpiring)
		if wanted != nil {
			changed.Status.SetConditions(*wanted)
		}
	})
	if apierrors.IsConflict(err) {
		return nil // The newer version triggers another reconcile.
	}
	if err == nil && wanted != nil && status.State != v1alpha1.ExpiryExpired {
		r.events.Event(app, corev1.EventTypeWarning, string(wanted.Reason), wanted.Message)
	}
	return err
}

// deleteMarker deletes what KubeVela applied for the policy. KubeVela would orphan it with the workloads, and then
// refuse the next Application of this name.
func (r *reconciler) deleteMarker(ctx context.Context, app client.ObjectKey) error {
	marker := &v1alpha1.PolicyMarker{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name + "." + v1alpha1.PolicyExpiry}}
	return client.IgnoreNotFound(r.hub.Delete(ctx, marker))
}

func isBeingOrphaned(app *v1beta1.Application) bool {
	return app.DeletionTimestamp != nil && slices.Contains(app.Finalizers, oam.FinalizerOrphanResource)
}

func isExpiring(c condition.Condition) bool { return c.Type == v1alpha1.ConditionExpiring }

func hasCondition(app *v1beta1.Application) bool {
	return slices.ContainsFunc(app.Status.Conditions, isExpiring)
}
