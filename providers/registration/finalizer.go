package registration

import (
	"context"

	"github.com/crossplane/crossplane-runtime/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/finalizer"
)

// newFinalizer replaces crossplane-runtime's finalizer, which updates the whole object. That would
// rewrite a duration of 5m as 5m0s, which is a new generation, and drop the status that Observe has just set.
func newFinalizer(hub client.Client) resource.Finalizer {
	return resource.FinalizerFns{
		AddFinalizerFn: func(ctx context.Context, object resource.Object) error {
			return finalizer.Add(ctx, hub, object, managed.FinalizerName)
		},
		RemoveFinalizerFn: func(ctx context.Context, object resource.Object) error {
			return finalizer.Remove(ctx, hub, object, managed.FinalizerName)
		},
	}
}
