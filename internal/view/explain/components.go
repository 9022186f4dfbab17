package explain

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// A Component lists the properties of a component and its traits that one step's componentOverrides changed.
type Component struct {
	Name   string  `json:"name"`
	Step   string  `json:"step"`
	Fields []Field `json:"fields"`
}

func explainComponents(step *plan.Step, target plan.Target, outcome plan.Outcome, all []plan.Outcome, doc input.Document) []Component {
	var components []Component
	for _, name := range target.Components {
		history := step.Variation(target, name).History()
		// Without the component's objects, it is not known which values must be masked.
		if len(history) == 0 || !slices.ContainsFunc(outcome.Parts, func(part plan.Part) bool { return part.Spec.Name == name }) {
			continue
		}
		explained, secrets := Component{Name: name, Step: step.Name}, secretValues(all, name)
		delegated := secretProperties(all, name)
		for _, property := range history {
			property.Secret = property.Secret || delegated.HasAny(property.Keys...)
			explained.Fields = append(explained.Fields, explainProperty(property, secrets, doc))
		}
		components = append(components, explained)
	}
	return components
}

func explainProperty(property override.Property, secrets []string, doc input.Document) Field {
	last := len(property.Writes) - 1
	// If the last rule removed the value, it is not known whether it would have ended up in a Secret.
	winner := property.Writes[last].Value
	secret := property.Secret || slices.ContainsFunc(secrets, func(text string) bool { return winner == nil || isIn(winner, text) })
	// A value that is overridden on this cluster may be in a Secret on another.
	inSecret := func(value any) bool {
		text, _ := value.(string)
		return text != "" && slices.ContainsFunc(secrets, func(other string) bool { return strings.Contains(other, text) })
	}
	shown := func(value any) any {
		if secret && value != nil || inSecret(value) {
			return masking.Masked
		}
		return value
	}
	f := Field{Path: property.ID, Base: shown(property.Base)}
	for i, w := range property.Writes {
		f.Writes = append(f.Writes, Write{Rule{doc.Position(w.Path.String()), w.Policy, w.Set}, shown(w.Value), i == last})
	}
	return f
}

// isIn reports whether a text contains a plain value, or any value of a list.
func isIn(value any, text string) bool {
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, func(item any) bool { return isIn(item, text) })
	}
	return strings.Contains(text, fmt.Sprint(value))
}

// secretValues returns the values in a component's Secrets on all clusters, both as written and decoded from base64.
func secretValues(outcomes []plan.Outcome, component string) []string {
	values := sets.New[string]()
	for _, outcome := range outcomes {
		for _, o := range outcome.Objects() {
			if o.Component != component || !diff.IsSecret(o.Rendered.Object) {
				continue
			}
			for _, key := range []string{"data", "stringData"} {
				data, _ := o.Rendered.Object[key].(map[string]any)
				for _, value := range data {
					decoded, _ := base64.StdEncoding.DecodeString(fmt.Sprint(value)) // A value that is not base64 decodes to little or nothing.
					values.Insert(fmt.Sprint(value), string(decoded))
				}
			}
		}
	}
	return values.UnsortedList()
}

// secretProperties returns the names of the properties that may end up in a Secret on
// any cluster where a component is delegated.
func secretProperties(outcomes []plan.Outcome, component string) sets.Set[string] {
	names := sets.New[string]()
	for _, outcome := range outcomes {
		for _, part := range outcome.Parts {
			if part.Spec.Name == component {
				names.Insert(part.SecretProperties()...)
			}
		}
	}
	return names
}
