package clustertemplate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/resmap"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A value in a patch should mean the same as in an Application, which is read by kubectl's rules.
// Kustomize reads a JSON patch by the same rules, but then rounds its large integers. It reads a strategic
// merge patch by other rules, in which a date is a timestamp and "no" is a string.

// A misreadValue is a value that is not applied as it was written.
type misreadValue struct {
	// Message says where the value is, and how to fix it.
	Message string
	// read is the value that would be applied.
	read any
}

func (m misreadValue) Error() string { return m.Message }

// appearsIn reports whether any of the objects already has the value as it is misread.
func (m misreadValue) appearsIn(objects []*unstructured.Unstructured) bool {
	want, _ := json.Marshal(m.read) // The value was decoded from JSON, so this cannot fail.
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return slices.ContainsFunc(leaves(o.Object), func(leaf any) bool {
			got, _ := json.Marshal(leaf)
			return bytes.Equal(got, want)
		})
	})
}

// leaves returns all keys and scalars, in order.
func leaves(value any) (all []any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			all = append(all, leaves(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(append(all, key), leaves(v[key])...)
		}
	default:
		all = []any{v}
	}
	return all
}

// roundedIntegers returns the integers of an object that a program would round because it reads all
// numbers as floating point.
func roundedIntegers(object *unstructured.Unstructured, program string) []misreadValue {
	var found []misreadValue
	for _, leaf := range leaves(object.Object) {
		if n, ok := leaf.(int64); ok && rounded(n) != strconv.FormatInt(n, 10) {
			found = append(found, misreadValue{fmt.Sprintf("%s %s: %s rounds %d to %s; put it in quotes", object.GetKind(), object.GetName(), program, n, rounded(n)), n})
		}
	}
	return found
}

func rounded(n int64) string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

// An unquoted scalar has no explicit type, so each YAML parser decides its type.
type unquoted struct {
	*goyaml.Node
	isKey bool
}

// unquotedIn returns the unquoted scalars of a document that may not be strings, in order, and whether the
// document is a list. It leaves a syntax error for the caller to report.
func unquotedIn(text []byte) (scalars []unquoted, isList bool) {
	var document goyaml.Node
	if goyaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return nil, false
	}
	var visit func(node *goyaml.Node)
	visit = func(node *goyaml.Node) {
		for i, child := range node.Content {
			if child.Kind == goyaml.ScalarNode && child.Style == 0 && mayNotBeText.MatchString(child.Value) {
				scalars = append(scalars, unquoted{child, node.Kind == goyaml.MappingNode && i%2 == 0})
			}
			visit(child)
		}
	}
	visit(&document)
	return scalars, document.Content[0].Kind == goyaml.SequenceNode
}

var (
	mayNotBeText = regexp.MustCompile(`^([-+.]?[.0-9][-+._:0-9a-zA-Z ]*|(?i:y|yes|n|no|on|off|true|false))$`)
	decimal      = regexp.MustCompile(`^[-+]?[0-9]*\.[0-9]+$`)
	integer      = regexp.MustCompile(`^[-+]?[1-9][0-9]{15,}$`)
)

// intended returns the scalar as JSON: a value as it would be read in an Application, and a key as it is written.
func (u unquoted) intended() string {
	if u.isKey {
		return strconv.Quote(u.Value)
	}
	return u.asKubectlReads()
}

func (u unquoted) asKubectlReads() string {
	read, _ := yaml.YAMLToJSON([]byte(u.Value))
	return string(read)
}

// asKustomizeReads returns, as JSON, the value that kustomize reads from the scalar.
func (u unquoted) asKustomizeReads(inJSONPatch bool) string {
	read := u.asKubectlReads()
	switch {
	case !inJSONPatch:
		var value any
		_ = u.Decode(&value)
		data, _ := json.Marshal(value)
		return string(data)
	case u.isKey && !strings.HasPrefix(read, `"`):
		return strconv.Quote(read)
	}
	return read
}

// unambiguous rewrites the scalars of a patch that kustomize would read differently from kubectl.
func unambiguous(text []byte) []byte {
	text = input.PrepareYAML(text)
	scalars, _ := unquotedIn(text)
	for _, u := range slices.Backward(scalars) {
		if intended := u.intended(); intended != "" && (intended != u.asKustomizeReads(false) || intended != u.asKustomizeReads(true)) {
			text = replaceScalar(text, u.Node, intended)
		}
	}
	return text
}

// misreadValues returns the values of a patch that kustomize does not read as they were written.
func misreadValues(text []byte) []misreadValue {
	var found []misreadValue
	scalars, isJSONPatch := unquotedIn(text)
	for _, u := range scalars {
		read, fix := u.asKustomizeReads(isJSONPatch), "put it in quotes"
		whole, err := strconv.ParseInt(u.Value, 10, 64)
		switch number := !u.isKey; {
		case number && decimal.MatchString(u.Value):
			// Without the field's schema, we cannot know whether this is a number or a version.
			f, _ := strconv.ParseFloat(u.Value, 64)
			if read = strconv.FormatFloat(f, 'f', -1, 64); strings.TrimLeft(read, "-0") == strings.TrimLeft(u.Value, "+-0") {
				continue
			}
			fix += ", or write " + read + " if it is a number"
		case number && integer.MatchString(u.Value) && (err != nil || isJSONPatch && rounded(whole) != strconv.FormatInt(whole, 10)):
			f, _ := strconv.ParseFloat(u.Value, 64)
			if read = strconv.FormatFloat(f, 'f', -1, 64); err == nil {
				fix += ", or set it with a strategic patch"
			}
		case read == u.intended():
			continue
		default:
			fix = "write " + u.intended()
		}
		m := misreadValue{Message: fmt.Sprintf("line %d: %s is read as %s; %s", u.Line, u.Value, read, fix)}
		_ = kjson.Unmarshal([]byte(read), &m.read)
		found = append(found, m)
	}
	return found
}

// quotedByMerge finds the numbers and booleans that a strategic merge patch has turned into strings,
// because kustomize keeps the quotes of the value that is replaced. Such a value still has its original
// YAML tag.
func quotedByMerge(objects resmap.ResMap) (found []misreadValue) {
	textStyles := kyaml.SingleQuotedStyle | kyaml.DoubleQuotedStyle | kyaml.LiteralStyle | kyaml.FoldedStyle
	var visit func(node *kyaml.Node, path string)
	visit = func(node *kyaml.Node, path string) {
		switch {
		case node.Kind == kyaml.MappingNode:
			for pair := range slices.Chunk(node.Content, 2) {
				visit(pair[1], path+"/"+pair[0].Value)
			}
		case node.Kind == kyaml.SequenceNode:
			for i, item := range node.Content {
				visit(item, path+"/"+strconv.Itoa(i))
			}
		case node.Style&textStyles != 0 && slices.Contains([]string{kyaml.NodeTagInt, kyaml.NodeTagFloat, kyaml.NodeTagBool}, node.Tag):
			found = append(found, misreadValue{fmt.Sprintf("%s has quotes in the template, so %s would become text; write the text in quotes, or use a JSON patch", path, node.Value), node.Value})
		}
	}
	for _, object := range objects.Resources() {
		visit(object.YNode(), object.GetKind()+" "+object.GetName()+": ")
	}
	return found
}

var listIndex = regexp.MustCompile(`/[0-9]+\b`)

// newlyQuoted returns what quotedByMerge finds after a patch, but not before it. It ignores list indexes,
// because a patch may reorder a list.
func newlyQuoted(before, after resmap.ResMap) []misreadValue {
	old := map[string]int{}
	for _, m := range quotedByMerge(before) {
		old[listIndex.ReplaceAllString(m.Message, "")]++
	}
	return slices.DeleteFunc(quotedByMerge(after), func(m misreadValue) bool {
		key := listIndex.ReplaceAllString(m.Message, "")
		old[key]--
		return old[key] >= 0
	})
}
