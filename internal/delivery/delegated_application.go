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

// applyProperties are the properties of KubeVela's apply-component step.
type applyProperties struct {
	Component string `json:"component"`
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
}

// DelegatedApplication returns the plain Application through which KubeVela deploys the given
// components to the target. If two have the same name and namespace, the later one wins. Set
// final when the parent is being removed too, so that nothing is retained.
//
// The Application has no owner reference. With one, Kubernetes would delete the
// workloads when the parent is orphaned or restored from a backup.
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
	// Templates may read the Application's labels, but KubeVela must not copy them to the objects.
	maps.Copy(app.Labels, newest.Labels)
	app.Annotations[oam.AnnotationFilterLabelKeys] = strings.Join(slices.Sorted(maps.Keys(app.Labels)), ",")
	app.Annotations[oam.AnnotationFilterAnnotationKeys] = strings.Join([]string{
		oam.AnnotationPublishVersion, oam.AnnotationKubeVelaVersion, oam.AnnotationReconcileInterval, annotationCompletedJobs,
	}, ",")
	if t.Identity.IsUser {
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
		// Remove the dependencies that KubeVela does not have. Delivery has already waited for them.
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
	// The workflow's status repeats this version. Without it, the status would briefly
	// show the old health at the new generation.
	app.Annotations[oam.AnnotationPublishVersion] = specDigest(app)
	return app
}

// delegationsOf returns the delegations in a delegated Application, by step name. It
// is the inverse of DelegatedApplication.
func delegationsOf(app *v1beta1.Application) map[string]Delegation {
	delegations := map[string]Delegation{}
	for _, step := range kubevela.Steps(app) {
		var applied applyProperties
		_ = json.Unmarshal(kubevela.RawProperties(step.Properties), &applied) // A step that Flotilla did not write matches no component.
		for _, component := range app.Spec.Components {
			if component.Name == applied.Component {
				delegations[step.Name] = Delegation{Component: withoutJobTrait(component), Namespace: applied.Namespace}
			}
		}
	}
	return delegations
}

// specDigest returns a digest of the spec that does not depend on the order of keys in properties, which the API
// server changes. It ignores garbage collection and Job control, so that changing only those does not deploy again.
func specDigest(app *v1beta1.Application) string {
	spec := withoutJobControl(app.Spec)
	spec.Policies = slices.DeleteFunc(spec.Policies, func(p v1beta1.AppPolicy) bool { return p.Type == velav1alpha1.GarbageCollectPolicyType })
	return digest([]any{canonical(spec), app.Annotations[oam.AnnotationApplicationServiceAccountName]})[:16]
}

func canonical(value any) (fields any) {
	_ = kjson.Unmarshal(properties(value).Raw, &fields) // It was encoded just now.
	return fields
}

// properties encodes plain data as JSON, which cannot fail.
func properties(value any) *runtime.RawExtension {
	raw, _ := json.Marshal(value)
	return &runtime.RawExtension{Raw: raw}
}
