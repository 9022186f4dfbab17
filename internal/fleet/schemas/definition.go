package schemas

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Definition is the stored form of a CustomResourceDefinition. It has only what merging and validation need.
type Definition struct {
	Group         string `json:"group"`
	Kind          string `json:"kind"`
	ClusterScoped bool   `json:"clusterScoped,omitempty"`
	// Versions has the schema of each served version as JSON text, which is parsed only if the version is used.
	Versions map[string]string `json:"versions"`
}

// IsCRD reports whether a manifest is a CustomResourceDefinition.
func IsCRD(object map[string]any) bool {
	return object["kind"] == "CustomResourceDefinition" && object["apiVersion"] == "apiextensions.k8s.io/v1"
}

// Compact converts the manifest of a CustomResourceDefinition to a Definition.
func Compact(manifest map[string]any) Definition {
	d, served := splitManifest(manifest)
	for name, schema := range served {
		d.Versions[name] = compactText(schema)
	}
	return d
}

// splitManifest returns a manifest's Definition without its versions, and the schema of each served version.
func splitManifest(manifest map[string]any) (Definition, map[string]map[string]any) {
	spec, _ := manifest["spec"].(map[string]any)
	d := Definition{ClusterScoped: spec["scope"] == string(apiextensionsv1.ClusterScoped), Versions: map[string]string{}}
	d.Group, _ = spec["group"].(string)
	d.Kind, _, _ = unstructured.NestedString(spec, "names", "kind")
	served := map[string]map[string]any{}
	versions, _ := spec["versions"].([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		if name, _ := version["name"].(string); version["served"] == true {
			schema, _, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema")
			if spec["preserveUnknownFields"] == true {
				schema = nil // Such a CRD predates structural schemas, so its schema may be incomplete.
			}
			served[name], _ = schema.(map[string]any)
		}
	}
	return d, served
}

// Digest returns a hash that is the same for equal definitions.
func (d Definition) Digest() string {
	data, _ := json.Marshal(d) // It has only text.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// compactText returns a compacted schema as JSON, or an empty string for a nil schema.
func compactText(schema map[string]any) string {
	if schema == nil {
		return ""
	}
	data, _ := json.Marshal(compact(schema)) // It was decoded from JSON.
	return string(data)
}

// compact returns a schema, or a list of schemas, without descriptions and examples.
func compact(value any) any {
	switch value := value.(type) {
	case []any:
		schemas := make([]any, len(value))
		for i, schema := range value {
			schemas[i] = compact(schema)
		}
		return schemas
	case map[string]any:
		schema := map[string]any{}
		for keyword, given := range value {
			switch keyword {
			// Only a published schema has a $ref, which is to the metadata that every object has.
			case "description", "title", "example", "externalDocs", "$ref":
			case "items", "additionalProperties", "not", "allOf", "anyOf", "oneOf":
				schema[keyword] = compact(given)
			case "properties":
				fields, _ := given.(map[string]any)
				compacted := make(map[string]any, len(fields))
				for name, field := range fields {
					compacted[name] = compact(field)
				}
				schema[keyword] = compacted
			default:
				schema[keyword] = given
			}
		}
		return schema
	}
	return value
}
