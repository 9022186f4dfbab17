package compositionmigration

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// migratedSuffix follows the old revision's name in the name of its copy. The name is
// predictable, so a repeated migration finds the copy that an interrupted one created.
const migratedSuffix = "-migrated"

var revisionKind = schema.GroupVersionKind{Group: "apiextensions.crossplane.io", Version: "v1", Kind: "CompositionRevision"}

func emptyObject(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// migratedCopy returns the replacement for a CompositionRevision, or nil if it needs none.
//
// Crossplane selects, numbers and adopts only the revisions that have the label
// crossplane.io/composition-name. The copy has no labels, so it is used only by an
// environment that names it, and it does not affect the numbers of later revisions.
func migratedCopy(old *unstructured.Unstructured) *unstructured.Unstructured {
	spec, changed := runtime.DeepCopyJSON(objectAt(old.Object, "spec")), false
	for _, step := range objectsAt(spec, "pipeline") {
		changed = migrateInput(objectAt(step, "input")) || changed
	}
	if !changed {
		return nil
	}
	migrated := emptyObject(revisionKind)
	migrated.SetName(old.GetName() + migratedSuffix)
	migrated.Object["spec"] = spec

	// The copy is deleted with the Composition, like the original, but is not controlled by it.
	owners := old.GetOwnerReferences()
	for i := range owners {
		owners[i].Controller, owners[i].BlockOwnerDeletion = nil, nil
	}
	migrated.SetOwnerReferences(owners)
	return migrated
}
