// Package yamlfile reads users' YAML and JSON files, and remembers the line of
// every field so that problems can name it.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/yaml"
)

// MaxSize is the largest file that Read accepts.
const MaxSize = 16 << 20

// A Document is one non-empty document of a file.
type Document struct {
	metav1.TypeMeta
	// JSON is the document as kubectl and vela would send it.
	JSON []byte

	file string
	root *yaml.Node
}

// ReadLimited reads all of a file, unless it is larger than MaxSize.
func ReadLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if len(data) > MaxSize {
		return nil, fmt.Errorf("larger than the limit of %d MiB; split it", MaxSize>>20)
	}
	return data, err
}

// Read splits a file into documents. Errors call the file by name.
func Read(name string, r io.Reader) ([]Document, error) {
	data, err := ReadLimited(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var documents []Document
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		doc := Document{file: name, root: node.Content[0]}
		if doc.root.Tag == "!!null" {
			continue
		}
		if err := doc.convert(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		documents = append(documents, doc)
	}
}

func (d *Document) convert() error {
	if d.root.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: a document must be a map of fields", d.root.Line)
	}
	// Decoding refuses duplicate keys and runaway aliases, and names the line.
	if err := d.root.Decode(new(any)); err != nil {
		return err
	}
	// Kubernetes' tools read YAML 1.1, where no is false. Only their own
	// converter is sure to give the values that the hub will get.
	text, err := yaml.Marshal(d.root)
	if err != nil {
		return err
	}
	if d.JSON, err = kyaml.YAMLToJSON(text); err != nil {
		return fmt.Errorf("document at line %d: %w", d.root.Line, err)
	}
	if err := kjson.Unmarshal(d.JSON, &d.TypeMeta); err != nil {
		return fmt.Errorf("line %d: apiVersion and kind must be strings", d.root.Line)
	}
	return nil
}
