package fleet

import (
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// A Deployment is an Application of the user's with one step, named ship.
type Deployment struct {
	User        *user.User
	Application string
}

// RolloutName names its ClusterSetRollout.
func (d Deployment) RolloutName() string { return d.Application + "-ship" }

// Rollout reads its ClusterSetRollout.
func (d Deployment) Rollout(ctx context.Context) (*v1alpha1.ClusterSetRollout, error) {
	r := &v1alpha1.ClusterSetRollout{}
	return r, d.User.Hub.Get(ctx, types.NamespacedName{Namespace: user.Namespace, Name: d.RolloutName()}, r)
}

// Describe says how the Application and its rollout stand, even if the context has ended.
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
	status, _ := yaml.Marshal(r.Status) // It was JSON a moment ago.
	return fmt.Sprintf("%s\nthe rollout of %s, at generation %d:\n%s", user.Describe(app), r.Spec.Revision, r.Generation, status)
}

func (d Deployment) children() []client.ListOption {
	return []client.ListOption{client.InNamespace(user.Namespace), client.MatchingLabels{v1alpha1.LabelParent: d.Application}}
}

// WatchChildren adds its child Applications to a stream.
func (d Deployment) WatchChildren(ctx context.Context, s Stream) error {
	return s.Watch(ctx, d.User.Hub, &v1beta1.ApplicationList{}, d.children()...)
}

// Generations returns, by cluster, how many specs its child has had.
func (d Deployment) Generations(ctx context.Context) (map[string]int64, error) {
	var children v1beta1.ApplicationList
	err := d.User.Hub.List(ctx, &children, d.children()...)
	generations := map[string]int64{}
	for _, child := range children.Items {
		generations[ClusterOf(&child)] = child.Generation
	}
	return generations, err
}

// ClusterOf names the cluster that a child deploys to.
func ClusterOf(child *v1beta1.Application) string { return child.Labels[v1alpha1.LabelCluster] }

// Finished reports whether KubeVela has found a child's present spec healthy.
func Finished(child *v1beta1.Application) bool {
	return child.Status.ObservedGeneration == child.Generation && workflow.Succeeded(child)
}
