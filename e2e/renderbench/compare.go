package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// objects are Kubernetes objects by kind and name.
type objects map[string]any

// readObjects reads those documents of a YAML stream that contain a text.
func readObjects(file, containing string) (objects, error) {
	stream, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	found := objects{}
	// Read one document at a time. Otherwise this process's memory would count toward the next program that it
	// measures.
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(stream)); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		var object map[string]any
		if err == nil && bytes.Contains(document, []byte(containing)) {
			err = yaml.Unmarshal(document, &object)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if metadata, ok := object["metadata"].(map[string]any); ok {
			sortVariables(object)
			found[fmt.Sprint(object["kind"], "/", metadata["name"])] = object
		}
	}
}

// sortVariables sorts the environment variables of a workload's containers by name. Flotilla's merges put a new
// variable last, and kustomize's put it first.
func sortVariables(object map[string]any) {
	field, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "template", "spec", "containers")
	containers, _ := field.([]any)
	for _, container := range containers {
		fields, _ := container.(map[string]any)
		variables, _ := fields["env"].([]any)
		// A map is printed in the order of its keys, and name comes before value.
		slices.SortFunc(variables, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
}

// bodies leaves out the fields that are null, and what Flotilla adds: the namespace and
// the component in the metadata, and the settings that a pod template reads.
func (o objects) bodies() objects {
	bodies := objects{}
	for name, object := range o {
		input.DropNulls(object)
		fields, _ := object.(map[string]any)
		delete(fields, "metadata")
		path := []string{"spec", "template", "metadata", "annotations"}
		unstructured.RemoveNestedField(fields, append(path, v1alpha1.AnnotationSettings)...)
		if left, _, _ := unstructured.NestedMap(fields, path...); len(left) == 0 {
			unstructured.RemoveNestedField(fields, path...)
		}
		bodies[name] = fields
	}
	return bodies
}

// specs leaves out metadata, where vela puts KubeVela's ownership marks.
func (o objects) specs() objects {
	specs := objects{}
	for name, object := range o {
		fields, _ := object.(map[string]any)
		specs[name] = fields["spec"]
	}
	return specs
}

// sameWork returns an error unless the other program printed the same objects as Flotilla.
func sameWork(peer string, c cluster, ours, theirs objects) error {
	if len(ours) != 2*components {
		return fmt.Errorf("flotilla printed %d objects for %s, not %d", len(ours), c.name(), 2*components)
	}
	if diff := cmp.Diff(ours, theirs); diff != "" {
		return fmt.Errorf("%s prints different objects from flotilla for %s (-flotilla +%[1]s):\n%[3]s", peer, c.name(), diff)
	}
	return nil
}
