// Package usage finds the Applications that depend on a cluster.
package fleet

import (
	"context"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Usage say what is deployed where. The content of the inventories is not needed.
type Usage struct {
	Applications v1beta1.ApplicationList
	Inventories  v1alpha1.ClusterInventoryList
}

// ReadUsage lists the records of every namespace. They may be a cache's own, and must not be changed.
func ReadUsage(ctx context.Context, hub client.Reader) (*Usage, error) {
	r := &Usage{}
	if err := hub.List(ctx, &r.Inventories, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	return r, hub.List(ctx, &r.Applications, client.UnsafeDisableDeepCopy)
}

// Users names the Applications that a cluster must stay joined for. One that
// holds delegated components counts under its parent's name.
//
// One that is being deleted counts only while the cluster answers. What Flotilla
// deployed then counts until it has gone. What KubeVela's own steps deployed counts
// until KubeVela has asked for it to go, which the phase shows: the Application may
// have created the cluster itself, and waiting longer would deadlock it.
func (r *Usage) Users(cluster string, reachable bool) []string {
	return r.ByCluster(reachable)[cluster]
}

// ByCluster returns the Users of every cluster that has any, in one pass.
func (r *Usage) ByCluster(reachable bool) map[string][]string {
	staying := map[string]bool{}
	for i := range r.Applications.Items {
		app := &r.Applications.Items[i]
		staying[app.Namespace+"/"+app.Name] = app.DeletionTimestamp == nil
	}
	users := map[string][]string{}
	add := func(cluster, user string) {
		if reachable || staying[user] {
			users[cluster] = append(users[cluster], user)
		}
	}
	for i := range r.Inventories.Items {
		inventory := &r.Inventories.Items[i]
		add(inventory.Spec.Cluster, inventory.Namespace+"/"+inventory.Spec.Application)
	}
	for i := range r.Applications.Items {
		app := &r.Applications.Items[i]
		parent, target, delegated := v1alpha1.DelegatedBy(app)
		if delegated && (reachable || app.DeletionTimestamp == nil) {
			add(target, app.Namespace+"/"+parent)
		}
		if app.DeletionTimestamp != nil && app.Status.Phase == common.ApplicationDeleting {
			continue
		}
		for _, applied := range app.Status.AppliedResources {
			if !delegated || applied.Cluster != target {
				add(applied.Cluster, app.Namespace+"/"+app.Name)
			}
		}
	}
	for cluster, names := range users {
		slices.Sort(names)
		users[cluster] = slices.Compact(names)
	}
	return users
}
