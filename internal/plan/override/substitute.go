package override

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A substitution copies overrides, with ${cluster...} replaced in every string value.
type substitution struct {
	cluster fleet.Cluster
	// anyLabel accepts labels that the cluster does not have. It is set to check only the syntax.
	anyLabel bool
	// missingLabelFix replaces the advice for a missing label, outside an override.
	missingLabelFix string
	problems        input.Problems
}

func (s *substitution) manifestOverride(m ManifestOverride, path *field.Path) ManifestOverride {
	id, at := &m.ResourceIdentifier, path.Child("resourceIdentifier")
	id.Name, id.Namespace = s.text(id.Name, at.Child("name")), s.text(id.Namespace, at.Child("namespace"))

	c, at := &m.Override, path.Child("override")
	c.ReplaceManifest = s.object(c.ReplaceManifest, at.Child("replaceManifest"))
	c.MergePatch = s.object(c.MergePatch, at.Child("mergePatch"))
	c.SpecOverride = slices.Clone(c.SpecOverride)
	for i, operation := range c.SpecOverride {
		c.SpecOverride[i] = s.operation(operation, at.Child("specOverride").Index(i))
	}
	if meta := c.MetadataOverride; meta != nil {
		at = at.Child("metadataOverride")
		c.MetadataOverride = &Metadata{
			Name:        s.text(meta.Name, at.Child("name")),
			Namespace:   s.text(meta.Namespace, at.Child("namespace")),
			Labels:      s.texts(meta.Labels, at.Child("labels")),
			Annotations: s.texts(meta.Annotations, at.Child("annotations")),
		}
	}
	sortByPath(s.problems)
	return m
}

func (s *substitution) componentOverride(c ComponentOverride, path *field.Path) ComponentOverride {
	c.Properties, c.Traits = s.object(c.Properties, path.Child("properties")), slices.Clone(c.Traits)
	for i, trait := range c.Traits {
		c.Traits[i].Properties = s.object(trait.Properties, path.Child("traits").Index(i).Child("properties"))
	}
	sortByPath(s.problems)
	return c
}

// sortByPath gives a stable order to problems that were found by iterating over a map.
func sortByPath(problems input.Problems) {
	slices.SortStableFunc(problems, func(a, b input.Problem) int { return strings.Compare(a.Path, b.Path) })
}

// Resolve replaces the placeholders in a value with a cluster's values. The value must come from a valid override.
func Resolve(value any, cluster fleet.Cluster) any {
	return (&substitution{cluster: cluster}).value(value, nil)
}

// operation replaces the placeholders in a JSON Patch operation. Its pointers always stay strings.
func (s *substitution) operation(in map[string]any, path *field.Path) map[string]any {
	out := maps.Clone(in)
	for key, value := range in {
		if text, isText := value.(string); isText && key != "value" {
			out[key] = s.text(text, path.Child(key))
		} else {
			out[key] = s.value(value, path.Child(key))
		}
	}
	return out
}

func (s *substitution) object(in map[string]any, path *field.Path) map[string]any {
	out := maps.Clone(in)
	for key, value := range in {
		out[key] = s.value(value, path.Child(key))
	}
	return out
}

func (s *substitution) value(in any, path *field.Path) any {
	switch v := in.(type) {
	case string:
		return s.typed(v, path)
	case map[string]any:
		return s.object(v, path)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = s.value(item, path.Index(i))
		}
		return out
	}
	return in
}

func (s *substitution) texts(in map[string]*string, path *field.Path) map[string]*string {
	out := maps.Clone(in)
	for key, value := range in {
		if value != nil {
			out[key] = new(s.text(*value, path.Child(key)))
		}
	}
	return out
}

// typed is like text, except that a value that is exactly one placeholder may become a number or a boolean.
func (s *substitution) typed(in string, path *field.Path) any {
	if strings.HasPrefix(in, opening) && placeholderText.FindString(in) == in {
		if p, err := parsePlaceholder(in); err == nil && p.kind != "" {
			return s.converted(p, path)
		}
	}
	return s.text(in, path)
}

func (s *substitution) converted(p placeholder, path *field.Path) any {
	text, found := s.lookUp(p, path)
	if !found || s.anyLabel {
		return p.written
	}
	value, err := convert(text, p.kind)
	if err != nil {
		s.problems = append(s.problems, input.ProblemAt(path, "%s: %v; correct the cluster's label, or remove | %s", p.written, err, p.kind))
	}
	return value
}

func (s *substitution) text(in string, path *field.Path) string {
	if !strings.Contains(in, opening) {
		return in
	}
	return placeholderText.ReplaceAllStringFunc(in, func(match string) string {
		if match == escape {
			return opening
		}
		p, err := parsePlaceholder(match)
		if err == nil && p.kind != "" {
			err = fmt.Errorf("%s does not give a string, but a string is needed here; remove | %s, or make it the whole value of a field that takes a %[2]s", match, p.kind)
		}
		if err != nil {
			s.problems = append(s.problems, input.ProblemAt(path, "%v", err))
			return match
		}
		value, _ := s.lookUp(p, path)
		return value
	})
}

func (s *substitution) lookUp(p placeholder, path *field.Path) (string, bool) {
	if p.label == "" {
		return s.cluster.Name, true
	}
	if value, found := s.cluster.Labels[p.label]; found {
		return value, true
	}
	if p.defaultValue != nil {
		return *p.defaultValue, true
	}
	if !s.anyLabel {
		s.problems = append(s.problems, input.ProblemAt(path, "%s: the cluster has no label %q%s", p.written, p.label, s.labelHint(p.label)))
	}
	return "", false
}

// TypeHint returns advice to append to a problem in which an override used a label's string where a number or a
// boolean is needed. For any other problem it returns "".
func (o Overrides) TypeHint(p input.Problem) string {
	if p.Policy == "" || !slices.Contains(slices.Collect(maps.Values(o.cluster.Labels)), p.WrongString) {
		return ""
	}
	for _, kind := range []string{kindNumber, kindBool} {
		if _, err := convert(p.WrongString, kind); err == nil {
			return fmt.Sprintf("; to use a label as a %[1]s, write ${cluster.labels.KEY | %[1]s}", kind)
		}
	}
	return ""
}

// labelHint returns advice for a missing label. It suggests only a similar key: listing all of a cluster's labels
// would give the same problem a different message on every cluster.
func (s *substitution) labelHint(key string) string {
	if near := input.Nearest(key, slices.Collect(maps.Keys(s.cluster.Labels))); near != "" {
		return input.Suggest(key, []string{near})
	}
	return "; " + cmp.Or(s.missingLabelFix, "label it, or narrow the entry with clusterSelector")
}
