package rollout

import (
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// ProtectedKinds store data, or delete other objects when they are deleted. No edit, prune or rollback
// deletes one, unless a garbage-collect rule selects it.
var ProtectedKinds = []schema.GroupKind{
	{Kind: "PersistentVolumeClaim"}, {Kind: "PersistentVolume"}, {Kind: "Namespace"},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
}

// IsProtected reports whether an object is of one of the ProtectedKinds.
func IsProtected(ref v1alpha1.ObjectReference) bool {
	return slices.Contains(ProtectedKinds, ref.GroupVersionKind().GroupKind())
}

// IsContainerKind reports whether an object is a Namespace or a CustomResourceDefinition.
func IsContainerKind(ref v1alpha1.ObjectReference) bool {
	return IsProtected(ref) && (ref.Kind == "Namespace" || ref.Kind == "CustomResourceDefinition")
}

// OwnershipLabels returns the labels that identify the component and trait that an object belongs to. The
// rules of KubeVela's policies select by them.
func OwnershipLabels(c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject) map[string]string {
	if o.Trait == "" {
		return map[string]string{oam.LabelAppComponent: c.Name, oam.LabelOAMResourceType: oam.ResourceTypeWorkload, oam.WorkloadTypeLabel: c.Type}
	}
	return map[string]string{oam.LabelAppComponent: c.Name, oam.LabelOAMResourceType: oam.ResourceTypeTrait, oam.TraitTypeLabel: o.Trait}
}

// Selectable returns an object with only the fields that the rules of KubeVela's policies match.
func Selectable(c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetKind(o.Kind)
	object.SetName(o.Name)
	object.SetLabels(OwnershipLabels(c, o))
	return object
}

// GarbageCollectStrategy returns the policy's strategy for an object, or "". Orphan propagation counts as
// "never", because KubeVela never deletes such an object.
func GarbageCollectStrategy(policy velav1alpha1.GarbageCollectPolicySpec, c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject) velav1alpha1.GarbageCollectStrategy {
	if len(policy.Rules) == 0 {
		return ""
	}
	object := Selectable(c, o)
	if orphaned, _ := policy.FindDeleteOption(object); orphaned {
		return velav1alpha1.GarbageCollectStrategyNever
	}
	if strategy := policy.FindStrategy(object); strategy != nil {
		return *strategy
	}
	return ""
}

// hasStrategy reports whether an object has a strategy, under the current policy or under the one that it was
// planned with.
func hasStrategy(policy velav1alpha1.GarbageCollectPolicySpec, c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject, strategy velav1alpha1.GarbageCollectStrategy) bool {
	return o.GarbageCollect == string(strategy) || GarbageCollectStrategy(policy, c, o) == strategy
}

// IsRetained reports whether an object stays on its cluster when an edit, a prune or a rollback drops it.
func IsRetained(policy velav1alpha1.GarbageCollectPolicySpec, c v1alpha1.InventoryComponent, o v1alpha1.InventoryObject) bool {
	if policy.KeepLegacyResource ||
		hasStrategy(policy, c, o, velav1alpha1.GarbageCollectStrategyNever) ||
		hasStrategy(policy, c, o, velav1alpha1.GarbageCollectStrategyOnAppDelete) {
		return true
	}
	return IsProtected(o.ObjectReference) && GarbageCollectStrategy(policy, c, o) != velav1alpha1.GarbageCollectStrategyOnAppUpdate
}

// hasRemovable reports whether a cluster has anything dropped that is not retained.
func (d *decision) hasRemovable(cluster string) bool {
	policy := d.Application.GarbageCollect
	return slices.ContainsFunc(d.Clusters[cluster].Inventory.Dropped, func(c v1alpha1.InventoryComponent) bool {
		return c.Delegated && !policy.KeepLegacyResource ||
			slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return !IsRetained(policy, c, o) })
	})
}
