package render

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/cue/definition"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// givenObjects replaces the template of helmchart, so that KubeVela applies traits to objects that are already
// rendered.
const givenObjects = "output: parameter.output\noutputs: parameter.outputs\nparameter: {output: {...}, outputs: {...}}\n"

var workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}

// withTraits applies the component's traits to a chart's objects. If the chart has exactly one workload, the traits
// patch it. Otherwise they patch an empty object, whose labels and annotations are then copied to every object.
func (c *Component) withTraits(ctx context.Context, objects []Object, cluster fleet.Cluster, namespace string) ([]Object, error) {
	var workloads []int
	for i, o := range objects {
		if slices.Contains(workloadKinds, o.GetKind()) && o.GetAnnotations()[release.HookAnnotation] == "" {
			workloads = append(workloads, i)
		}
	}
	// CUE is slow, so pass it the other objects only if a trait reads or patches them.
	wantsAll := slices.ContainsFunc(c.templates[1:], func(template string) bool {
		return strings.Contains(template, "patchOutputs") || strings.Contains(template, "context.outputs")
	})
	output := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": c.Spec.Name}}
	outputs, positions := map[string]any{}, map[string]int{}
	for i, o := range objects {
		if key := fmt.Sprint("helm-resource-", i); slices.Equal(workloads, []int{i}) {
			output, positions[""] = o.Object, i
		} else if wantsAll {
			outputs[key], positions[key] = o.Object, i
		}
	}
	given, err := c.withGivenObjects(output, outputs)
	if err != nil {
		return nil, err
	}
	results, err := given.Render(ctx, cluster, namespace)
	if err != nil {
		return nil, err
	}
	var empty *Object
	var added []Object
	for _, result := range results {
		switch i, wasGiven := positions[result.Output]; {
		case result.Trait != "" && result.Trait != definition.AuxiliaryWorkload:
			added = append(added, result)
		case wasGiven:
			result.SetNamespace(objects[i].GetNamespace())
			objects[i].Unstructured = result.Unstructured
		default:
			empty = &result
		}
	}
	if i, has := positions[""]; has && !slices.ContainsFunc(results, func(o Object) bool { return o.Trait == "" }) {
		objects = slices.Delete(objects, i, i+1) // A trait manages the workload, and deploys it in another form.
	}
	if empty != nil && len(empty.Object) > len(output) {
		return nil, input.Problems{input.ProblemAt(field.NewPath("traits"),
			"a trait patches the workload, and the chart has %d Deployments, StatefulSets and DaemonSets; set the chart's values, or name one in a clusterset-override policy", len(workloads))}
	}
	if empty != nil {
		for _, o := range objects {
			o.SetLabels(joined(o.GetLabels(), empty.GetLabels()))
			o.SetAnnotations(joined(o.GetAnnotations(), empty.GetAnnotations()))
		}
	}
	return append(objects, added...), nil
}

// withGivenObjects returns a component with the same traits, whose definition renders exactly the given objects.
func (c *Component) withGivenObjects(output, outputs map[string]any) (*Component, error) {
	properties, err := json.Marshal(map[string]any{"output": output, "outputs": outputs})
	if err != nil {
		return nil, err
	}
	given := &Component{Spec: c.Spec, revision: c.ownRevision(), usage: c.usage, specHash: c.specHash, templates: c.templates, rendered: map[viewpoint]renderResult{}}
	given.Spec.Properties = &runtime.RawExtension{Raw: properties}
	for name, original := range given.revision.Spec.ComponentDefinitions {
		given.revision.Spec.ComponentDefinitions[name] = &v1beta1.ComponentDefinition{
			TypeMeta: original.TypeMeta, ObjectMeta: original.ObjectMeta,
			Spec: v1beta1.ComponentDefinitionSpec{Workload: original.Spec.Workload, Schematic: &common.Schematic{CUE: &common.CUE{Template: givenObjects}}},
		}
	}
	return given, nil
}

// joined returns own with the entries of added. It may change own, and returns nil if both are nil.
func joined(own, added map[string]string) map[string]string {
	if len(own) == 0 {
		return added
	}
	maps.Copy(own, added)
	return own
}
