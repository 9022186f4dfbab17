package vclusterpreview

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// Check returns the problems for which the hub would refuse an Application's vClusters. Existing are the
// Application's vClusters that the hub already has. If rules is nil, values and add-ons are not checked.
//
// It checks which of vCluster's values are set, but not their names or types below an allowed path. The
// composition function does that, because only its image has vCluster's schema.
func Check(vclusters, existing []VCluster, rules *fleet.VClusterRules) input.Problems {
	var problems input.Problems
	for i, v := range vclusters {
		name, s, at := v.Environment.GetName(), readSpec(v.Environment, spec{}), v.Path.Child("properties")
		found := checkSchema(v.Environment.Object["spec"], at)
		if first := slices.IndexFunc(vclusters, func(other VCluster) bool { return other.Environment.GetName() == name }); first < i {
			found = append(found, input.ProblemAt(v.Path, "component %q makes the vCluster %s too; set name to another", vclusters[first].Component.Spec.Name, name))
		}
		if _, err := fleet.RegisteredLabels(s.ClusterSet, s.Labels); err != nil {
			found = append(found, input.ProblemAt(at, "%v", err))
		}
		found = append(found, admission.CheckSleep(s.Sleep, at)...)
		if rules != nil {
			found = append(found, checkAddOns(s.AddOns, rules.AddOns, at.Child("addons"))...)
			found = append(found, checkAddOnValues(s.AddOns, storedAddOns(existing, name), rules.AddOns, at.Child("addons"))...)
		}
		// As on the hub, values that were admitted before are accepted, so that shortening allowedValues
		// does not block edits of an existing vCluster.
		admitted := slices.ContainsFunc(existing, func(old VCluster) bool { return reflect.DeepEqual(readSpec(old.Environment, spec{}).Values, s.Values) })
		if rules != nil && !admitted {
			found = append(found, checkValues(s.Values, rules.AllowedValues, at)...)
		}
		for _, p := range found {
			p.Message = `component "` + v.Component.Spec.Name + `": ` + p.Message
			problems = append(problems, p)
		}
	}
	return problems
}

func checkSchema(rendered any, at *field.Path) input.Problems {
	var problems input.Problems
	for _, err := range validate.NewSchemaValidator(new(specSchema()), nil, "", strfmt.Default).Validate(rendered).Errors {
		where := at
		if invalid := new(openapierrors.Validation); errors.As(err, &invalid) {
			where = at.Child(invalid.Name)
		}
		problems = append(problems, input.ProblemAt(where, "%s; correct it", strings.Replace(err.Error(), " in body", "", 1)))
	}
	slices.SortFunc(problems, func(a, b input.Problem) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

func checkAddOns(choices map[string]addOnChoice, custom map[string]fleet.AddOn, at *field.Path) input.Problems {
	catalogue := maps.Clone(builtInAddOns())
	maps.Copy(catalogue, custom)
	var problems input.Problems
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		if _, known := catalogue[name]; !known {
			problems = append(problems, input.ProblemAt(at.Child(name), "the catalogue has no add-on %q; choose from %s, or create a VClusterAddOn of that name",
				name, strings.Join(slices.Sorted(maps.Keys(catalogue)), ", ")))
		}
		for _, required := range requirements(catalogue, name) {
			if !choices[name].off() && choices[required].off() {
				problems = append(problems, input.ProblemAt(at.Child(name), "add-on %s requires %s, which is turned off; turn both on, or both off", name, required))
			}
		}
	}
	return problems
}

// requirements returns all the add-ons that an add-on requires, directly or indirectly.
func requirements(catalogue map[string]fleet.AddOn, name string) []string {
	all := []string{name}
	for i := 0; i < len(all); i++ {
		for _, required := range catalogue[all[i]].Requires {
			if !slices.Contains(all, required) {
				all = append(all, required)
			}
		}
	}
	return all[1:]
}

func checkValues(values map[string]any, allowed []string, at *field.Path) input.Problems {
	if allowed == nil {
		allowed = DefaultAllowedValues
	}
	var paths [][]string
	for _, path := range allowed {
		paths = append(paths, strings.Split(path, "."))
	}
	var problems input.Problems
	for _, path := range forbiddenPaths(values, paths, []string{"values"}) {
		problems = append(problems, input.ProblemAt(at.Child(path[0], path[1:]...),
			"a vCluster may not set %s; remove that, or have it added to the addon parameter allowedValues, which has: %s",
			strings.Join(path, "."), strings.Join(allowed, ", ")))
	}
	return problems
}

// forbiddenPaths returns the paths in a value that are outside the allowed paths. The allowed paths are
// relative to the value.
func forbiddenPaths(value any, allowed [][]string, at []string) [][]string {
	if slices.ContainsFunc(allowed, func(path []string) bool { return len(path) == 0 }) {
		return nil
	}
	fields, isMap := value.(map[string]any)
	if !isMap {
		return [][]string{at}
	}
	var forbidden [][]string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var below [][]string
		for _, path := range allowed {
			if path[0] == key {
				below = append(below, path[1:])
			}
		}
		if inner := append(slices.Clone(at), key); below == nil {
			forbidden = append(forbidden, inner)
		} else {
			forbidden = append(forbidden, forbiddenPaths(fields[key], below, inner)...)
		}
	}
	return forbidden
}
