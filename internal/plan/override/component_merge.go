package override

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// removalKey, with the value delete, removes an item from a list that merges by name.
const removalKey = "$patch"

// A propertyMerge merges one rule into a component. It copies the maps and lists that it changes.
type propertyMerge struct {
	problems input.Problems
	// chartValues is the path of the chart's values in the rule. It is nil unless the component is a chart.
	chartValues *field.Path
}

func (m *propertyMerge) component(c Component, r ComponentRule, written Component) Component {
	if c.Chart {
		m.chartValues = r.Path.Child("properties", "values")
	}
	if len(r.Properties) > 0 {
		c.Properties = m.fields(c.Properties, r.Properties, r.Path.Child("properties"))
		if c.Chart {
			restoreChartNulls(c.Properties["values"], r.Properties["values"], written.Properties["values"])
		}
	}
	c.Traits = m.traits(c.Traits, r.Traits, r.Path.Child("traits"))
	return c
}

func (m *propertyMerge) fields(base, patch map[string]any, path *field.Path) map[string]any {
	merged := make(map[string]any, len(base)+len(patch))
	maps.Copy(merged, base)
	for key, value := range patch {
		switch v := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			old, _ := base[key].(map[string]any)
			merged[key] = m.fields(old, v, path.Child(key))
		case []any:
			old, had := base[key].([]any)
			if !had {
				m.checkChartDefault(v, path.Child(key))
			}
			// Do not create an empty list by only removing items, because it would replace the definition's default.
			if list := m.list(old, v, path.Child(key)); had || len(list) > 0 || len(v) == 0 {
				merged[key] = list
			}
		default:
			merged[key] = v
		}
	}
	return merged
}

// checkChartDefault refuses to remove an item from a list that could exist only in the chart's default values. That
// cannot work, because Helm replaces lists as a whole.
func (m *propertyMerge) checkChartDefault(patch []any, path *field.Path) {
	if i := slices.IndexFunc(patch, isRemoval); i >= 0 && m.chartValues != nil && isWithin(path.String(), m.chartValues.String()) {
		m.problems = append(m.problems, input.ProblemAt(path.Index(i),
			"the component's values have no such list, and an item cannot be removed from a chart's default; write the whole list as it should be"))
	}
}

// list merges two lists by name if every item of the patch has one, and otherwise returns the patch. Existing items
// keep their order, and new ones are appended.
func (m *propertyMerge) list(base, patch []any, path *field.Path) []any {
	if !allNamed(patch) {
		return patch
	}
	if !slices.ContainsFunc(base, isNamed) && !slices.ContainsFunc(patch, isRemoval) {
		base = nil
	}
	merged := append([]any{}, base...)
	for i, item := range patch {
		sameName := func(other any) bool { return itemName(other) == itemName(item) }
		if isRemoval(item) {
			merged = slices.DeleteFunc(merged, sameName)
			continue
		}
		removed := slices.ContainsFunc(patch[:i], func(other any) bool { return sameName(other) && isRemoval(other) })
		switch had := countOf(base, sameName); {
		case had == 0 || removed:
			merged = append(merged, m.item(nil, item, path.Index(i)))
		case had > 1 || slices.ContainsFunc(patch[:i], sameName):
			m.problems = append(m.problems, input.ProblemAt(path.Index(i),
				"several items are named %[1]q, so it is not clear which one to change; put {name: %[1]s, $patch: delete} first, and then each of them in full", itemName(item)))
		default:
			at := slices.IndexFunc(merged, sameName)
			merged[at] = m.item(merged[at], item, path.Index(i))
		}
	}
	return merged
}

func (m *propertyMerge) item(base, patch any, path *field.Path) any {
	old, _ := base.(map[string]any)
	given, _ := patch.(map[string]any)
	merged := m.fields(old, given, path)
	// An environment variable has either value or valueFrom.
	for set, other := range map[string]string{"value": "valueFrom", "valueFrom": "value"} {
		if given[set] != nil && given[other] == nil {
			delete(merged, other)
		}
	}
	return merged
}

func itemName(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

func isNamed(item any) bool { return itemName(item) != "" }

func allNamed(list []any) bool { return len(list) > 0 && countOf(list, isNamed) == len(list) }

func isRemoval(item any) bool {
	fields, _ := item.(map[string]any)
	return fields[removalKey] == "delete"
}

func countOf[T any](list []T, counts func(T) bool) (n int) {
	for _, item := range list {
		if counts(item) {
			n++
		}
	}
	return n
}

// restoreChartNulls puts a patch's nulls back into the merged values wherever the original component has nothing to
// delete. Those nulls are meant for the chart's default values, which Helm deletes when it gets a null.
func restoreChartNulls(merged, patch, written any) {
	into, _ := merged.(map[string]any)
	given, _ := patch.(map[string]any)
	own, _ := written.(map[string]any)
	for key, value := range given {
		if value == nil && own[key] == nil {
			into[key] = nil
		}
		restoreChartNulls(into[key], value, own[key])
	}
}

// traits merges traits by type. The second patch of a type applies to the second trait of that type, and so on.
func (m *propertyMerge) traits(base, patches []Trait, path *field.Path) []Trait {
	merged := slices.Clone(base)
	for i, patch := range patches {
		var positions []int
		for at, trait := range base {
			if patch.SameType(trait) {
				positions = append(positions, at)
			}
		}
		at, nth, listed := path.Index(i), countOf(patches[:i], patch.SameType), countOf(patches, patch.SameType)
		switch {
		case patch.Disable && listed == 1:
			for _, position := range positions {
				merged[position].Disable = true
			}
		case listed < len(positions):
			m.problems = append(m.problems, input.ProblemAt(at,
				"the component has %d traits of type %[2]s; list them all in their order, with {type: %[2]s} for one that stays as it is", len(positions), patch.Type))
		case nth >= len(positions):
			merged = append(merged, m.trait(Trait{Type: patch.Type}, patch, at))
		default:
			merged[positions[nth]] = m.trait(base[positions[nth]], patch, at)
		}
	}
	return slices.DeleteFunc(merged, func(t Trait) bool { return t.Disable })
}

func (m *propertyMerge) trait(t, patch Trait, path *field.Path) Trait {
	if patch.Type != t.Type && patch.Type != patch.Definition() {
		m.problems = append(m.problems, input.ProblemAt(path.Child("type"),
			"the component has this trait as %s, and a revision holds one version of a definition; write %s", t.Type, patch.Definition()))
	}
	if t.Disable = patch.Disable; len(patch.Properties) > 0 {
		t.Properties = m.fields(t.Properties, patch.Properties, path.Child("properties"))
	}
	return t
}

// Definition returns the trait's type without its version.
func (t Trait) Definition() string {
	name, _, _ := strings.Cut(t.Type, "@")
	return name
}

// SameType reports whether two traits have the same type, ignoring versions.
func (t Trait) SameType(other Trait) bool { return t.Definition() == other.Definition() }
