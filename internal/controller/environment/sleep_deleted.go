package environment

import (
	"context"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// deletedApplicationsOn returns the Applications that are being deleted, and still have workloads on a cluster. If
// their namespace is being deleted too, they have no rollouts left to keep the cluster awake.
func (s *sleeper) deletedApplicationsOn(ctx context.Context, cluster string) (deleted []client.ObjectKey, _ error) {
	var inventories v1alpha1.ClusterInventoryList
	if err := s.hub.List(ctx, &inventories, client.MatchingFields{indexInventoryCluster: cluster}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for _, inventory := range inventories.Items {
		key, app := client.ObjectKey{Namespace: inventory.Namespace, Name: inventory.Spec.Application}, &v1beta1.Application{}
		if err := s.hub.Get(ctx, key, app); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if app.DeletionTimestamp != nil {
			deleted = append(deleted, key)
		}
	}
	return deleted, nil
}

func inventoryCluster(inventory client.Object) []string {
	return []string{inventory.(*v1alpha1.ClusterInventory).Spec.Cluster}
}

// clustersOfDeleted maps an Application that is being deleted to the clusters that have its workloads.
func (s *sleeper) clustersOfDeleted(ctx context.Context, app client.Object) (requests []ctrl.Request) {
	if app.GetDeletionTimestamp() == nil {
		return nil
	}
	var inventories v1alpha1.ClusterInventoryList
	if err := s.hub.List(ctx, &inventories, client.InNamespace(app.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the vClusters to wake for a deleted Application", "application", client.ObjectKeyFromObject(app))
	}
	for _, inventory := range inventories.Items {
		if inventory.Spec.Application == app.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Name: inventory.Spec.Cluster}})
		}
	}
	return requests
}

// emptiedCluster maps the deletion of an inventory to its cluster.
var emptiedCluster = handler.Funcs{
	DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
		queue.Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: e.Object.(*v1alpha1.ClusterInventory).Spec.Cluster}})
	},
}
