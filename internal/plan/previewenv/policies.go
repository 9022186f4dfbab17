package previewenv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

var (
	// changingPolicies change the components of a step that lists them.
	changingPolicies = []string{plan.TypeOverride, velav1alpha1.OverridePolicyType, velav1alpha1.ReplicationPolicyType}
	// applyingPolicies change how objects are applied, in every step.
	applyingPolicies = []string{
		velav1alpha1.ApplyOncePolicyType, velav1alpha1.SharedResourcePolicyType, velav1alpha1.TakeOverPolicyType,
		velav1alpha1.ReadOnlyPolicyType, velav1alpha1.ResourceUpdatePolicyType,
	}
)

// keepPolicies copies the policies that shape what the visits deploy.
func (d *derivation) keepPolicies(visits []plan.Visit) {
	for _, p := range d.original.Spec.Policies {
		listed := slices.ContainsFunc(visits, func(v plan.Visit) bool { return slices.Contains(v.Policies, p.Name) })
		switch {
		case listed && p.Type == plan.TypeOverride:
			d.Spec.Policies = append(d.Spec.Policies, d.withoutDropped(p))
		case listed && slices.Contains(changingPolicies, p.Type), slices.Contains(applyingPolicies, p.Type):
			d.Spec.Policies = append(d.Spec.Policies, p)
		}
	}
}

// withoutDropped removes what a clusterset-override policy says about components that the preview does not have.
func (d *derivation) withoutDropped(p v1beta1.AppPolicy) v1beta1.AppPolicy {
	var spec override.Spec
	_ = input.Decode(kubevela.RawProperties(p.Properties), &spec, nil) // Visits has reported any problem.
	for i := range spec.ClusterSetOverrides {
		e := &spec.ClusterSetOverrides[i]
		e.ExcludeComponents = slices.DeleteFunc(e.ExcludeComponents, d.isDropped)
		e.ComponentOverrides = slices.DeleteFunc(e.ComponentOverrides, func(o override.ComponentOverride) bool { return d.isDropped(o.Component) })
		e.ManifestOverrides = slices.DeleteFunc(e.ManifestOverrides, func(o override.ManifestOverride) bool { return d.isDropped(o.ResourceIdentifier.Component) })
		for j := range e.ManifestOverrides {
			e.ManifestOverrides[j].Optional = e.ManifestOverrides[j].Optional || d.lacksObjects
		}
	}
	p.Properties = properties(spec)
	return p
}

// topology adds a policy that selects the preview's cluster and a namespace, and returns its name.
func (d *derivation) topology(namespace string) string {
	if target := cmp.Or(namespace, d.original.Namespace); !slices.Contains(d.Namespaces, target) {
		d.Namespaces = append(d.Namespaces, target)
	}
	return d.addPolicy("preview", plan.TypeTopology, struct {
		Preview   fleet.Preview `json:"preview"`
		Namespace string        `json:"namespace,omitempty"`
	}{d.target, namespace})
}

// addPolicy adds a policy, unless an equal one is there, and returns its name. That is the given name, with a number if
// the name is taken.
func (d *derivation) addPolicy(name, policyType string, value any) string {
	policy := v1beta1.AppPolicy{Name: name, Type: policyType, Properties: properties(value)}
	for n := 2; ; n++ {
		hasName := func(p v1beta1.AppPolicy) bool { return p.Name == policy.Name }
		switch i := slices.IndexFunc(d.Spec.Policies, hasName); {
		case slices.ContainsFunc(d.original.Spec.Policies, hasName):
		case i < 0:
			d.Spec.Policies = append(d.Spec.Policies, policy)
			return policy.Name
		case bytes.Equal(d.Spec.Policies[i].Properties.Raw, policy.Properties.Raw):
			return policy.Name
		}
		policy.Name = fmt.Sprintf("%s-%d", name, n)
	}
}
