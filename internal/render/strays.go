package render

import (
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"

	"github.com/flotilla-oam/flotilla/internal/strict"
)

// stockStrays are the fields, by the end of their path, that KubeVela's own
// definitions render though Kubernetes has none such. A cluster drops them, and
// the user can do nothing about them.
var stockStrays = map[string][]string{
	"affinity":            {"podAffinityTerm.namespace", "requiredDuringSchedulingIgnoredDuringExecution.namespace"},
	"k8s-update-strategy": {"spec.updateStrategy", "spec.strategy"},
	"pvc":                 {"dataSource.matchLabels", "dataSource.matchExpressions"},
	"storage":             {"dataSource.matchLabels", "dataSource.matchExpressions"},
}

// IsStockStray reports whether a flaw that was rendered is KubeVela's own doing.
func (c *Component) IsStockStray(flaw strict.Flaw) bool {
	path := "." + strings.Join(flaw.Steps.Keys(), ".")
	renders := func(definition string) bool {
		return slices.ContainsFunc(stockStrays[baseName(definition)], func(end string) bool { return strings.HasSuffix(path, "."+end) })
	}
	return flaw.Unknown && (renders(c.Spec.Type) || slices.ContainsFunc(c.Spec.Traits, func(t common.ApplicationTrait) bool { return renders(t.Type) }))
}
