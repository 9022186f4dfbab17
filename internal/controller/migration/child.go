package migration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// Flotilla 0.3.0 put these in a child Application. A delegated Application never has them.
const (
	annotationWrittenAt = "flotilla.oam.dev/written-at"
	// objectsTrait has a component's planned objects. lateObjectsTrait repeats those of its PostDispatch traits.
	objectsTrait     = "flotilla-objects"
	lateObjectsTrait = "flotilla-late-objects"
	// markerTrait gives a component an empty ConfigMap on the hub.
	markerTrait = "flotilla-marker"
)

// isChild reports whether an Application with a parent label is still in the form that 0.3.0 wrote.
func isChild(app *v1beta1.Application) bool {
	_, written := app.Annotations[annotationWrittenAt]
	return written && app.Name == v1alpha1.NameForCluster(app.Labels[v1alpha1.LabelParent], clusterOf(app))
}

func clusterOf(child *v1beta1.Application) string { return child.Labels[v1alpha1.LabelCluster] }

// writtenAt returns when a child got its current spec.
func writtenAt(child *v1beta1.Application) time.Time {
	at, err := time.Parse(time.RFC3339, child.Annotations[annotationWrittenAt])
	if err != nil {
		return child.CreationTimestamp.Time
	}
	return at
}

// A part is one component of a child Application.
type part struct {
	// spec is the component as the child has it, without its marker trait.
	spec common.ApplicationComponent
	// namespace is the target namespace. forced is the namespace that its step sets on all its objects, if any.
	namespace, forced string
	// objects are indexed by their keys in the templates' outputs, with the workload under the
	// empty key. The map is nil for a component that KubeVela renders itself.
	objects map[string]*unstructured.Unstructured
	// succeeded is true if KubeVela has applied the whole component.
	succeeded bool
}

func partsOf(child *v1beta1.Application) ([]part, error) {
	stepNamespaces, statuses := map[string]string{}, kubevela.CurrentStepStatuses(child)
	for _, step := range kubevela.Steps(child) {
		var properties struct{ Namespace string }
		if err := json.Unmarshal(kubevela.RawProperties(step.Properties), &properties); err != nil {
			return nil, fmt.Errorf("step %q: %w", step.Name, err)
		}
		stepNamespaces[step.Name] = properties.Namespace
	}
	current := child.Status.ObservedGeneration == child.Generation && kubevela.WorkflowIsCurrent(child)
	var parts []part
	for _, component := range child.Spec.Components {
		p := part{
			spec:      withoutTraits(component, markerTrait),
			namespace: cmp.Or(stepNamespaces[component.Name], child.Namespace),
			forced:    stepNamespaces[component.Name],
			succeeded: current && statuses[component.Name].Phase == workflowv1alpha1.WorkflowStepPhaseSucceeded,
		}
		if i := slices.IndexFunc(component.Traits, func(t common.ApplicationTrait) bool { return t.Type == objectsTrait }); i >= 0 {
			if err := p.readObjects(kubevela.RawProperties(component.Traits[i].Properties), child.Namespace); err != nil {
				return nil, fmt.Errorf("trait %s of component %q: %w", objectsTrait, component.Name, err)
			}
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (p *part) readObjects(properties []byte, appNamespace string) error {
	var stored struct {
		Output, Namespace string
		Outputs           map[string]string
	}
	if len(properties) > 0 {
		if err := json.Unmarshal(properties, &stored); err != nil {
			return err
		}
	}
	texts := map[string]string{}
	if maps.Copy(texts, stored.Outputs); stored.Output != "" {
		texts[""] = stored.Output
	}
	p.namespace, p.objects = cmp.Or(stored.Namespace, appNamespace), map[string]*unstructured.Unstructured{}
	for key, text := range texts {
		var fields map[string]any
		if err := kjson.Unmarshal([]byte(text), &fields); err != nil {
			return err
		}
		// A null marks a field of an output that an override removed.
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil && key != "" })
		p.objects[key] = &unstructured.Unstructured{Object: fields}
	}
	return nil
}

// written returns the component as it is written in the parent.
func (p part) written() common.ApplicationComponent {
	return withoutTraits(p.spec, objectsTrait, lateObjectsTrait)
}

func withoutTraits(component common.ApplicationComponent, types ...string) common.ApplicationComponent {
	component.Traits = slices.DeleteFunc(slices.Clone(component.Traits), func(t common.ApplicationTrait) bool { return slices.Contains(types, t.Type) })
	return component
}

// policiesOf returns a child's policies without the garbage-collect rule for its markers.
func policiesOf(child *v1beta1.Application) []v1beta1.AppPolicy {
	policies := slices.Clone(child.Spec.Policies)
	for i, policy := range policies {
		var spec velav1alpha1.GarbageCollectPolicySpec
		if policy.Type != velav1alpha1.GarbageCollectPolicyType || json.Unmarshal(kubevela.RawProperties(policy.Properties), &spec) != nil {
			continue
		}
		spec.Rules = slices.DeleteFunc(spec.Rules, func(rule velav1alpha1.GarbageCollectPolicyRule) bool {
			return slices.Contains(rule.Selector.TraitTypes, markerTrait)
		})
		policies[i].Properties = util.Object2RawExtension(spec)
	}
	return policies
}
