package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/mod/semver"
)

// schemas has the JSON schemas of vCluster's values by minor version, such as v0.36, and those of
// Flotilla's own charts by file name, such as chart-traefik. The build copies vCluster's schema from the
// pinned module into the image.
//
// We use the schema and not the Go types of github.com/loft-sh/vcluster/config. At v0.36.1 that package
// compiles in 122 other modules, including etcd's client and k8s.io/apiserver, and needs Kubernetes
// 0.36, while the function SDK has 0.35 and KubeVela 0.31. The schema is generated from those types.
type schemas map[string]*jsonschema.Schema

// loadSchemas reads the files vcluster-MAJOR.MINOR.json and chart-NAME.json of a folder.
func loadSchemas(folder string) (schemas, error) {
	files, err := filepath.Glob(filepath.Join(folder, "vcluster-*.json"))
	if err != nil || len(files) == 0 {
		return nil, errors.Join(err, fmt.Errorf("%s has no schema of vCluster's values; name the folder that does with -schemas", folder))
	}
	charts, _ := filepath.Glob(filepath.Join(folder, prefixChartSchema+"*.json")) // The first Glob has shown that the pattern is valid.
	all := schemas{}
	for _, file := range slices.Concat(files, charts) {
		name := strings.Replace(strings.TrimSuffix(filepath.Base(file), ".json"), "vcluster-", "v", 1)
		if all[name], err = jsonschema.NewCompiler().Compile(file); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// check validates a user's values for vCluster before anything is created. If there is no schema for the
// version, Helm validates them when it installs the chart. Tests check the values that Flotilla itself
// sets against the same schema.
func (s schemas) check(version string, values tree) error {
	problems := lineBreaks("values", values)
	var invalid *jsonschema.ValidationError
	if schema := s[semver.MajorMinor("v"+version)]; schema != nil && errors.As(schema.Validate(withoutNulls(values)), &invalid) {
		problems = append(problems, violations(invalid, version)...)
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	return errors.New(strings.Join(slices.Compact(problems), "; "))
}

func violations(err *jsonschema.ValidationError, version string) []string {
	var found []string
	for _, cause := range err.Causes {
		found = append(found, violations(cause, version)...)
	}
	if len(err.Causes) > 0 {
		return found
	}
	path := strings.Join(append([]string{"values"}, err.InstanceLocation...), ".")
	switch k := err.ErrorKind.(type) {
	case *kind.Required: // The chart's defaults may supply it.
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			found = append(found, fmt.Sprintf("%s.%s: vCluster %s has no such value; correct or remove it", path, name, version))
		}
	default:
		found = append(found, fmt.Sprintf("%s: %s", path, err.BasicOutput().Error))
	}
	return found
}

// fileValues are the values that the chart uses as whole files, so they may have several lines.
var fileValues = []string{"values.experimental.deploy", "values.controlPlane.coredns.overwriteConfig", "values.controlPlane.coredns.overwriteManifests"}

// lineBreaks reports the keys and strings that contain a line break. The chart writes many values into its
// YAML without quotes, where a second line could add any object to the hub.
func lineBreaks(path string, value any) []string {
	var found []string
	if slices.Contains(fileValues, path) {
		return nil
	}
	switch v := value.(type) {
	case string:
		if strings.ContainsAny(v, "\n\r\u0085\u2028\u2029") {
			found = append(found, fmt.Sprintf("%s: %q has a line break; write it on one line", path, v))
		}
	case []any:
		for i, item := range v {
			found = append(found, lineBreaks(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case tree:
		for key, inner := range v {
			found = slices.Concat(found, lineBreaks(path, key), lineBreaks(path+"."+key, inner))
		}
	}
	return found
}
