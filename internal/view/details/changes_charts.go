package details

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// chartChanges says how the properties of helmchart components differ between two plans. It gives no value but the
// chart's version, because only the rendered chart shows which values end up in a Secret.
func chartChanges(before, after []plan.Part) (changes []string) {
	was, is := chartProperties(before), chartProperties(after)
	for _, name := range keysOf(was, is) {
		switch old, now := was[name], is[name]; {
		case old == nil:
			changes = append(changes, fmt.Sprintf("the chart of component %q is added", name))
		case now == nil:
			changes = append(changes, fmt.Sprintf("the chart of component %q is removed", name))
		default:
			changed := slices.DeleteFunc(keysOf(old, now), func(key string) bool { return reflect.DeepEqual(old[key], now[key]) })
			if i := slices.Index(changed, "chart"); i >= 0 && chartVersion(old) != chartVersion(now) {
				changed[i] = fmt.Sprintf("chart (from version %s to %s)", chartVersion(old), chartVersion(now))
			}
			changes = append(changes, fmt.Sprintf("the changed properties of component %q are: %s", name, cmp.Or(strings.Join(changed, ", "), "none")))
		}
	}
	return changes
}

// chartProperties returns the properties of each helmchart component, by its name.
func chartProperties(parts []plan.Part) map[string]map[string]any {
	all := map[string]map[string]any{}
	for _, part := range parts {
		var properties map[string]any
		kind, _, _ := strings.Cut(part.Spec.Type, "@")
		if kind == helm.ComponentType && part.Spec.Properties != nil && json.Unmarshal(part.Spec.Properties.Raw, &properties) == nil {
			all[part.Spec.Name] = properties
		}
	}
	return all
}

func chartVersion(properties map[string]any) string {
	chart, _ := properties["chart"].(map[string]any)
	version, _ := chart["version"].(string)
	return cmp.Or(version, "(not set)")
}

// keysOf returns the sorted keys of two maps, each once.
func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
