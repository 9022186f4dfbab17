package fleet

import (
	"context"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Usage records which Applications have deployed to which clusters. It does not need the content of the inventories.
type Usage struct {
	Applications v1beta1.ApplicationList
	Inventories  v1alpha1.ClusterInventoryList
}

// ReadUsage lists the Applications and ClusterInventories of every namespace. The objects may belong to a
// cache, so they must not be changed.
func ReadUsage(ctx context.Context, hub client.Reader) (*Usage, error) {
	r := &Usage{}
	if err := hub.List(ctx, &r.Inventories, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	return r, hub.List(ctx, &r.Applications, client.UnsafeDisableDeepCopy)
}

// Users returns the Applications that a cluster must stay joined for. An Application that runs delegated
// components is listed under its parent's name.
//
// An Application that is being deleted counts only while the cluster is reachable. Objects that Flotilla
// deployed then count until they are deleted. Objects that KubeVela's own steps deployed count only until
// KubeVela has requested their deletion, which the phase shows. The Application may have created the
// cluster itself, so waiting longer would be a deadlock.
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
