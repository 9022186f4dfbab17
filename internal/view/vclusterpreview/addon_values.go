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

// An invalidValue is a value that a chart's schema rejects.
type invalidValue struct {
	path    []string
	value   any
	problem string
}

// checkAddOnValues validates the values for Flotilla's own charts, as the composition function does. Like
// the function, it accepts an invalid value that the vCluster on the hub already has.
func checkAddOnValues(choices, stored map[string]addOnChoice, custom map[string]fleet.AddOn, at *field.Path) input.Problems {
	var problems input.Problems
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		schema, builtIn := chartSchema(name)
		if _, replaced := custom[name]; !builtIn || replaced || choices[name].off() {
			continue
		}
		before := invalidValues(name, schema, stored[name].Values, nil)
		for _, invalid := range invalidValues(name, schema, choices[name].Values, nil) {
			if !slices.ContainsFunc(before, func(b invalidValue) bool { return reflect.DeepEqual(b, invalid) }) {
				problems = append(problems, input.ProblemAt(at.Child(name).Child("values", invalid.path...),
					"addons.%s.values.%s: %s", name, strings.Join(invalid.path, "."), invalid.problem))
			}
		}
	}
	return problems
}

// storedAddOns returns the add-ons of the existing vCluster with a name, or nil if there is none.
func storedAddOns(existing []VCluster, name string) map[string]addOnChoice {
	for _, v := range existing {
		if v.Environment.GetName() == name {
			return readSpec(v.Environment, spec{}).AddOns
		}
	}
	return nil
}

// chartSchema returns the schema of an add-on's values, if its chart is one of Flotilla's own.
func chartSchema(addOn string) (schema openapi.Schema, builtIn bool) {
	data, err := compositions.ChartSchemas.ReadFile("charts/" + addOn + "/values.schema.json")
	if err != nil {
		return schema, false
	}
	utilruntime.Must(json.Unmarshal(data, &schema))
	return schema, true
}

// invalidValues checks names and types, which is all that these schemas specify. It does not use a schema
// validator, whose errors join a path with dots: host names and Knative's settings contain dots
// themselves.
func invalidValues(chart string, schema openapi.Schema, value any, path []string) []invalidValue {
	if value == nil { // A null removes the chart's default.
		return nil
	}
	if !schema.Type.Contains(jsonType(value)) {
		types := slices.DeleteFunc(slices.Sorted(slices.Values(schema.Type)), func(t string) bool { return t == "null" })
		return []invalidValue{{path, value, fmt.Sprintf("the chart %s does not take this type; give it the type %s", chart, strings.Join(types, " or "))}}
	}
	var found []invalidValue
	items, _ := value.([]any)
	for i, item := range items {
		found = append(found, invalidValues(chart, *schema.Items.Schema, item, append(slices.Clone(path), fmt.Sprint(i)))...)
	}
	fields, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		inner, others := append(slices.Clone(path), name), schema.AdditionalProperties
		switch property, known := schema.Properties[name]; {
		case known:
			found = append(found, invalidValues(chart, property, fields[name], inner)...)
		case others != nil && others.Schema != nil:
			found = append(found, invalidValues(chart, *others.Schema, fields[name], inner)...)
		case others != nil && !others.Allows:
			found = append(found, invalidValue{extendToLeaf(fields[name], inner), fields[name], fmt.Sprintf(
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

// extendToLeaf extends a value's path for as long as the value has only one key. For example, service
// becomes service.type.
func extendToLeaf(value any, path []string) []string {
	if fields, _ := value.(map[string]any); len(fields) == 1 {
		for name, inner := range fields {
			path = extendToLeaf(inner, append(path, name))
		}
	}
	return path
}
