package diagnosis

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

// FixNoDefaultClass is the fix for a hub that has no default StorageClass.
const FixNoDefaultClass = "run kubectl annotate --overwrite storageclass NAME storageclass.kubernetes.io/is-default-class=true"

// DefaultClass returns the StorageClass that a claim gets if it names none. If there
// are several defaults, Kubernetes uses the newest.
func DefaultClass(classes []storagev1.StorageClass) (newest storagev1.StorageClass, found bool) {
	for _, c := range classes {
		isDefault := c.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" || c.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
		if isDefault && (!found || c.CreationTimestamp.After(newest.CreationTimestamp.Time)) {
			newest, found = c, true
		}
	}
	return newest, found
}

func (f Facts) unboundClaim(pod *corev1.Pod) Cause {
	for _, claim := range f.Claims {
		mounted := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		})
		if !mounted || claim.Status.Phase == corev1.ClaimBound {
			continue
		}
		if why := f.whyUnbound(&claim); why != "" {
			return newCause(ClaimUnbound, "the claim %s/%s is not bound, because %s", claim.Namespace, claim.Name, why)
		}
	}
	return Cause{}
}

// whyUnbound explains why a claim is not bound. It returns an empty string while binding is progressing normally.
func (f Facts) whyUnbound(claim *corev1.PersistentVolumeClaim) string {
	if claim.Status.Phase == corev1.ClaimLost {
		return "its volume " + claim.Spec.VolumeName + " is lost"
	}
	if claim.Spec.StorageClassName == nil {
		if _, found := DefaultClass(f.Classes); found {
			return "" // Kubernetes is about to set the default class on the claim.
		}
		return "the hub has no default StorageClass; " + FixNoDefaultClass
	}
	name := *claim.Spec.StorageClassName
	if name == "" {
		return "it asks for a volume with no StorageClass, and no such PersistentVolume matches it; create one, or set a StorageClass"
	}
	i := slices.IndexFunc(f.Classes, func(c storagev1.StorageClass) bool { return c.Name == name })
	if i < 0 {
		return "the hub has no StorageClass " + name
	}
	class := f.Classes[i]
	awaitsNode := ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer && claim.Annotations["volume.kubernetes.io/selected-node"] == ""
	if awaitsNode || f.Now.Sub(claim.CreationTimestamp.Time) < slowStartTime {
		return ""
	}
	if event, found := latestEvent(f.Warnings, "ProvisioningFailed", involves(claim)); found {
		return "the provisioner " + class.Provisioner + " fails: " + event.Message
	}
	return "the provisioner " + class.Provisioner + " of the StorageClass " + name + " has not created a volume; check that it is installed and running"
}
