package compositionmigration

import (
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxRetryDelay is short because no edit of a vCluster takes effect until it is migrated.
const maxRetryDelay = 30 * time.Second

var environmentKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindVClusterEnvironment)

// Setup adds the migration to a manager. It checks each environment when the controller
// starts and when its spec changes, so it also covers one that is restored from a backup later.
func Setup(mgr ctrl.Manager) error {
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](time.Second, maxRetryDelay)
	return ctrl.NewControllerManagedBy(mgr).Named("composition-migration").
		For(&v1alpha1.VClusterEnvironment{}).
		WithEventFilter(predicate.GenerationChangedPredicate{}).
		WithOptions(controller.Options{RateLimiter: retries}).
		Complete(reconciler{mgr.GetClient()})
}

// The reconciler reads unstructured objects, which the manager's client does not cache.
type reconciler struct{ hub client.Client }

func (r reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	environment := emptyObject(environmentKind)
	if err := r.hub.Get(ctx, req.NamespacedName, environment); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, r.migrate(ctx, environment)
}

func (r reconciler) migrate(ctx context.Context, environment *unstructured.Unstructured) error {
	// A Manual environment is the only kind that stays on its revision. Crossplane
	// selects the revision of any other, and would undo our change.
	crossplane := objectAt(environment.Object, "spec", "crossplane")
	revisionRef := objectAt(crossplane, "compositionRevisionRef")
	name, _ := revisionRef["name"].(string)
	if name == "" || crossplane["compositionUpdatePolicy"] != "Manual" {
		return nil
	}
	old := emptyObject(revisionKind)
	if err := r.hub.Get(ctx, client.ObjectKey{Name: name}, old); err != nil {
		return fmt.Errorf("cannot read the CompositionRevision %s of vCluster %s: %w", name, environment.GetName(), err)
	}
	migrated := migratedCopy(old)
	if migrated == nil {
		return nil
	}
	if err := r.ensureRevision(ctx, migrated); err != nil {
		return fmt.Errorf("cannot create the CompositionRevision %s for vCluster %s: %w", migrated.GetName(), environment.GetName(), err)
	}

	// The lock keeps us from overwriting a revision that an administrator has just chosen.
	patch := client.MergeFromWithOptions(environment.DeepCopy(), client.MergeFromWithOptimisticLock{})
	revisionRef["name"] = migrated.GetName()
	if err := r.hub.Patch(ctx, environment, patch); err != nil {
		return fmt.Errorf("cannot move vCluster %s to the CompositionRevision %s: %w", environment.GetName(), migrated.GetName(), err)
	}
	ctrl.LoggerFrom(ctx).Info("Migrated a vCluster of Flotilla 0.1.0", "from", name, "to", migrated.GetName())
	return nil
}

// ensureRevision creates a revision unless it exists. An existing one must have the
// same pipeline, because any other could upgrade the vCluster or remove its add-ons.
func (r reconciler) ensureRevision(ctx context.Context, revision *unstructured.Unstructured) error {
	if err := r.hub.Create(ctx, revision.DeepCopy()); !apierrors.IsAlreadyExists(err) {
		return err
	}
	existing := emptyObject(revisionKind)
	if err := r.hub.Get(ctx, client.ObjectKeyFromObject(revision), existing); err != nil {
		return err
	}
	if !reflect.DeepEqual(objectsAt(existing.Object, "spec", "pipeline"), objectsAt(revision.Object, "spec", "pipeline")) {
		return fmt.Errorf("it already exists with a different pipeline; remove it with kubectl delete compositionrevision %s", revision.GetName())
	}
	return nil
}
