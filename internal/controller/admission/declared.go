package admission

import (
	"cmp"
	"encoding/json"
	"slices"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A declaredVCluster is a vCluster as an Application's spec declares it.
type declaredVCluster struct {
	component string
	spec      v1alpha1.VClusterEnvironmentSpec
	// conditions has the if condition of each step that applies the vCluster, or "" for a step that always runs.
	conditions []string
	// undecidable is true if a step whose properties are only known when it runs may apply the vCluster.
	undecidable bool
}

func (d declaredVCluster) alwaysApplied() bool { return slices.Contains(d.conditions, "") }

// declaredVClusters returns an Application's vClusters by their names.
func declaredVClusters(app *v1beta1.Application) map[string]declaredVCluster {
	vclusters := map[string]declaredVCluster{}
	add := func(name, component string, spec v1alpha1.VClusterEnvironmentSpec) {
		d := declaredVCluster{component: component, spec: spec}
		d.conditions, d.undecidable = applyingSteps(app, component)
		vclusters[name] = d
	}
	for _, c := range app.Spec.Components {
		if kubevela.IsVCluster(c) {
			properties := decodeLenient[struct {
				Name string `json:"name"`
				v1alpha1.VClusterEnvironmentSpec
			}](c.Properties)
			add(cmp.Or(properties.Name, c.Name), c.Name, properties.VClusterEnvironmentSpec)
			continue
		}
		// The component types k8s-objects and flotilla-cluster list their objects in this property.
		for _, object := range decodeLenient[struct {
			Objects []runtime.RawExtension `json:"objects"`
		}](c.Properties).Objects {
			if decodeLenient[metav1.TypeMeta](&object).Kind == v1alpha1.KindVClusterEnvironment {
				env := decodeLenient[v1alpha1.VClusterEnvironment](&object)
				add(env.Name, c.Name, env.Spec)
			}
		}
	}
	return vclusters
}

// applyingSteps returns the conditions of the steps that make KubeVela apply a component.
func applyingSteps(app *v1beta1.Application, component string) (conditions []string, undecidable bool) {
	flow := app.Spec.Workflow
	if flow != nil && flow.Ref != "" {
		return nil, true
	}
	if flow == nil || len(flow.Steps) == 0 {
		// With no steps, KubeVela deploys with all the policies.
		if passesOverrides(app, component, func(string) bool { return true }) {
			conditions = []string{""}
		}
		return conditions, false
	}
	for _, group := range flow.Steps {
		for _, step := range append([]oamv1alpha1.WorkflowStepBase{group.WorkflowStepBase}, group.SubSteps...) {
			applies, canApply := stepApplies(app, step, component)
			if applies {
				conditions = append(conditions, condition(group.If, step.If))
			} else if canApply && len(step.Inputs) > 0 {
				undecidable = true
			}
		}
	}
	return conditions, undecidable
}

// stepApplies reports whether a step, as it is written, applies a component, and whether a step of its type could.
func stepApplies(app *v1beta1.Application, step oamv1alpha1.WorkflowStepBase, component string) (applies, canApply bool) {
	properties := decodeLenient[struct {
		Component  string   `json:"component"`
		Components []string `json:"components"`
		Policies   []string `json:"policies"`
	}](step.Properties)
	switch step.Type {
	case kubevela.StepJoinCluster:
		return slices.Contains(properties.Components, component), true
	case "apply-component":
		return properties.Component == component, true
	case "deploy":
		return passesOverrides(app, component, func(policy string) bool { return slices.Contains(properties.Policies, policy) }), true
	}
	return false, false
}

// passesOverrides reports whether a component is selected by every override policy that is used.
func passesOverrides(app *v1beta1.Application, component string, used func(policy string) bool) bool {
	return !slices.ContainsFunc(app.Spec.Policies, func(p v1beta1.AppPolicy) bool {
		if p.Type != velav1alpha1.OverridePolicyType || !used(p.Name) {
			return false
		}
		selector := decodeLenient[velav1alpha1.OverridePolicySpec](p.Properties).Selector
		return selector != nil && !slices.Contains(selector, component)
	})
}

// condition joins the if conditions of a step and its group. The result is empty if the step always runs.
func condition(ifs ...string) string {
	var joined string
	for _, c := range slices.Compact(ifs) {
		if c != "" && c != "always" && c != "true" {
			joined += "(" + c + ")"
		}
	}
	return joined
}

// decodeLenient decodes as much of the properties as it can. Other checks report the problems in them.
func decodeLenient[T any](properties *runtime.RawExtension) T {
	var value T
	_ = json.Unmarshal(kubevela.RawProperties(properties), &value)
	return value
}
