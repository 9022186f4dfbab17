// Package finalizer adds a finalizer to an object, or removes one. It writes only metadata.finalizers.
//
// It patches the object, because an update would drop the fields that the Go type does not
// have, and would rewrite a duration such as 5m as 5m0s, which changes the spec.
package finalizer

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Add adds a finalizer to an object, unless the object has it already.
//
// It returns a NotFound error if the object has been deleted since it was read, and a Conflict
// error if it has changed. The caller must then create nothing for the object, because
// no finalizer would make sure that it is cleaned up.
func Add(ctx context.Context, c client.Writer, object client.Object, name string) error {
	return patch(ctx, c, object, name, controllerutil.AddFinalizer)
}

// Remove removes a finalizer from an object, if the object has it. It returns a Conflict
// error if the object has changed since it was read, and nil if it no longer exists.
func Remove(ctx context.Context, c client.Writer, object client.Object, name string) error {
	return client.IgnoreNotFound(patch(ctx, c, object, name, controllerutil.RemoveFinalizer))
}

// patch updates only the finalizers and the resource version of the caller's object, and only
// on success, so that a status which the caller has not yet written is not lost.
func patch(ctx context.Context, c client.Writer, object client.Object, name string, change func(client.Object, string) bool) error {
	changed := object.DeepCopyObject().(client.Object)
	if !change(changed, name) {
		return nil
	}
	// A merge patch replaces the whole list. Without the lock it could undo another controller's change.
	if err := c.Patch(ctx, changed, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	object.SetFinalizers(changed.GetFinalizers())
	object.SetResourceVersion(changed.GetResourceVersion())
	return nil
}
