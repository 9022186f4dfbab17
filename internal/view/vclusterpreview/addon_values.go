package vclusterpreview

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	openapi "k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/flotilla-oam/flotilla/compositions"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A wrongValue is one that a chart's schema refuses.
type wrongValue struct {
	path    []string
	value   any
	problem string
}

// checkAddOnValues says what the composition function would of the values for Flotilla's
// own charts. As there, a value that the hub's vCluster already has passes.
func checkAddOnValues(choices, stored map[string]addOnChoice, own map[string]fleet.AddOn, at *field.Path) input.Problems {
	var problems input.Problems
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		schema, ours := chartSchema(name)
		if _, replaced := own[name]; !ours || replaced || choices[name].off() {
			continue
		}
		before := wrongValues(name, schema, stored[name].Values, nil)
		for _, wrong := range wrongValues(name, schema, choices[name].Values, nil) {
			if !slices.ContainsFunc(before, func(b wrongValue) bool { return reflect.DeepEqual(b, wrong) }) {
				problems = append(problems, input.ProblemAt(at.Child(name).Child("values", wrong.path...),
					"addons.%s.values.%s: %s", name, strings.Join(wrong.path, "."), wrong.problem))
			}
		}
	}
	return problems
}

// storedAddOns returns the add-ons of the vCluster of some name, if it exists.
func storedAddOns(existing []VCluster, name string) map[string]addOnChoice {
	for _, v := range existing {
		if v.Environment.GetName() == name {
			return read(v.Environment, spec{}).AddOns
		}
	}
	return nil
}

// chartSchema returns the schema of an add-on's values, if its chart is one of Flotilla's own.
func chartSchema(addOn string) (schema openapi.Schema, ours bool) {
	data, err := compositions.ChartSchemas.ReadFile("charts/" + addOn + "/values.schema.json")
	if err != nil {
		return schema, false
	}
	utilruntime.Must(json.Unmarshal(data, &schema))
	return schema, true
}

// wrongValues checks names and types, which is all that those schemas have. A validator's
// errors would join a path with dots, which the names of hosts and of Knative's settings contain.
func wrongValues(chart string, schema openapi.Schema, value any, path []string) []wrongValue {
	if value == nil { // It removes the chart's default.
		return nil
	}
	if !schema.Type.Contains(jsonType(value)) {
		types := slices.DeleteFunc(slices.Sorted(slices.Values(schema.Type)), func(t string) bool { return t == "null" })
		return []wrongValue{{path, value, fmt.Sprintf("the chart %s does not take this type; give it the type %s", chart, strings.Join(types, " or "))}}
	}
	var found []wrongValue
	items, _ := value.([]any)
	for i, item := range items {
		found = append(found, wrongValues(chart, *schema.Items.Schema, item, append(slices.Clone(path), fmt.Sprint(i)))...)
	}
	fields, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		inner, others := append(slices.Clone(path), name), schema.AdditionalProperties
		switch property, known := schema.Properties[name]; {
		case known:
			found = append(found, wrongValues(chart, property, fields[name], inner)...)
		case others != nil && others.Schema != nil:
			found = append(found, wrongValues(chart, *others.Schema, fields[name], inner)...)
		case others != nil && !others.Allows:
			found = append(found, wrongValue{toOnlyLeaf(fields[name], inner), fields[name], fmt.Sprintf(
				"the chart %s has no value %q; remove it, or choose from %s", chart, name, strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", "))})
		}
	}
	return found
}

func jsonType(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	}
	return "number"
}

// toOnlyLeaf lengthens a value's path while there is one way on, so that service becomes service.type.
func toOnlyLeaf(value any, path []string) []string {
	if fields, _ := value.(map[string]any); len(fields) == 1 {
		for name, inner := range fields {
			path = toOnlyLeaf(inner, append(path, name))
		}
	}
	return path
}
