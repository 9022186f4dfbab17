package input

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"
)

// duplicateKeys returns a problem for each key that is repeated or is not a scalar. The parser's own check
// takes quadratic time.
func duplicateKeys(node *yaml.Node) []lineError {
	var problems []lineError
	if node.Kind == yaml.MappingNode {
		lines := make(map[string]int, len(node.Content)/2)
		for pair := range slices.Chunk(node.Content, 2) {
			key, name := pair[0], resolveAlias(pair[0])
			if first, seen := lines[name.Value]; name.Kind != yaml.ScalarNode {
				problems = append(problems, lineErrorf(key.Line, "a key must be text; if this is a template's {{ }}, fill it in or put it in quotes"))
			} else if seen {
				problems = append(problems, lineErrorf(key.Line, "mapping key %q already defined at line %d", name.Value, first))
			}
			lines[name.Value] = key.Line
		}
	}
	for _, child := range node.Content {
		problems = append(problems, duplicateKeys(child)...)
	}
	return problems
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

var (
	integer = regexp.MustCompile(`^[-+]?[0-9]{19,}$`)
	// notText matches every scalar that YAML 1.1 might parse as a number or a boolean.
	notText = regexp.MustCompile(`^([-+.0-9][-+._0-9a-zA-Z]*|(?i:y|yes|n|no|on|off|true|false))$`)
)

// ambiguousScalars returns a problem for each scalar that would reach the hub with a different value,
// where no later check could notice: keys that are not parsed as strings, and integers that are rounded.
func ambiguousScalars(node *yaml.Node) []lineError {
	var problems []lineError
	if node.Kind == yaml.ScalarNode && node.Style == 0 && integer.MatchString(node.Value) {
		if _, err := strconv.ParseInt(node.Value, 10, 64); errors.Is(err, strconv.ErrRange) {
			problems = append(problems, lineErrorf(node.Line, "%s has more than the 64 bits that Kubernetes keeps; put it in quotes", node.Value))
		}
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if read := parsedAs(child); read != "" {
				problems = append(problems, lineErrorf(child.Line, "YAML reads the key %s as %s; put it in quotes", child.Value, read))
				continue
			}
		}
		problems = append(problems, ambiguousScalars(child)...)
	}
	return problems
}

// parsedAs returns the number or boolean that an unquoted scalar is parsed as. It returns an empty string
// if that is the same as the written text.
func parsedAs(node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode || node.Style != 0 || !notText.MatchString(node.Value) {
		return ""
	}
	data, err := kyaml.YAMLToJSON([]byte(node.Value))
	if read := string(data); err == nil && read != node.Value && !strings.ContainsAny(read, `"[`) && read != "null" {
		return read
	}
	return ""
}
