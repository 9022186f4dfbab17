package override

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// check returns the problems in a componentOverrides item that can be found without a cluster or a definition.
func (c ComponentOverride) check(components []string, path *field.Path) input.Problems {
	problems := checkComponent(c.Component, components, path.Child("component"))
	if c.Component == "" {
		problems = input.Problems{input.ProblemAt(path, "names no component; set component")}
	}
	if len(c.Properties)+len(c.Traits) == 0 {
		problems = append(problems, input.ProblemAt(path, "changes nothing; set properties or traits"))
	}
	for i, trait := range c.Traits {
		switch at := path.Child("traits").Index(i); {
		case trait.Type == "":
			problems = append(problems, input.ProblemAt(at, "the trait has no type; set one"))
		case trait.Disable && len(trait.Properties) > 0:
			problems = append(problems, input.ProblemAt(at, "trait %s is disabled, so its properties would be ignored; remove them, or remove disable", trait.Type))
		}
	}
	problems = append(problems, checkKeys(Component{Properties: c.Properties, Traits: c.Traits}.nodes(path))...)

	syntaxOnly := substitution{anyLabel: true}
	syntaxOnly.componentOverride(c, path)
	return append(problems, syntaxOnly.problems...)
}

// checkKeys refuses placeholders and unsupported directives in keys. They would
// otherwise end up in the properties as plain text.
func checkKeys(nodes []node) input.Problems {
	var problems input.Problems
	for _, n := range nodes {
		if _, err := parsePlaceholder(firstPlaceholder(n.name)); err == nil {
			problems = append(problems, input.ProblemAt(n.path, "placeholders are replaced in values, and not in keys; write the key out"))
		}
		if n.name == removalKey && (n.value != "delete" || !n.inNamedItem) {
			problems = append(problems, input.ProblemAt(n.path,
				"in componentOverrides, $patch can only be delete, in a list whose items all have a name; to delete anything else, set it to null"))
		}
	}
	return problems
}

// Placeholders returns a problem for each of the component's values that contains a placeholder. path is where the
// component is written. Each message is only the placeholder, and the caller adds the explanation.
func (c Component) Placeholders(path *field.Path) input.Problems {
	var problems input.Problems
	for _, n := range c.nodes(path) {
		text, _ := n.value.(string)
		if found := firstPlaceholder(text); found != "" {
			if _, err := parsePlaceholder(found); err != nil {
				found = quotablePrefix(found)
			}
			problems = append(problems, input.ProblemAt(n.path, "%s", found))
		}
	}
	return problems
}

// Unescaped returns the component with each $${cluster. replaced by ${cluster. It must have no Placeholders.
func (c Component) Unescaped() Component {
	var s substitution
	plain := s.componentOverride(ComponentOverride{Properties: c.Properties, Traits: c.Traits}, nil)
	c.Properties, c.Traits = plain.Properties, plain.Traits
	return c
}

// MentionsCluster reports whether JSON properties may contain a placeholder, escaped or not.
func MentionsCluster(properties []byte) bool { return strings.Contains(string(properties), opening) }
