package telemetry

import (
	"context"

	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// followChanges calls a function for each update to an object of a kind. It runs only on the leader, so
// each update is reported once. The function must not change the objects.
func followChanges[T client.Object](mgr manager.Manager, kind T, changed func(before, after T)) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		informer, err := mgr.GetCache().GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			UpdateFunc: func(before, after any) { changed(before.(T), after.(T)) },
		})
		return err
	}))
}
