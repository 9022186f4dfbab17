package environment

import (
	"context"
	"reflect"
	"slices"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var releaseKind = schema.GroupVersionKind{Group: "helm.crossplane.io", Version: "v1beta1", Kind: "Release"}

// stopValues have Helm itself scale the control plane, so no upgrade can undo it. They go in the Release's field set,
// which overrides its other values. No CompositionRevision has that field, so Crossplane leaves it alone.
var stopValues = []any{
	map[string]any{"name": "controlPlane.statefulSet.highAvailability.replicas", "value": "0"},
	map[string]any{"name": "controlPlane.backingStore.etcd.deploy.statefulSet.highAvailability.replicas", "value": "0"},
}

func isStopValue(value any) bool {
	return slices.ContainsFunc(stopValues, func(stop any) bool { return reflect.DeepEqual(stop, value) })
}

func setValues(release *unstructured.Unstructured) []any {
	set, _, _ := unstructured.NestedSlice(release.Object, "spec", "forProvider", "set")
	return set
}

// stopsControlPlane reports whether a Release has the stopValues.
func stopsControlPlane(release *unstructured.Unstructured) bool {
	return slices.ContainsFunc(setValues(release), isStopValue)
}

// patchStopValues adds the stopValues to a Release, or removes them. Values that someone else has set stay.
func patchStopValues(ctx context.Context, hub client.Client, release *unstructured.Unstructured, stop bool) error {
	before, set := release.DeepCopy(), slices.DeleteFunc(setValues(release), isStopValue)
	if stop {
		set = append(set, stopValues...)
	}
	if len(set) == 0 {
		unstructured.RemoveNestedField(release.Object, "spec", "forProvider", "set")
	} else if err := unstructured.SetNestedSlice(release.Object, set, "spec", "forProvider", "set"); err != nil {
		return err
	}
	return hub.Patch(ctx, release, client.MergeFrom(before))
}

// scaleRelease has Helm stop or start a vCluster's control plane. It returns the Release's conditions if it already
// asked for that.
func scaleRelease(ctx context.Context, hub client.Client, env *v1alpha1.VClusterEnvironment, stop bool) (status xpv1.ConditionedStatus, _ error) {
	release := &unstructured.Unstructured{}
	release.SetGroupVersionKind(releaseKind)
	if err := hub.Get(ctx, client.ObjectKey{Name: "vcluster." + env.Name}, release); err != nil || !metav1.IsControlledBy(release, env) {
		return status, client.IgnoreNotFound(err)
	}
	if stopsControlPlane(release) != stop {
		return status, patchStopValues(ctx, hub, release, stop)
	}
	_ = fieldpath.Pave(release.Object).GetValueInto("status", &status) // Without a status, it is not ready.
	return status, nil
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
