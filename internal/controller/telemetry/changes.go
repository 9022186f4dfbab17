// Package changes follows objects in a manager's cache, for those who report on
// the controllers' work and take no part in it.
package telemetry

import (
	"context"

	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// followChanges calls a function for each update to an object of a kind. Only the leader
// does, so each is told once. The function must not change the objects.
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
