package main

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/mod/semver"
)

// prefixChartSchema, followed by a chart's name, is the key of the schema of one of Flotilla's own charts.
const prefixChartSchema = "chart-"

// valuesSince has, for each value that was added to our charts after 0.1.0, the first version that has it.
// The schemas cannot show this: they describe the newest charts, and a vCluster keeps the charts that it
// was created with.
var valuesSince = map[string]string{"openshift": "v0.4.0", "skipTagResolving": "v0.4.0", "tlsSecret": traefikTLSSince}

// An invalidValue is a value that a chart would reject or ignore.
type invalidValue struct {
	path    []string
	value   any
	problem string
}

// checkAddOnValues validates the values that an environment sets for Flotilla's own charts.
func (o observation) checkAddOnValues(addOns []addOn, known schemas) error {
	var problems []string
	for _, a := range addOns {
		schema := known[prefixChartSchema+a.Chart.Name]
		if schema == nil || !o.input.isBuiltInChart(a.Chart) {
			continue
		}
		// Charts before 0.4.0 ignored invalid values. An invalid value that the release already has is
		// accepted, so that upgrading Flotilla does not stop a vCluster from being composed.
		var stored []invalidValue
		if installed := o.releases[prefixAddOn+a.Name].Spec.ForProvider; installed.Chart.Version == a.Chart.Version {
			stored = invalidValues(schema, a.Chart, installed.Values)
		}
		for _, value := range invalidValues(schema, a.Chart, o.env.Spec.AddOns[a.Name].Values) {
			if !slices.ContainsFunc(stored, func(s invalidValue) bool { return reflect.DeepEqual(s, value) }) {
				problems = append(problems, fmt.Sprintf("addons.%s.values.%s: %s", a.Name, strings.Join(value.path, "."), value.problem))
			}
		}
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	return errors.New(strings.Join(problems, "; "))
}

// isBuiltInChart reports whether a chart is from the built-in catalogue, and is not an administrator's
// chart with the same name.
func (in input) isBuiltInChart(c chart) bool {
	return slices.ContainsFunc(in.AddOns, func(a addOn) bool { return a.Chart.Repository == c.Repository && a.Chart.Name == c.Name })
}

func invalidValues(schema *jsonschema.Schema, c chart, values tree) []invalidValue {
	var found []invalidValue
	for name, since := range valuesSince {
		if values[name] != nil && schema.Properties[name] != nil && semver.Compare("v"+c.Version, since) < 0 {
			found = append(found, invalidValue{[]string{name}, values[name], fmt.Sprintf(
				"the chart %s has this value from %s on, and this vCluster has %s; move it to a newer CompositionRevision, or remove the value", c.Name, since[1:], c.Version)})
		}
	}
	var invalid *jsonschema.ValidationError
	if !errors.As(schema.Validate(merged(values)), &invalid) {
		return found
	}
	for _, err := range leafErrors(invalid) {
		switch k := err.ErrorKind.(type) {
		case *kind.AdditionalProperties:
			for _, name := range k.Properties {
				path := extendToLeaf(values, append(slices.Clone(err.InstanceLocation), name))
				found = append(found, invalidValue{path, lookup(values, path...), fmt.Sprintf(
					"the chart %s has no value %q; remove it, or choose from %s", c.Name, name, strings.Join(namesAt(schema, err.InstanceLocation), ", "))})
			}
		case *kind.Type:
			if k.Got != "null" { // A null removes the chart's default.
				found = append(found, invalidValue{err.InstanceLocation, lookup(values, err.InstanceLocation...), fmt.Sprintf(
					"the chart %s does not take this type; give it the type %s", c.Name, strings.Join(slices.DeleteFunc(slices.Sorted(slices.Values(k.Want)), isNull), " or "))})
			}
		}
	}
	return found
}

func isNull(jsonType string) bool { return jsonType == "null" }

func leafErrors(err *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(err.Causes) == 0 {
		return []*jsonschema.ValidationError{err}
	}
	var found []*jsonschema.ValidationError
	for _, cause := range err.Causes {
		found = append(found, leafErrors(cause)...)
	}
	return found
}

// namesAt returns the names of the properties that a schema allows at a path.
func namesAt(schema *jsonschema.Schema, path []string) []string {
	for _, name := range path {
		schema = schema.Properties[name]
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

// extendToLeaf extends a path for as long as the value there has only one key. For example, service
// becomes service.type.
func extendToLeaf(values tree, path []string) []string {
	if below, _ := lookup(values, path...).(tree); len(below) == 1 {
		return extendToLeaf(values, slices.AppendSeq(path, maps.Keys(below)))
	}
	return path
}
