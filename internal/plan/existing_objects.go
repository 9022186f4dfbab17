package plan

import (
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"github.com/oam-dev/kubevela/pkg/policy"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// existingObjectPolicies holds KubeVela's policies for objects that may already exist on the cluster. The manifest of
// such an object does not have to be complete.
type existingObjectPolicies struct {
	readOnly *velav1alpha1.ReadOnlyPolicySpec
	shared   *velav1alpha1.SharedResourcePolicySpec
	takeOver *velav1alpha1.TakeOverPolicySpec
}

// existingObjectPoliciesOf reads the policies of an Application. It skips one that
// cannot be read, because delivery refuses that.
func existingObjectPoliciesOf(app *v1beta1.Application) (e existingObjectPolicies) {
	e.readOnly, _ = policy.ParsePolicy[velav1alpha1.ReadOnlyPolicySpec](app)
	e.shared, _ = policy.ParsePolicy[velav1alpha1.SharedResourcePolicySpec](app)
	e.takeOver, _ = policy.ParsePolicy[velav1alpha1.TakeOverPolicySpec](app)
	return e
}

// mayExist reports whether the object may already exist on the cluster, with more fields than its manifest has.
func (e existingObjectPolicies) mayExist(part Part, o Object) bool {
	if e == (existingObjectPolicies{}) {
		return false
	}
	object := forSelectors(part, o)
	return e.readOnly != nil && e.readOnly.FindStrategy(object) || e.shared != nil && e.shared.FindStrategy(object) ||
		e.takeOver != nil && e.takeOver.FindStrategy(object)
}

// isReadOnly reports whether a read-only policy selects the object, so that its manifest is never applied.
func (e existingObjectPolicies) isReadOnly(part Part, o Object) bool {
	return e.readOnly != nil && e.readOnly.FindStrategy(forSelectors(part, o))
}

// forSelectors returns an object with only the fields that the policies' selectors read.
func forSelectors(part Part, o Object) *unstructured.Unstructured {
	labels := map[string]string{oam.LabelAppComponent: part.Spec.Name, oam.LabelOAMResourceType: oam.ResourceTypeWorkload, oam.WorkloadTypeLabel: part.Spec.Type}
	if o.Trait != "" {
		labels = map[string]string{oam.LabelAppComponent: part.Spec.Name, oam.LabelOAMResourceType: oam.ResourceTypeTrait, oam.TraitTypeLabel: o.Trait}
	}
	object := &unstructured.Unstructured{}
	object.SetKind(o.Final.GetKind())
	object.SetName(o.Final.GetName())
	object.SetLabels(labels)
	return object
}

// markPartial marks the objects whose manifests may be incomplete, so that only the fields they have are validated.
func (e existingObjectPolicies) markPartial(parts []Part) {
	for _, part := range parts {
		for i, o := range part.Objects {
			part.Objects[i].partial = e.mayExist(part, o)
		}
	}
}
