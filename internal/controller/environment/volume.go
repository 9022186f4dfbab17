package environment

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const volumePath = "values.controlPlane.statefulSet.persistence.volumeClaim"

// A Volume has the volume settings in a vCluster's values. An empty field means no change.
type Volume struct {
	Size         string `json:"size"`
	StorageClass string `json:"storageClass"`
}

// VolumeOf returns the volume settings in the values of vCluster's chart.
func VolumeOf(values *runtime.RawExtension) Volume {
	var parsed struct {
		ControlPlane struct {
			StatefulSet struct {
				Persistence struct {
					VolumeClaim Volume `json:"volumeClaim"`
				} `json:"persistence"`
			} `json:"statefulSet"`
		} `json:"controlPlane"`
	}
	if values != nil {
		_ = json.Unmarshal(values.Raw, &parsed) // The composition function reports a value of the wrong type.
	}
	return parsed.ControlPlane.StatefulSet.Persistence.VolumeClaim
}

// Claims returns the claims of a vCluster's control plane, one for each replica.
func Claims(ctx context.Context, hub client.Reader, cluster string) ([]corev1.PersistentVolumeClaim, error) {
	var claims corev1.PersistentVolumeClaimList
	err := hub.List(ctx, &claims, client.InNamespace(v1alpha1.HostNamespace(cluster)), client.MatchingLabels{labelApp: appVCluster, labelRelease: cluster})
	return claims.Items, err
}

// CheckChange returns an error if a claim cannot be changed from one Volume to this one. class is the claim's
// StorageClass, and is empty if it has none.
func (v Volume) CheckChange(from Volume, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) error {
	name, className := client.ObjectKeyFromObject(claim), ptr.Deref(claim.Spec.StorageClassName, "")
	if v.StorageClass != from.StorageClass && v.StorageClass != "" && v.StorageClass != className {
		return fmt.Errorf("%s.storageClass: the claim %s has the StorageClass %q, which cannot change; keep that, or create another vCluster", volumePath, name, className)
	}
	if v.Size == from.Size || v.Size == "" {
		return nil
	}
	size, err := resource.ParseQuantity(v.Size)
	if err != nil {
		return fmt.Errorf("%s.size: %q is not a size; write one such as 10Gi", volumePath, v.Size)
	}
	switch current := claim.Spec.Resources.Requests.Storage(); {
	case size.Cmp(*current) < 0:
		return fmt.Errorf("%s.size: the claim %s has %s, and cannot shrink; set at least that, or remove size", volumePath, name, current)
	case size.Cmp(*current) > 0 && !ptr.Deref(class.AllowVolumeExpansion, false):
		return fmt.Errorf("%s.size: the claim %s cannot grow, because its StorageClass %q does not set allowVolumeExpansion; keep the size %s", volumePath, name, className, current)
	}
	return nil
}

// grow raises a claim's request to the size, if it is below that.
func (v Volume) grow(claim *corev1.PersistentVolumeClaim) {
	size, err := resource.ParseQuantity(v.Size)
	if err == nil && claim.Status.Phase == corev1.ClaimBound && size.Cmp(*claim.Spec.Resources.Requests.Storage()) > 0 {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = size
	}
}
