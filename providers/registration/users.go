package registration

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/child"
)

// users names the Applications that a cluster must stay joined for. A child
// counts under its parent's name.
//
// One that is being deleted counts until KubeVela has asked for all of its
// objects to go, which the phase shows, or until the cluster stops answering.
// Waiting longer would deadlock an Application that created the cluster itself.
func users(apps []v1beta1.Application, cluster string, reachable bool) []string {
	var names []string
	for i := range apps {
		app := &apps[i]
		if app.DeletionTimestamp != nil && (app.Status.Phase == common.ApplicationDeleting || !reachable) {
			continue
		}
		if parent, target, isChild := child.Identify(app); isChild && target == cluster {
			names = append(names, app.Namespace+"/"+parent)
		} else if slices.ContainsFunc(app.Status.AppliedResources, func(r common.ClusterObjectReference) bool { return r.Cluster == cluster }) {
			names = append(names, app.Namespace+"/"+app.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
