package child

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/internal/conceal"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

func (p Part) hasObjects() bool {
	traits := p.Component.Traits
	return len(traits) > 0 && traits[len(traits)-1].Type == objectsTrait
}

// Objects reads back the objects that NewPart attached: the workload, and then
// the outputs by key. An opaque component has none attached.
func (p Part) Objects() (objects []map[string]any, attached bool, err error) {
	traits := p.Component.Traits
	if !p.hasObjects() {
		return nil, false, nil
	}
	var carried objectsProperties
	if raw := workflow.Raw(traits[len(traits)-1].Properties); len(raw) > 0 {
		if err := json.Unmarshal(raw, &carried); err != nil {
			return nil, true, fmt.Errorf("trait %s of component %q: %w", objectsTrait, p.Component.Name, err)
		}
	}
	var texts []string
	if carried.Output != "" {
		texts = append(texts, carried.Output)
	}
	for _, key := range slices.Sorted(maps.Keys(carried.Outputs)) {
		texts = append(texts, carried.Outputs[key])
	}
	for _, text := range texts {
		var object map[string]any
		if err := kjson.Unmarshal([]byte(text), &object); err != nil {
			return nil, true, fmt.Errorf("trait %s of component %q: %w", objectsTrait, p.Component.Name, err)
		}
		maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })
		objects = append(objects, object)
	}
	return objects, true, nil
}

// Conceal returns a message about a child without the values of the Secrets that it carries.
func Conceal(child *v1beta1.Application, message string) string {
	if message == "" {
		return ""
	}
	var all []map[string]any
	for _, component := range child.Spec.Components {
		objects, _, _ := Part{Component: withoutMarker(component)}.Objects() // What cannot be read was not applied.
		all = append(all, objects...)
	}
	return conceal.Secrets(message, all...)
}
