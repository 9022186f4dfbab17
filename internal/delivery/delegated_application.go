package delivery

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/kubevela/pkg/apis/oam/v1alpha1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	flotillav1alpha1 "github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// applyProperties are those of KubeVela's apply-component step.
type applyProperties struct {
	Component string `json:"component"`
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
}

// DelegatedApplication returns the plain Application that has KubeVela deploy some
// components to the target. Of two with one name and namespace, the later counts.
// Final says that nothing need be kept for later, since the parent is going too.
//
// It has no owner reference. With one, orphaning the parent or restoring it from
// a backup would have Kubernetes delete the workloads.
func (t Target) DelegatedApplication(delegations []Delegation, final bool) *v1beta1.Application {
	newest := delegations[len(delegations)-1]
	app := &v1beta1.Application{
		TypeMeta: metav1.TypeMeta{APIVersion: v1beta1.SchemeGroupVersion.String(), Kind: v1beta1.ApplicationKind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: t.Application.Namespace, Name: t.delegate().Name, Annotations: map[string]string{},
			Labels: map[string]string{flotillav1alpha1.LabelParent: t.Application.Name, flotillav1alpha1.LabelCluster: t.Cluster},
		},
		Spec: v1beta1.ApplicationSpec{
			Policies: delegatedPolicies(newest.Policies, final),
			Workflow: &v1beta1.Workflow{Mode: &v1alpha1.WorkflowExecuteMode{Steps: workflowv1alpha1.WorkflowModeDAG}},
		},
	}
	// Templates may read the labels, but they are not for the objects.
	maps.Copy(app.Labels, newest.Labels)
	app.Annotations[oam.AnnotationFilterLabelKeys] = strings.Join(slices.Sorted(maps.Keys(app.Labels)), ",")
	app.Annotations[oam.AnnotationFilterAnnotationKeys] = strings.Join([]string{
		oam.AnnotationPublishVersion, oam.AnnotationKubeVelaVersion, oam.AnnotationReconcileInterval, annotationCompletedJobs,
	}, ",")
	if t.Identity.Person {
		app.Annotations[oam.AnnotationApplicationUsername], app.Annotations[oam.AnnotationApplicationGroup] = t.Identity.User, t.Identity.Groups
	} else if t.ServiceAccount != "" {
		app.Annotations[oam.AnnotationApplicationServiceAccountName] = t.ServiceAccount
	}

	byName, namespaces := map[string]Delegation{}, map[string][]string{}
	for _, d := range delegations {
		byName[d.Component.Name], namespaces[d.Component.Name] = d, append(namespaces[d.Component.Name], d.Namespace)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		component := byName[name].Component
		// Delivery has waited for those that KubeVela does not know.
		component.DependsOn = slices.DeleteFunc(slices.Clone(component.DependsOn), func(other string) bool { return namespaces[other] == nil })
		app.Spec.Components = append(app.Spec.Components, component)
		for i, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces[name]))) {
			step := v1alpha1.WorkflowStepBase{Name: name, Type: "apply-component", Properties: properties(applyProperties{name, t.Cluster, namespace})}
			if i > 0 {
				step.Name += "-in-" + namespace
			}
			app.Spec.Workflow.Steps = append(app.Spec.Workflow.Steps, v1alpha1.WorkflowStep{WorkflowStepBase: step})
		}
	}
	// The workflow's status echoes this. Without it, the old version's health would stand for a moment at the new generation.
	app.Annotations[oam.AnnotationPublishVersion] = specDigest(app)
	return app
}

// delegationsOf reads back what DelegatedApplication was given, by step.
func delegationsOf(app *v1beta1.Application) map[string]Delegation {
	delegations := map[string]Delegation{}
	for _, step := range kubevela.Steps(app) {
		var applied applyProperties
		_ = json.Unmarshal(kubevela.RawProperties(step.Properties), &applied) // A step that is not ours names no component.
		for _, component := range app.Spec.Components {
			if component.Name == applied.Component {
				delegations[step.Name] = Delegation{Component: withoutJobTrait(component), Namespace: applied.Namespace}
			}
		}
	}
	return delegations
}

// specDigest is the same before and after the API server has reordered the keys of properties.
// It leaves out garbage collection and the control of Jobs, so that a change to those alone deploys nothing again.
func specDigest(app *v1beta1.Application) string {
	spec := withoutJobControl(app.Spec)
	spec.Policies = slices.DeleteFunc(spec.Policies, func(p v1beta1.AppPolicy) bool { return p.Type == velav1alpha1.GarbageCollectPolicyType })
	return digest([]any{canonical(spec), app.Annotations[oam.AnnotationApplicationServiceAccountName]})[:16]
}

func canonical(value any) (fields any) {
	_ = kjson.Unmarshal(properties(value).Raw, &fields) // It was encoded just now.
	return fields
}

// properties encodes plain data, which cannot fail.
func properties(value any) *runtime.RawExtension {
	raw, _ := json.Marshal(value)
	return &runtime.RawExtension{Raw: raw}
}
