package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate"
)

// stockStrays are the fields, by the end of their path, that KubeVela's own
// definitions render though Kubernetes has none such. Delivery drops them, since
// the user can do nothing about them.
var stockStrays = map[string][]string{
	"affinity":            {"podAffinityTerm.namespace", "requiredDuringSchedulingIgnoredDuringExecution.namespace"},
	"k8s-update-strategy": {"spec.updateStrategy", "spec.strategy"},
	"pvc":                 {"dataSource.matchLabels", "dataSource.matchExpressions"},
	"storage":             {"dataSource.matchLabels", "dataSource.matchExpressions"},
}

// IsStockStray reports whether a flaw that was rendered is KubeVela's own doing.
func (c *Component) IsStockStray(flaw input.FieldError) bool {
	path := "." + strings.Join(flaw.Steps.Keys(), ".")
	renders := func(definition string) bool {
		return slices.ContainsFunc(stockStrays[baseName(definition)], func(end string) bool { return strings.HasSuffix(path, "."+end) })
	}
	return flaw.Unknown && (renders(c.Spec.Type) || slices.ContainsFunc(c.Spec.Traits, func(t common.ApplicationTrait) bool { return renders(t.Type) }))
}

// WithoutStrays returns one of the component's objects without the fields that are
// KubeVela's own doing, which a server-side apply would be refused for.
func (c *Component) WithoutStrays(object *unstructured.Unstructured) *unstructured.Unstructured {
	rendersStrays := func(t common.ApplicationTrait) bool { return stockStrays[baseName(t.Type)] != nil }
	if stockStrays[baseName(c.Spec.Type)] == nil && !slices.ContainsFunc(c.Spec.Traits, rendersStrays) {
		return object
	}
	object = object.DeepCopy()
	for _, flaw := range validate.Check(object, validate.Options{Partial: true}) {
		if last := len(flaw.Steps) - 1; c.IsStockStray(flaw) {
			parent, _ := flaw.Steps[:last].In(object.Object)
			fields, _ := parent.(map[string]any)
			delete(fields, fmt.Sprint(flaw.Steps[last]))
		}
	}
	return object
}
