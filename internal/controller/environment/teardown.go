package environment

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	finalizer    = "flotilla.oam.dev/teardown"
	pollInterval = time.Second

	// longestGrace is the termination grace period of Knative's activator.
	longestGrace = 10 * time.Minute
)

// Teardown deletes an environment's resources layer by layer. Crossplane would
// let the environment go at once and delete them all together; held until the
// last has gone, its name cannot be used again while the old volume is there.
type Teardown struct{ hub client.Client }

// Reconcile holds a live environment, and takes a deleted one down.
func (t *Teardown) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	env := &v1alpha1.VClusterEnvironment{}
	if err := t.hub.Get(ctx, req.NamespacedName, env); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if env.DeletionTimestamp == nil {
		return ctrl.Result{}, t.changeFinalizers(ctx, env, controllerutil.AddFinalizer)
	}
	// Deleting with --cascade=orphan asks for the resources to stay.
	if controllerutil.ContainsFinalizer(env, metav1.FinalizerOrphanDependents) {
		return ctrl.Result{}, t.changeFinalizers(ctx, env, controllerutil.RemoveFinalizer)
	}

	remaining, err := t.remaining(ctx, env)
	if err != nil {
		return ctrl.Result{}, err
	}
	orphan := env.Spec.DeletionPolicy == "Orphan"
	top := topLayer(remaining)
	switch {
	case len(top) == 0:
		return ctrl.Result{}, t.changeFinalizers(ctx, env, controllerutil.RemoveFinalizer)
	case orphan && layerOf(top[0]) == layerNamespace:
		// A finalizer cannot be added by now, but deleting again can change the propagation.
		return ctrl.Result{}, client.IgnoreNotFound(t.hub.Delete(ctx, env,
			client.PropagationPolicy(metav1.DeletePropagationOrphan), client.Preconditions{UID: &env.UID}))
	}
	for _, resource := range top {
		if err := t.delete(ctx, resource, orphan); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, fmt.Errorf("cannot delete %s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
	}
	if message := waitingFor(top[0]); message != env.Status.Message {
		before := env.DeepCopy()
		env.Status.Stage, env.Status.Message = "Deleting", message
		if err := t.hub.Status().Patch(ctx, env, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	return ctrl.Result{RequeueAfter: pollInterval}, nil
}

func (t *Teardown) changeFinalizers(ctx context.Context, env *v1alpha1.VClusterEnvironment, change func(client.Object, string) bool) error {
	before := env.DeepCopy()
	if !change(env, finalizer) {
		return nil
	}
	err := t.hub.Patch(ctx, env, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return nil // The newer object brings its own event.
	}
	return client.IgnoreNotFound(err)
}

// remaining returns the resources that exist and that the environment owns.
// The references alone prove nothing, since whoever writes the spec writes them.
func (t *Teardown) remaining(ctx context.Context, env *v1alpha1.VClusterEnvironment) ([]*unstructured.Unstructured, error) {
	var remaining []*unstructured.Unstructured
	for _, ref := range env.Spec.Crossplane.ResourceRefs {
		if ref.Namespace != "" {
			continue // It goes, or stays, with the namespace.
		}
		resource := &unstructured.Unstructured{}
		resource.SetGroupVersionKind(ref.GroupVersionKind())
		err := t.hub.Get(ctx, types.NamespacedName{Name: ref.Name}, resource)
		if err != nil && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			return nil, err
		}
		if err == nil && metav1.IsControlledBy(resource, env) {
			remaining = append(remaining, resource)
		}
	}
	return remaining, nil
}

func (t *Teardown) delete(ctx context.Context, resource *unstructured.Unstructured, orphan bool) error {
	if deleted := resource.GetDeletionTimestamp(); deleted != nil {
		// By itself, Kubernetes waits half of the pods' longest grace period, though they end within seconds.
		if layerOf(resource) == layerNamespace && time.Since(deleted.Time) < longestGrace {
			return nudge(ctx, t.hub, resource)
		}
		return nil
	}
	// An add-on ends with its vCluster. Uninstalling it first would hang on a broken one.
	if layerOf(resource) == layerAddOn || orphan && resource.GetKind() == "Release" {
		keep := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"deletionPolicy":"Orphan"}}`))
		if err := t.hub.Patch(ctx, resource, keep); err != nil {
			return err
		}
	}
	return t.hub.Delete(ctx, resource)
}
