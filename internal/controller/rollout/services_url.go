package rollout

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A urlDescriber returns the text that tells users where to reach a component, given the URL that its cluster reports.
type urlDescriber func(cluster, url string) string

// urlDescriber returns a urlDescriber that omits the URL of a vCluster that the hub does not publish, because
// that URL is unreachable.
func (r *Reconciler) urlDescriber(ctx context.Context) urlDescriber {
	return func(cluster, url string) string {
		if r.isUnpublishedVCluster(ctx, cluster) {
			return cluster + " (not published; use flotilla port-forward)"
		}
		return cluster + " at " + url
	}
}

// isUnpublishedVCluster reads the registration first, because a hub without vClusters does not serve the
// VClusterEnvironment kind.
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
