package environment

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// awaitsWaking returns why a resource must not be deleted yet with the deletion policy Orphan, or "". The
// registration of a vCluster that has slept stays until it has been started, because nothing could start it later.
func (t *teardown) awaitsWaking(ctx context.Context, resource *unstructured.Unstructured) (string, error) {
	var r v1alpha1.ClusterRegistration
	if layerOf(resource) != layerRegistration || runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Object, &r) != nil ||
		r.DeletionTimestamp != nil || r.SleepState().Phase == "" {
		return "", nil
	}
	if r.SleepState().Phase.Dormant() {
		return "waking it, so that it is left running", nil
	}
	// Waking has a time limit, so a vCluster may count as awake although Helm has not started it.
	var set appsv1.StatefulSet
	if err := t.chartObjects.Get(ctx, client.ObjectKey{Namespace: v1alpha1.HostNamespace(r.Name), Name: r.Name}, &set); err != nil || ptr.Deref(set.Spec.Replicas, 1) > 0 {
		return "", client.IgnoreNotFound(err)
	}
	return fmt.Sprintf("Helm has not started it after its sleep; see why on the Release vcluster.%s, or run kubectl scale statefulset %[1]s --namespace %s --replicas 1",
		r.Name, set.Namespace), nil
}

// startOrphan has Helm start a vCluster that was asleep when it was deleted with --cascade=orphan, and resumes its
// add-ons. The Releases outlive the environment, so it need not wait.
func (t *teardown) startOrphan(ctx context.Context, env *v1alpha1.VClusterEnvironment) error {
	release, err := t.orphanedRelease(ctx, env, "vcluster."+env.Name)
	if release == nil || !stopsControlPlane(release) {
		return err
	}
	resume := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"crossplane.io/paused":null}}}`))
	for _, ref := range env.Spec.Crossplane.ResourceRefs {
		if ref.Kind != releaseKind.Kind || !strings.HasPrefix(ref.Name, release.GetName()+".") {
			continue
		}
		addOn, err := t.orphanedRelease(ctx, env, ref.Name)
		if addOn != nil {
			err = t.hub.Patch(ctx, addOn, resume)
		}
		if err != nil {
			return err
		}
	}
	return patchStopValues(ctx, t.hub, release, false)
}

// orphanedRelease returns a Release, or nil if it is missing or someone else's. The garbage collector may already
// have removed its owner.
func (t *teardown) orphanedRelease(ctx context.Context, env *v1alpha1.VClusterEnvironment, name string) (*unstructured.Unstructured, error) {
	release := &unstructured.Unstructured{}
	release.SetGroupVersionKind(releaseKind)
	switch err := t.hub.Get(ctx, client.ObjectKey{Name: name}, release); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, err
	case metav1.GetControllerOf(release) != nil && !metav1.IsControlledBy(release, env):
		return nil, nil
	}
	return release, nil
}
