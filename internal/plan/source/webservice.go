package source

import (
	"encoding/json"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/definitions"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// KnativeWebservice returns the knative-service definition, renamed to webservice. In a namespace where it is
// installed, Applications use it instead of KubeVela's webservice.
func KnativeWebservice() (v1beta1.ComponentDefinition, error) {
	var alias v1beta1.ComponentDefinition
	data, err := definitions.Files.ReadFile(render.KnativeService + ".cue")
	if err == nil {
		data, err = render.ConvertDefinition(string(data))
	}
	if err == nil {
		err = json.Unmarshal(data, &alias)
	}
	alias.Name = render.Webservice
	return alias, err
}

// addKnativeWebservices adds KnativeWebservice to each namespace, as the addon's
// knativeWebserviceNamespaces parameter does.
func (c *Catalog) addKnativeWebservices(namespaces []string, at *field.Path) input.Problems {
	if len(namespaces) == 0 {
		return nil
	}
	alias, err := KnativeWebservice()
	if err != nil {
		return input.Problems{input.ProblemAt(at, "%v", err)}
	}
	var problems input.Problems
	for i, namespace := range namespaces {
		switch {
		case len(validation.IsDNS1123Label(namespace)) > 0:
			problems = append(problems, input.ProblemAt(at.Index(i), "%q is not a namespace name; use lower-case letters, digits and hyphens", namespace))
		case namespace == oam.SystemDefinitionNamespace:
			problems = append(problems, input.ProblemAt(at.Index(i), "%s holds KubeVela's own webservice; list the namespaces of your Applications", namespace))
		default:
			alias.Namespace = namespace
			c.Components = append(c.Components, alias)
		}
	}
	return problems
}
