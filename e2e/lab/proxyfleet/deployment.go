package proxyfleet

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// A Deployment is an Application of the user's with one step, named ship.
type Deployment struct {
	User        *user.User
	Application string
}

// RolloutName returns the name of the Application's ClusterSetRollout.
func (d Deployment) RolloutName() string { return d.Application + "-ship" }

// Rollout reads its ClusterSetRollout.
func (d Deployment) Rollout(ctx context.Context) (*v1alpha1.ClusterSetRollout, error) {
	r := &v1alpha1.ClusterSetRollout{}
	return r, d.User.Hub.Get(ctx, types.NamespacedName{Namespace: user.Namespace, Name: d.RolloutName()}, r)
}

// Describe returns the status of the Application and its rollout, even if the context has ended.
func (d Deployment) Describe(ctx context.Context) string {
	ctx = context.WithoutCancel(ctx)
	app, err := d.User.Application(ctx, d.Application)
	if err != nil {
		return err.Error()
	}
	r, err := d.Rollout(ctx)
	if err != nil {
		return user.Describe(app) + "\n" + err.Error()
	}
	status, _ := yaml.Marshal(r.Status) // Encoding an object that was just decoded cannot fail.
	return fmt.Sprintf("%s\nthe rollout of %s, at generation %d:\n%s", user.Describe(app), r.Spec.Revision, r.Generation, status)
}

func (d Deployment) inventories() []client.ListOption {
	return []client.ListOption{client.InNamespace(user.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: d.Application}}
}

// WatchInventories adds its ClusterInventories to a stream.
func (d Deployment) WatchInventories(ctx context.Context, s Stream) error {
	return s.Watch(ctx, d.User.Hub, &v1alpha1.ClusterInventoryList{}, d.inventories()...)
}

// Inventories returns its ClusterInventories, by cluster.
func (d Deployment) Inventories(ctx context.Context) (map[string]v1alpha1.ClusterInventory, error) {
	var list v1alpha1.ClusterInventoryList
	err := d.User.Hub.List(ctx, &list, d.inventories()...)
	inventories := map[string]v1alpha1.ClusterInventory{}
	for _, inventory := range list.Items {
		inventories[inventory.Spec.Cluster] = inventory
	}
	return inventories, err
}
