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
	"github.com/flotilla-oam/flotilla/internal/controller/finalizer"
)

const (
	finalizerName = "flotilla.oam.dev/teardown"
	pollInterval  = time.Second

	// longestGrace is the termination grace period of Knative's activator.
	longestGrace = 10 * time.Minute
)

// A teardown deletes an environment's resources layer by layer. Crossplane would remove the environment at once,
// and delete them all together. The finalizer keeps the environment until the last one is deleted, so that its
// name cannot be used again while the old volume exists.
type teardown struct {
	hub client.Client
	// chartObjects is a cache of only the objects of vCluster's chart.
	chartObjects client.Reader
}

// Reconcile adds the finalizer to a live environment, and deletes the next layer of one that is being deleted.
func (t *teardown) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	env := &v1alpha1.VClusterEnvironment{}
	if err := t.hub.Get(ctx, req.NamespacedName, env); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if env.DeletionTimestamp == nil {
		return ctrl.Result{}, ignoreStale(finalizer.Add(ctx, t.hub, env, finalizerName))
	}
	// A deletion with --cascade=orphan keeps the resources.
	if controllerutil.ContainsFinalizer(env, metav1.FinalizerOrphanDependents) {
		return ctrl.Result{}, t.finish(ctx, env)
	}

	remaining, err := t.remaining(ctx, env)
	if err != nil {
		return ctrl.Result{}, err
	}
	orphan := isOrphaning(env)
	top := topLayer(remaining)
	switch {
	case len(top) == 0: // The garbage collector may also have orphaned them already.
		return ctrl.Result{}, t.finish(ctx, env)
	case orphan && layerOf(top[0]) == layerNamespace:
		// A finalizer cannot be added to an object that is being deleted, but a second deletion can change its propagation
		// policy.
		return ctrl.Result{}, client.IgnoreNotFound(t.hub.Delete(ctx, env,
			client.PropagationPolicy(metav1.DeletePropagationOrphan), client.Preconditions{UID: &env.UID}))
	}
	if orphan {
		if why, err := t.awaitsWaking(ctx, top[0]); err != nil {
			return ctrl.Result{}, err
		} else if why != "" {
			return t.report(ctx, env, why)
		}
	}
	for _, resource := range top {
		if err := t.delete(ctx, resource, orphan); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, fmt.Errorf("cannot delete %s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
	}
	return t.report(ctx, env, waitingFor(top[0]))
}

func isOrphaning(env *v1alpha1.VClusterEnvironment) bool { return env.Spec.DeletionPolicy == "Orphan" }

// finish lets an environment go that has no resources left to delete.
func (t *teardown) finish(ctx context.Context, env *v1alpha1.VClusterEnvironment) error {
	if err := t.startOrphan(ctx, env); err != nil {
		return fmt.Errorf("cannot start the orphaned vCluster %s: %w", env.Name, err)
	}
	return ignoreStale(finalizer.Remove(ctx, t.hub, env, finalizerName))
}

// report writes what the deletion waits for, and asks to be called again.
func (t *teardown) report(ctx context.Context, env *v1alpha1.VClusterEnvironment, message string) (ctrl.Result, error) {
	if message != env.Status.Message {
		before := env.DeepCopy()
		env.Status.Stage, env.Status.Message = "Deleting", message
		if err := t.hub.Status().Patch(ctx, env, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	return ctrl.Result{RequeueAfter: pollInterval}, nil
}

// ignoreStale ignores a write that failed because the object has changed or is deleted. That change triggers its own reconcile.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// remaining returns the composed resources that still exist and that the environment owns. It checks the owner,
// because anyone who can write the spec can write the references.
func (t *teardown) remaining(ctx context.Context, env *v1alpha1.VClusterEnvironment) ([]*unstructured.Unstructured, error) {
	var remaining []*unstructured.Unstructured
	for _, ref := range env.Spec.Crossplane.ResourceRefs {
		if ref.Namespace != "" {
			continue // A namespaced resource is deleted, or kept, with its namespace.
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

func (t *teardown) delete(ctx context.Context, resource *unstructured.Unstructured, orphan bool) error {
	if deleted := resource.GetDeletionTimestamp(); deleted != nil {
		// Without a trigger, the namespace controller waits for half of the pods' longest grace period, though they stop
		// within seconds.
		if layerOf(resource) == layerNamespace && time.Since(deleted.Time) < longestGrace {
			return triggerReconcile(ctx, t.hub, resource)
		}
		return nil
	}
	// An add-on is deleted with its vCluster, so it is orphaned here. Uninstalling it would hang if the vCluster is
	// broken. It is also resumed, because provider-helm never releases one that was paused for a sleep.
	if layerOf(resource) == layerAddOn || orphan && resource.GetKind() == "Release" {
		keep := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"crossplane.io/paused":null}},"spec":{"deletionPolicy":"Orphan"}}`))
		if err := t.hub.Patch(ctx, resource, keep); err != nil {
			return err
		}
	}
	return t.hub.Delete(ctx, resource)
}
