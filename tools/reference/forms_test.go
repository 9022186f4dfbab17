package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/pkg/utils/schema"
	"sigs.k8s.io/yaml"
)

func TestEveryDefinitionHasAFormThatFitsIt(t *testing.T) {
	folder := filepath.Join(repositoryRoot, "addon", "schemas")
	var want []string
	for _, d := range ownDefinitions(t) {
		// VelaUX looks for a ConfigMap of this name, and KubeVela names it after the file.
		file := filepath.Join(folder, strings.ReplaceAll(d.kind, "-", "")+"-uischema-"+d.name+".yaml")
		want = append(want, file)
		t.Run(d.name, func(t *testing.T) {
			text, err := os.ReadFile(file)
			must(t, err)
			var form schema.UISchema
			must(t, yaml.UnmarshalStrict(text, &form))
			if len(form) == 0 {
				t.Error("the form is empty")
			}
			checkForm(t, "", form, d.shapeOf(d.parameter))
		})
	}
	got, err := filepath.Glob(filepath.Join(folder, "*"))
	must(t, err)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), got); diff != "" {
		t.Errorf("-definitions +forms:\n%s", diff)
	}
}

func checkForm(t *testing.T, prefix string, form schema.UISchema, s shape) {
	if err := form.Validate(); err != nil {
		t.Errorf("%s: %v", prefix, err)
	}
	find := func(name string) field {
		i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == name })
		if i < 0 {
			t.Fatalf("the definition has no %s%s", prefix, name)
		}
		return s.fields[i]
	}
	for _, input := range form {
		f := find(input.JSONKey)
		for _, condition := range input.Conditions {
			find(condition.JSONKey)
		}
		if input.Validate != nil {
			checkRules(t, prefix+f.name, *input.Validate, f)
		}
		checkForm(t, prefix+f.name+".", input.SubParameters, f.shape)
	}
}

// checkRules checks a form's rules, because they replace all the rules that VelaUX takes from the definition.
func checkRules(t *testing.T, path string, rules schema.Validate, f field) {
	if f.required && !rules.Required {
		t.Errorf("%s is required, but not in the form", path)
	}
	var preset any
	if f.preset != "" {
		must(t, json.Unmarshal([]byte(f.preset), &preset))
	}
	if !cmp.Equal(preset, rules.DefaultValue) {
		t.Errorf("%s has the default %v, and in the form %v", path, preset, rules.DefaultValue)
	}
	pattern, err := regexp.Compile(rules.Pattern)
	must(t, err)
	if text, is := preset.(string); is && !pattern.MatchString(text) {
		t.Errorf("the pattern of %s refuses its default", path)
	}
}
