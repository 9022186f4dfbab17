package child

import (
	"encoding/json"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/workflow"
)

const markerTrait = "flotilla-marker"

// addMarkers makes changes reach components that a garbage-collect policy keeps.
//
// KubeVela does not apply a healthy component whose objects it already tracks,
// and it tracks kept objects across revisions. Such a component would stay as it
// first was, and be reported complete. So each gets an object that is not kept.
func addMarkers(child *v1beta1.Application) {
	i := slices.IndexFunc(child.Spec.Policies, func(p v1beta1.AppPolicy) bool { return p.Type == velav1alpha1.GarbageCollectPolicyType })
	var policy velav1alpha1.GarbageCollectPolicySpec
	if i < 0 || json.Unmarshal(workflow.Raw(child.Spec.Policies[i].Properties), &policy) != nil || len(policy.Rules) == 0 {
		return // KubeVela itself reports a policy that it cannot read.
	}
	// The first rule that matches counts.
	policy.Rules = slices.Insert(policy.Rules, 0, velav1alpha1.GarbageCollectPolicyRule{
		Selector: velav1alpha1.ResourcePolicyRuleSelector{TraitTypes: []string{markerTrait}},
		Strategy: velav1alpha1.GarbageCollectStrategyOnAppUpdate,
	})
	child.Spec.Policies[i].Properties = properties(policy)
	for j := range child.Spec.Components {
		c := &child.Spec.Components[j]
		marker := common.ApplicationTrait{Type: markerTrait, Properties: properties(map[string]string{"name": child.Name + "-" + digest([]byte(c.Name))[:8]})}
		c.Traits = append(slices.Clone(c.Traits), marker)
	}
}

func withoutMarker(component common.ApplicationComponent) common.ApplicationComponent {
	component.Traits = slices.DeleteFunc(slices.Clone(component.Traits), func(t common.ApplicationTrait) bool { return t.Type == markerTrait })
	return component
}

// properties encodes plain data, which cannot fail.
func properties(value any) *runtime.RawExtension {
	raw, _ := json.Marshal(value)
	return &runtime.RawExtension{Raw: raw}
}
