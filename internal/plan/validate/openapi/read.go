package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/openapi3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// Read returns the constraints of a server's stable built-in kinds as JSON, with one type to a line.
func Read(server openapi3.Root) ([]byte, error) {
	versions, err := server.GroupVersions()
	if err != nil {
		return nil, err
	}
	types := map[string]*spec.Schema{}
	for _, version := range slices.DeleteFunc(versions, func(v schema.GroupVersion) bool { return !isStable(v) }) {
		document, err := server.GVSpec(version)
		if err != nil {
			return nil, err
		}
		maps.Copy(types, document.Components.Schemas)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(types)) {
		data, err := json.Marshal(constraintsOf(types[name], types))
		if err != nil {
			return nil, err
		}
		if string(data) != "{}" && !strings.HasSuffix(name, "List") && !strings.HasSuffix(name, "Status") {
			lines = append(lines, fmt.Sprintf("%q: %s", name, data))
		}
	}
	return []byte("{\n" + strings.Join(lines, ",\n") + "\n}\n"), nil
}

func isStable(v schema.GroupVersion) bool {
	return schemas.IsBuiltIn(v.Group) && v.Group != "serving.knative.dev" && !strings.Contains(v.Version, "alpha") && !strings.Contains(v.Version, "beta")
}

func constraintsOf(t *spec.Schema, types map[string]*spec.Schema) Constraints {
	c := Constraints{Required: t.Required, Enums: map[string][]string{}, Keys: map[string][]Key{}}
	for name, field := range t.Properties {
		item := &field
		if field.Items != nil {
			item = field.Items.Schema
		}
		for _, word := range item.Enum {
			c.Enums[name] = append(c.Enums[name], fmt.Sprint(word))
		}
		if listType, _ := field.Extensions.GetString("x-kubernetes-list-type"); listType != "map" && listType != "set" {
			continue
		}
		c.Keys[name] = []Key{}
		keys, _ := field.Extensions.GetStringSlice("x-kubernetes-list-map-keys")
		for _, key := range keys {
			fallback, _ := resolve(item, types).Properties[key].Default.(string)
			c.Keys[name] = append(c.Keys[name], Key{key, fallback})
		}
	}
	return c
}

// resolve follows a reference. A reference that has a default is wrapped in allOf.
func resolve(s *spec.Schema, types map[string]*spec.Schema) *spec.Schema {
	if len(s.AllOf) == 1 {
		s = &s.AllOf[0]
	}
	return types[path.Base(s.Ref.String())]
}
