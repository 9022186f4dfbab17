package main

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// chartVolumeSize is the default of vCluster's chart.
const chartVolumeSize = "5Gi"

func volumeValue(key string) []string {
	return []string{"controlPlane", "statefulSet", "persistence", "volumeClaim", key}
}

func volumeSetting(values tree, key string) string {
	setting, _ := lookup(values, volumeValue(key)...).(string)
	return setting
}

// A claim is a PersistentVolumeClaim, or the StatefulSet's template for one.
type claim struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		StorageClassName string `json:"storageClassName"`
		Resources        struct {
			Requests storage `json:"requests"`
		} `json:"resources"`
	} `json:"spec"`
	Status struct {
		Capacity   storage    `json:"capacity"`
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

type storage struct {
	Size resource.Quantity `json:"storage"`
}

// withInstalledVolume sets the volume's size and class to those that the StatefulSet has, because Helm
// cannot change them. Flotilla's controller expands the claim instead.
func (o observation) withInstalledVolume(values tree) tree {
	templates := o.controlPlane.Spec.VolumeClaimTemplates
	if len(templates) == 0 || lookup(values, "controlPlane", "statefulSet", "persistence", "volumeClaimTemplates") != nil {
		return values
	}
	// If the Release's value is equivalent, keep it exactly as written: any change restarts the vCluster.
	installed, template := o.releases[nameVCluster].Spec.ForProvider.Values, templates[0].Spec
	size, class := lookup(installed, volumeValue("size")...), lookup(installed, volumeValue("storageClass")...)
	if released, err := resource.ParseQuantity(cmp.Or(volumeSetting(installed, "size"), chartVolumeSize)); err != nil || !released.Equal(template.Resources.Requests.Size) {
		size = template.Resources.Requests.Size.String()
	}
	if volumeSetting(installed, "storageClass") != template.StorageClassName {
		class = template.StorageClassName
	}
	return with(with(values, size, volumeValue("size")...), class, volumeValue("storageClass")...)
}

// withRetainedClaim replaces the retention policy Delete, which earlier CompositionRevisions set and under
// which the StatefulSet owns its claim. The replacement restarts the vCluster, so it waits for another
// change that restarts it anyway. Until then, an admission policy protects the claim.
func (r release) withRetainedClaim(spec releaseSpec) releaseSpec {
	path, values := volumeValue("retentionPolicy"), spec.ForProvider.Values
	if lookup(values, path...) != "Delete" {
		return spec
	}
	spec.ForProvider.Values = with(values, lookup(r.Spec.ForProvider.Values, path...), path...)
	if spec.digest() != r.Spec.digest() {
		spec.ForProvider.Values = with(values, "Retain", path...)
	}
	return spec
}

// volumeProgress reports whether the claims differ from the spec, and how.
func (o observation) volumeProgress() (progress, bool) {
	class := volumeSetting(o.env.Spec.Values, "storageClass")
	size, _ := resource.ParseQuantity(volumeSetting(o.env.Spec.Values, "size")) // If no size is set, any size is enough.
	for _, c := range o.claims {
		name := c.Metadata.Namespace + "/" + c.Metadata.Name
		switch capacity := c.Status.Capacity.Size; {
		case class != "" && class != c.Spec.StorageClassName:
			return progress{Stage: stageVCluster, Failed: true, Message: fmt.Sprintf(
				"the claim %s has the StorageClass %q, which cannot change; remove storageClass from values", name, c.Spec.StorageClassName)}, true
		case !capacity.IsZero() && capacity.Cmp(size) < 0:
			message := fmt.Sprintf("waiting for the claim %s to grow from %s to %s", name, &capacity, &size)
			if c.Spec.Resources.Requests.Size.Cmp(size) < 0 {
				message += ", which its StorageClass must allow"
			}
			for _, condition := range c.Status.Conditions {
				message = joinMessages(message, strings.TrimSuffix(condition.Message, "."))
			}
			return progress{Stage: stageVCluster, Message: message, unwatched: true}, true
		}
	}
	return progress{}, false
}
