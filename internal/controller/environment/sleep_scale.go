package environment

import (
	"context"
	"slices"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var releaseKind = schema.GroupVersionKind{Group: "helm.crossplane.io", Version: "v1beta1", Kind: "Release"}

// Helm itself scales the control plane, so no upgrade can undo it. The values go in the Release's field set, which
// overrides its other values. No CompositionRevision has that field, so Crossplane leaves it alone.
const (
	patchStop = `{"spec":{"forProvider":{"set":[
		{"name":"controlPlane.statefulSet.highAvailability.replicas","value":"0"},
		{"name":"controlPlane.backingStore.etcd.deploy.statefulSet.highAvailability.replicas","value":"0"}]}}}`
	patchStart = `{"spec":{"forProvider":{"set":null}}}`
)

// scaleRelease has Helm stop or start a vCluster's control plane. It returns the Release's conditions if it already
// asked for that.
func scaleRelease(ctx context.Context, hub client.Client, env *v1alpha1.VClusterEnvironment, stop bool) (status xpv1.ConditionedStatus, _ error) {
	release := &unstructured.Unstructured{}
	release.SetGroupVersionKind(releaseKind)
	if err := hub.Get(ctx, client.ObjectKey{Name: "vcluster." + env.Name}, release); err != nil || !metav1.IsControlledBy(release, env) {
		return status, client.IgnoreNotFound(err)
	}
	if set, _, _ := unstructured.NestedSlice(release.Object, "spec", "forProvider", "set"); len(set) > 0 == stop {
		_ = fieldpath.Pave(release.Object).GetValueInto("status", &status) // Without a status, it is not ready.
		return status, nil
	}
	patch := patchStart
	if stop {
		patch = patchStop
	}
	return status, hub.Patch(ctx, release, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// deleteSyncedPods deletes the pods that a vCluster has synced to the hub, as vcluster pause does. It waits until
// the control plane has stopped, because that would create them again.
func (s *sleeper) deleteSyncedPods(ctx context.Context, cluster string) (stopped, gone bool, _ error) {
	pods, inNamespace := &metav1.PartialObjectMetadataList{}, client.InNamespace(v1alpha1.HostNamespace(cluster))
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	if err := s.live.List(ctx, pods, inNamespace); err != nil {
		return false, false, err
	}
	isSynced := func(pod metav1.PartialObjectMetadata) bool { return pod.Labels[v1alpha1.LabelSyncedBy] == cluster }
	if slices.ContainsFunc(pods.Items, func(pod metav1.PartialObjectMetadata) bool {
		return !isSynced(pod) && pod.Labels[labelRelease] == cluster
	}) {
		return false, false, nil
	}
	if slices.ContainsFunc(pods.Items, func(pod metav1.PartialObjectMetadata) bool { return isSynced(pod) && pod.DeletionTimestamp == nil }) {
		return true, false, s.hub.DeleteAllOf(ctx, &corev1.Pod{}, inNamespace, client.MatchingLabels{v1alpha1.LabelSyncedBy: cluster})
	}
	return true, !slices.ContainsFunc(pods.Items, isSynced), nil
}
