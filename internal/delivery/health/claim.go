package health

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// annotationSelectedNode is set by the scheduler once a claim has its first consumer.
const annotationSelectedNode = "volume.kubernetes.io/selected-node"

// claim treats a pending claim as ready unless it is clearly stuck. Its consumer may be
// deployed after it, and a pod that mounts an unbound claim is not ready anyway.
func (c checker) claim(ctx context.Context, claim *corev1.PersistentVolumeClaim, _ Result) Result {
	name := ptr.Deref(claim.Spec.StorageClassName, "")
	switch {
	case claim.Status.Phase == corev1.ClaimLost:
		return failed("its volume %s is lost", claim.Spec.VolumeName)
	case claim.Status.Phase == corev1.ClaimBound, name == "":
		return Result{}
	}
	class, err := c.cluster().StorageV1().StorageClasses().Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		return Result{}
	case apierrors.IsNotFound(err):
		return waiting("it is not bound, because StorageClass %s does not exist", name)
	case err != nil:
		return waiting("it is not bound, and the cluster did not answer for StorageClass %s", name)
	case ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer && claim.Annotations[annotationSelectedNode] == "":
		return Result{}
	default:
		return waiting("it is not bound, because StorageClass %s has not provided a volume yet", name)
	}
}
