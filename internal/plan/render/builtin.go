package render

import (
	"io/fs"
	"strings"
	"sync"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/appfile"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/definitions"
)

// maxInlineProperties is the largest input that a built-in definition may render outside the worker. The cost of CUE
// grows faster than its input.
const maxInlineProperties = 32 << 10

// isCheap reports whether a component is certain to render quickly, and so needs no worker. That is true if its
// properties are small and all of its definitions are built in.
func (c *Component) isCheap(parsed *appfile.Component) bool {
	size, cheap := 0, isBuiltIn(c.Spec.Type, parsed.FullTemplate.TemplateStr)
	if c.Spec.Properties != nil {
		size = len(c.Spec.Properties.Raw)
	}
	for i, trait := range c.Spec.Traits {
		// A JSON patch can double an object with each copy.
		cheap = cheap && baseName(trait.Type) != "json-patch" && isBuiltIn(trait.Type, parsed.Traits[i].Template)
		if trait.Properties != nil {
			size += len(trait.Properties.Raw)
		}
	}
	return cheap && size <= maxInlineProperties
}

var builtInTemplates sync.Map

// isBuiltIn reports whether a definition is built in. It compares the text, because a user's definition may have any
// name.
func isBuiltIn(name, template string) bool {
	name, template = baseName(name), strings.TrimSpace(template)
	return template != "" && (template == builtInTemplate(name) || name == Webservice && template == builtInTemplate(KnativeService))
}

// builtInTemplate returns the template of a built-in definition, or "" if there is none of that name.
func builtInTemplate(name string) string {
	if known, found := builtInTemplates.Load(name); found {
		return known.(string)
	}
	template := readBuiltInTemplate(name)
	if template != "" {
		builtInTemplates.Store(name, template)
	}
	return template
}

func readBuiltInTemplate(name string) string {
	data, err := definitions.Files.ReadFile("kubevela/" + name + ".yaml")
	if err != nil {
		if data, err = definitions.Files.ReadFile(name + ".cue"); err == nil {
			data, err = convertDefinition(string(data))
		}
	}
	// Components and traits keep their templates in the same place.
	var definition v1beta1.TraitDefinition
	if err != nil || yaml.Unmarshal(data, &definition) != nil || definition.Spec.Schematic == nil || definition.Spec.Schematic.CUE == nil {
		return ""
	}
	return strings.TrimSpace(definition.Spec.Schematic.CUE.Template)
}

func isBuiltInFile(text string) bool {
	names, _ := fs.Glob(definitions.Files, "*.cue") // The pattern is valid.
	for _, name := range names {
		if data, _ := definitions.Files.ReadFile(name); string(data) == text {
			return true
		}
	}
	return false
}
