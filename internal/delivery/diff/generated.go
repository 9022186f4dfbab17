package diff

import (
	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"k8s.io/apimachinery/pkg/runtime"
)

// keepGenerated copies the values that a chart generated for the cluster to the planned side of an
// object. Those values never change, and a preview has only placeholders for them.
func (p *pair) keepGenerated(has, wants map[string]any) (_, _ map[string]any) {
	if has == nil || wants == nil || len(p.planned.rules.Generated) == 0 {
		return has, wants
	}
	wants = runtime.DeepCopyJSON(wants)
	for _, path := range p.planned.rules.Generated {
		if value, err := fieldpath.Pave(has).GetValue(path); err == nil {
			_ = fieldpath.Pave(wants).SetValue(path, value) // The path is that of one of its fields.
		}
	}
	return has, wants
}
