package migration

import (
	"context"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// In 0.3.0 a step applied its own ClusterSetRollout, and a finalizer on that object blocked the
// Application's deletion until its children were gone. An Application that was already being deleted
// during the upgrade cannot get a new finalizer, so it keeps relying on the old one.

func hasOldFinalizer(object *v1alpha1.ClusterSetRollout) bool {
	return controllerutil.ContainsFinalizer(object, v1alpha1.FinalizerWorkloads)
}

// ReleaseRollouts removes 0.3.0's finalizer from an Application's rollouts.
func (c Clients) ReleaseRollouts(ctx context.Context, rollouts []*v1alpha1.ClusterSetRollout) error {
	for _, object := range rollouts {
		if controllerutil.RemoveFinalizer(object, v1alpha1.FinalizerWorkloads) {
			if err := c.Hub.Update(ctx, object); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// takeRollouts removes the rollouts from KubeVela's trackers once the Application has its own finalizer.
// KubeVela would otherwise delete them too early, as soon as the Application is deleted.
func (c Clients) takeRollouts(ctx context.Context, app *v1beta1.Application, rollouts []*v1alpha1.ClusterSetRollout) error {
	if !controllerutil.ContainsFinalizer(app, v1alpha1.FinalizerWorkloads) || !slices.ContainsFunc(rollouts, hasOldFinalizer) {
		return nil
	}
	trackers, err := kubevela.ReadTrackers(ctx, c.Live, app)
	if err != nil {
		return err
	}
	tracked := slices.DeleteFunc(trackers.All(), func(o kubevela.Tracked) bool {
		return o.GroupVersionKind() != v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterSetRollout)
	})
	if err := trackers.Untrack(ctx, c.Hub, tracked); err != nil {
		return err
	}
	return c.ReleaseRollouts(ctx, rollouts)
}
