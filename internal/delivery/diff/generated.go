package diff

import (
	"maps"
	"slices"
	"strings"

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
			_ = fieldpath.Pave(wants).SetValue(path, value) // It cannot fail: the path comes from this object.
		}
	}
	return has, wants
}

// WithGeneratedOf returns a planned state in which the values that charts generate are copied from a
// Deployed state. Those values never change, and a preview has only placeholders for them.
func (s State) WithGeneratedOf(deployed State) State {
	kept := maps.Clone(s)
	for cluster, items := range s {
		recorded := byIdentity(deployed[cluster])
		kept[cluster] = slices.Clone(items)
		for i, item := range items {
			if old, had := recorded[item.Identity]; had && len(item.generated) > 0 {
				kept[cluster][i].Content = item.withGeneratedOf(old.Content)
			}
		}
	}
	return kept
}

func (i Item) withGeneratedOf(recorded map[string]any) map[string]any {
	from, to := fieldpath.Pave(recorded), fieldpath.Pave(runtime.DeepCopyJSON(i.Content))
	paths := slices.Clone(i.generated)
	for _, path := range i.generated {
		// The paths refer to the object as a cluster serves it, where a Secret's stringData has moved into data.
		if key, inData := strings.CutPrefix(path, "data"); inData && IsSecret(i.Content) {
			paths = append(paths, "stringData"+key)
		}
	}
	for _, path := range paths {
		value, errRecorded := from.GetValue(path)
		if _, errPlanned := to.GetValue(path); errRecorded == nil && errPlanned == nil {
			_ = to.SetValue(path, value) // The field exists.
		}
	}
	return to.UnstructuredContent()
}
