package rollout

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A urlDescriber words where a component answers, given the URL that its cluster reports.
type urlDescriber func(cluster, url string) string

// urlDescriber leaves out the URL of a vCluster that the hub does not publish, since nothing answers there.
func (r *Reconciler) urlDescriber(ctx context.Context) urlDescriber {
	return func(cluster, url string) string {
		if r.isUnpublishedVCluster(ctx, cluster) {
			return cluster + " (not published; use flotilla port-forward)"
		}
		return cluster + " at " + url
	}
}

// isUnpublishedVCluster goes by the registration first, because a hub with no vClusters does not serve their kind.
func (r *Reconciler) isUnpublishedVCluster(ctx context.Context, cluster string) bool {
	var registration v1alpha1.ClusterRegistration
	if r.cache.Get(ctx, types.NamespacedName{Name: cluster}, &registration) != nil {
		return false
	}
	owner := metav1.GetControllerOf(&registration)
	if owner == nil || owner.Kind != v1alpha1.KindVClusterEnvironment {
		return false
	}
	var env v1alpha1.VClusterEnvironment
	return r.cache.Get(ctx, types.NamespacedName{Name: owner.Name}, &env) == nil && env.Status.Published == nil
}
