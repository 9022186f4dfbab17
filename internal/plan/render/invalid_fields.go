package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate"
)

// invalidBuiltInFields lists the fields that KubeVela's built-in definitions render although Kubernetes has no such
// field. Each is the end of a path. Delivery drops them, because the user cannot fix them.
var invalidBuiltInFields = map[string][]string{
	"affinity":            {"podAffinityTerm.namespace", "requiredDuringSchedulingIgnoredDuringExecution.namespace"},
	"k8s-update-strategy": {"spec.updateStrategy", "spec.strategy"},
	"pvc":                 {"dataSource.matchLabels", "dataSource.matchExpressions"},
	"storage":             {"dataSource.matchLabels", "dataSource.matchExpressions"},
}

// IsInvalidBuiltInField reports whether a problem is an unknown field that one of KubeVela's built-in definitions rendered.
func (c *Component) IsInvalidBuiltInField(problem input.FieldError) bool {
	path := "." + strings.Join(problem.Path.Keys(), ".")
	renders := func(definition string) bool {
		return slices.ContainsFunc(invalidBuiltInFields[baseName(definition)], func(end string) bool { return strings.HasSuffix(path, "."+end) })
	}
	return problem.Unknown && (renders(c.Spec.Type) || slices.ContainsFunc(c.Spec.Traits, func(t common.ApplicationTrait) bool { return renders(t.Type) }))
}

// WithoutInvalidBuiltInFields returns one of the component's objects without the unknown fields that KubeVela's built-in definitions
// rendered. Server-side apply would refuse an object that has them.
func (c *Component) WithoutInvalidBuiltInFields(object *unstructured.Unstructured) *unstructured.Unstructured {
	rendersInvalidFields := func(t common.ApplicationTrait) bool { return invalidBuiltInFields[baseName(t.Type)] != nil }
	if invalidBuiltInFields[baseName(c.Spec.Type)] == nil && !slices.ContainsFunc(c.Spec.Traits, rendersInvalidFields) {
		return object
	}
	object = object.DeepCopy()
	for _, problem := range validate.Check(object, validate.Options{Partial: true}) {
		if last := len(problem.Path) - 1; c.IsInvalidBuiltInField(problem) {
			parent, _ := problem.Path[:last].In(object.Object)
			fields, _ := parent.(map[string]any)
			delete(fields, fmt.Sprint(problem.Path[last]))
		}
	}
	dropEmptyVolumeDevices(object)
	return object
}

// dropEmptyVolumeDevices removes, from a Knative Service, the empty list that the storage trait always writes. A pod
// has that field, but Knative's CRD does not.
func dropEmptyVolumeDevices(object *unstructured.Unstructured) {
	if object.GroupVersionKind().GroupKind() != servingv1.Kind("Service") {
		return
	}
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
	containers, _ := found.([]any)
	for _, item := range containers {
		container, _ := item.(map[string]any)
		if devices, _ := container["volumeDevices"].([]any); len(devices) == 0 {
			delete(container, "volumeDevices")
		}
	}
}
