package helm

import (
	"cmp"
	"fmt"
	"regexp"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const defaultValuesKey = "values.yaml"

// Values merges the valuesFrom of a use in order, and then its own values, as
// helm does with several --values files. The chart's defaults are not included.
// A null is kept, so that it removes a default. The caller may change the result.
func (s *Sources) Values(u Use) (map[string]any, input.Problems) {
	var problems input.Problems
	merged := map[string]any{}
	for i, from := range u.Properties.ValuesFrom {
		values, err := s.valuesFrom(u, from)
		if err != nil {
			problems = append(problems, u.problem(u.Path.Child("valuesFrom").Index(i), err))
		}
		merge(merged, values)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	merge(merged, u.Properties.Values)
	return merged, nil
}

func (u Use) origin(from ValuesReference) (ValuesOrigin, error) {
	namespace, err := u.hubNamespace(from.Namespace)
	return ValuesOrigin{Kind: from.Kind, Namespace: namespace, Name: from.Name, Key: cmp.Or(from.Key, defaultValuesKey)}, err
}

func (s *Sources) valuesFrom(u Use, from ValuesReference) (map[string]any, error) {
	origin, err := u.origin(from)
	if err != nil {
		return nil, err
	}
	text, isRead := s.text(origin)
	switch {
	case !isRead:
		return nil, fmt.Errorf("%s has not been read", origin)
	case text.Missing && from.Optional:
		return nil, nil
	case text.Missing:
		return nil, fmt.Errorf("there is no %s; create it, or set optional: true%s", origin, u.namespaceHint(origin.Namespace))
	}
	return text.parse()
}

func (s *Sources) text(origin ValuesOrigin) (ValuesText, bool) {
	if s == nil {
		return ValuesText{}, false
	}
	text, isRead := s.Texts[origin.String()]
	return text, isRead
}

// syntaxError matches the YAML parser's errors that do not quote the text. The parser gives no line number for line 1.
var syntaxError = regexp.MustCompile(`^error converting YAML to JSON: yaml: (?:line (\d+): )?((?:found|did not find|could not find|mapping|block sequence) .*)`)

// parse reads the text as Helm reads a values file.
func (t ValuesText) parse() (map[string]any, error) {
	var values map[string]any
	err := yaml.Unmarshal(t.Text, &values)
	if err == nil {
		return values, nil
	} else if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		return nil, fmt.Errorf("%s is not valid YAML: line %s: %s; correct that line", t.ValuesOrigin, cmp.Or(match[1], "1"), match[2])
	}
	return nil, fmt.Errorf("%s is not a map of values in YAML; write it as a chart's values.yaml is written", t.ValuesOrigin)
}

// merge copies values into into. It merges maps, and replaces everything else.
func merge(into, values map[string]any) {
	for key, value := range values {
		below, hasMap := into[key].(map[string]any)
		if above, isMap := value.(map[string]any); isMap && hasMap {
			merge(below, above)
		} else {
			into[key] = copyValue(value)
		}
	}
}

// copyValue returns a deep copy in which every number is a float64, as in a file that Helm has read. Charts test for
// that type.
func copyValue(value any) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		merge(fields, v)
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = copyValue(item)
		}
		return items
	case int64:
		return float64(v)
	}
	return value
}
