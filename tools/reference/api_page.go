package main

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// internalKinds are written by Flotilla for itself. kubectl explain describes them.
var internalKinds = []string{v1alpha1.KindClusterInventory, "PolicyMarker"}

// readKinds reads our CRDs, and Crossplane's definition of VClusterEnvironment, which has the same form.
func readKinds(repository fs.FS) ([]apiextensionsv1.CustomResourceDefinitionSpec, error) {
	files, err := fs.Glob(repository, "api/crds/*.yaml")
	if err != nil {
		return nil, err
	}
	var kinds []apiextensionsv1.CustomResourceDefinitionSpec
	for _, file := range append(files, "compositions/xrd.yaml") {
		text, err := fs.ReadFile(repository, file)
		if err != nil {
			return nil, err
		}
		var definition apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &definition); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if !slices.Contains(internalKinds, definition.Spec.Names.Kind) {
			kinds = append(kinds, definition.Spec)
		}
	}
	return kinds, nil
}

func apiPage(kinds []apiextensionsv1.CustomResourceDefinitionSpec) []byte {
	var p page
	p.add(notice+"# Kinds\n\nAll are in `%s`. %s", "the comments in api/v1alpha1 and compositions/xrd.yaml", v1alpha1.GroupVersion, pathNotation)
	p.table("Kind", "Scope")
	for _, kind := range kinds {
		p.row("["+code(kind.Names.Kind)+"](#"+strings.ToLower(kind.Names.Kind)+")", string(kind.Scope))
	}
	for _, kind := range kinds {
		schema := *kind.Versions[0].Schema.OpenAPIV3Schema
		p.add("\n## %s\n\n%s\n", kind.Names.Kind, oneLine(schema.Description))
		p.table("Field", "Type", "Default", "Meaning")
		for _, part := range []string{"spec", "status"} {
			p.properties(part+".", schema.Properties[part])
		}
	}
	return p.text
}

// properties adds a row for each field of an object, at any depth.
func (p *page) properties(prefix string, object apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		property := object.Properties[name]
		var preset string
		if property.Default != nil {
			preset = code(string(property.Default.Raw))
		} else if slices.Contains(object.Required, name) && strings.HasPrefix(prefix, "spec.") {
			preset = "required"
		}
		kind, into, element := typeOf(property)
		p.row(code(prefix+name), code(kind), preset, oneLine(property.Description))
		if !isKubernetesType(element) {
			p.properties(prefix+name+into+".", element)
		}
	}
}

// typeOf returns a schema's type in the notation of the definitions' page. For a
// list or a map, it also returns the path to each element, and the elements' schema.
func typeOf(schema apiextensionsv1.JSONSchemaProps) (kind, into string, element apiextensionsv1.JSONSchemaProps) {
	switch {
	case schema.Items != nil:
		kind, into, element = typeOf(*schema.Items.Schema)
		return "[..." + kind + "]", "[]" + into, element
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		kind, into, element = typeOf(*schema.AdditionalProperties.Schema)
		return "{[string]: " + kind + "}", ".KEY" + into, element
	case len(schema.Enum) > 0:
		var choices []string
		for _, choice := range schema.Enum {
			choices = append(choices, string(choice.Raw))
		}
		return strings.Join(choices, " | "), "", schema
	}
	return schema.Type, "", schema
}

// isKubernetesType reports whether a schema is that of a condition or a label selector, which Kubernetes documents.
func isKubernetesType(schema apiextensionsv1.JSONSchemaProps) bool {
	_, isCondition := schema.Properties["lastTransitionTime"]
	_, isSelector := schema.Properties["matchExpressions"]
	return isCondition || isSelector
}

func oneLine(text string) string { return prose(strings.Join(strings.Fields(text), " ")) }
