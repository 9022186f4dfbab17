package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/yaml"
)

// A Document is one non-empty document of a file.
type Document struct {
	metav1.TypeMeta
	// JSON is the document as kubectl and vela would send it.
	JSON []byte

	file string
	root *yaml.Node

	included []inclusion
}

// ReadYAML splits a YAML or JSON file into documents. Errors start with the given name.
func ReadYAML(name string, r io.Reader) ([]Document, error) {
	data, err := ReadText(r)
	if err != nil {
		return nil, ErrorInFile(name, err)
	}
	var documents []Document
	var size expandedSize
	for decoder := yaml.NewDecoder(bytes.NewReader(PrepareYAML(data))); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, ErrorInFile(name, ExplainSyntaxError(err, data))
		}
		doc := Document{file: name, root: node.Content[0]}
		if doc.root.Tag == "!!null" {
			continue
		}
		if err := size.add(doc.root, 0, nil); err != nil {
			return nil, ErrorInFile(name, err)
		}
		if err := doc.convert(); err != nil {
			return nil, ErrorInFile(name, err)
		}
		documents = append(documents, doc)
	}
}

func (d *Document) convert() error {
	if d.root.Kind != yaml.MappingNode {
		return lineErrorf(d.root.Line, "a document must be a map of fields")
	}
	if err := joinProblems(duplicateKeys(d.root)); err != nil {
		return err
	}
	// Kubernetes' tools read YAML 1.1, where no means false. Their own converter guarantees the values
	// that the hub will receive.
	restyle(d.root)
	text, err := yaml.Marshal(d.root)
	if err != nil {
		return err
	}
	if d.JSON, err = kyaml.YAMLToJSON(text); err != nil {
		return fmt.Errorf("document at line %d: %w", d.root.Line, err)
	}
	if err := kjson.Unmarshal(d.JSON, &d.TypeMeta); err != nil {
		return lineErrorf(d.root.Line, "apiVersion and kind must be strings")
	}
	// Ambiguous values are reported only in the kinds that Flotilla reads.
	if d.APIVersion == "" || strings.Contains(d.APIVersion, ".oam.dev/") || strings.Contains(d.APIVersion, ".open-cluster-management.io/") {
		return joinProblems(ambiguousScalars(d.root))
	}
	return nil
}

func joinProblems(problems []lineError) error {
	const shown = 10
	if len(problems) > shown {
		problems = append(problems[:shown], lineError{message: fmt.Sprintf("and %d more", len(problems)-shown)})
	}
	if len(problems) == 0 {
		return nil
	}
	return joinLineErrors(problems)
}

// restyle makes a node safe to encode again. If the original style is kept, the encoder changes some
// values: it adds lines to folded text, and writes {a: } as {a: ""}.
func restyle(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	node.Style &^= yaml.FlowStyle
	if node.Style&^yaml.TaggedStyle != 0 {
		node.Style = node.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		restyle(child)
	}
}
