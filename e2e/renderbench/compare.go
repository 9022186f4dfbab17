package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// objects are Kubernetes objects by kind and name.
type objects map[string]any

// readObjects reads those documents of a YAML stream that contain a text.
func readObjects(file, containing string) (objects, error) {
	stream, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	found := objects{}
	for document := range strings.SplitSeq(string(stream), "---\n") {
		if !strings.Contains(document, containing) {
			continue
		}
		var object map[string]any
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if metadata, ok := object["metadata"].(map[string]any); ok {
			found[fmt.Sprint(object["kind"], "/", metadata["name"])] = object
		}
	}
	return found, nil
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

// sameWork fails unless a peer printed what Flotilla did, and all of it.
func sameWork(peer string, c cluster, ours, theirs objects) error {
	if len(ours) != 2*components {
		return fmt.Errorf("flotilla printed %d objects for %s, not %d", len(ours), c.name(), 2*components)
	}
	if diff := cmp.Diff(ours, theirs); diff != "" {
		return fmt.Errorf("%s does other work than flotilla for %s (-flotilla +%[1]s):\n%[3]s", peer, c.name(), diff)
	}
	return nil
}
