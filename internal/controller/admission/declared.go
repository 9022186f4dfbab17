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

// A declared vCluster is one that an Application's spec shows.
type declared struct {
	component string
	spec      v1alpha1.VClusterEnvironmentSpec
	// conditions has the if of each step that applies it, or "" for one that always runs.
	conditions []string
	// undecidable is true if a step that cannot be read beforehand may apply it.
	undecidable bool
}

func (d declared) alwaysApplied() bool { return slices.Contains(d.conditions, "") }

// declaredVClusters returns an Application's vClusters by their names.
func declaredVClusters(app *v1beta1.Application) map[string]declared {
	vclusters := map[string]declared{}
	add := func(name, component string, spec v1alpha1.VClusterEnvironmentSpec) {
		d := declared{component: component, spec: spec}
		d.conditions, d.undecidable = applyingSteps(app, component)
		vclusters[name] = d
	}
	for _, c := range app.Spec.Components {
		if kubevela.IsVCluster(c) {
			properties := read[struct {
				Name string `json:"name"`
				v1alpha1.VClusterEnvironmentSpec
			}](c.Properties)
			add(cmp.Or(properties.Name, c.Name), c.Name, properties.VClusterEnvironmentSpec)
			continue
		}
		// As k8s-objects and flotilla-cluster have them.
		for _, object := range read[struct {
			Objects []runtime.RawExtension `json:"objects"`
		}](c.Properties).Objects {
			if read[metav1.TypeMeta](&object).Kind == v1alpha1.KindVClusterEnvironment {
				env := read[v1alpha1.VClusterEnvironment](&object)
				add(env.Name, c.Name, env.Spec)
			}
		}
	}
	return vclusters
}

// applyingSteps returns the conditions of the steps that have KubeVela apply a component.
func applyingSteps(app *v1beta1.Application, component string) (conditions []string, undecidable bool) {
	flow := app.Spec.Workflow
	if flow != nil && flow.Ref != "" {
		return nil, true
	}
	if flow == nil || len(flow.Steps) == 0 {
		// KubeVela then deploys with all the policies.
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

// stepApplies reports whether a step applies a component as it is written, and whether one of its type can.
func stepApplies(app *v1beta1.Application, step oamv1alpha1.WorkflowStepBase, component string) (applies, canApply bool) {
	properties := read[struct {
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

// passesOverrides reports whether the selectors of the override policies in use all have a component.
func passesOverrides(app *v1beta1.Application, component string, used func(policy string) bool) bool {
	return !slices.ContainsFunc(app.Spec.Policies, func(p v1beta1.AppPolicy) bool {
		if p.Type != velav1alpha1.OverridePolicyType || !used(p.Name) {
			return false
		}
		selector := read[velav1alpha1.OverridePolicySpec](p.Properties).Selector
		return selector != nil && !slices.Contains(selector, component)
	})
}

// condition joins the ifs of a step and its group into one that is empty if the step always runs.
func condition(ifs ...string) string {
	var joined string
	for _, c := range slices.Compact(ifs) {
		if c != "" && c != "always" && c != "true" {
			joined += "(" + c + ")"
		}
	}
	return joined
}

// read decodes what it can of some properties. Their mistakes are for others to report.
func read[T any](properties *runtime.RawExtension) T {
	var value T
	_ = json.Unmarshal(kubevela.RawProperties(properties), &value)
	return value
}
