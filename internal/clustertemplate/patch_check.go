package clustertemplate

import (
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// checkPatch finds the problems of a patch that kustomize ignores. A patch without a target needs no
// check, because kustomize itself requires it to match.
func (s *sandbox) checkPatch(patch types.Patch, objects resmap.ResMap) error {
	if patch.Target == nil {
		return nil
	}
	selected, err := objects.Select(*patch.Target)
	if err != nil {
		return err
	} else if len(selected) == 0 {
		return noMatch(patch.Target, objects)
	}
	var operations []map[string]any
	if yaml.Unmarshal(s.textOf(patch), &operations) == nil {
		return checkJSONPatch(operations, selected)
	}
	return nil
}

func (s *sandbox) textOf(patch types.Patch) []byte {
	if patch.Path == "" {
		return []byte(patch.Patch)
	}
	text, _ := s.ReadFile(filepath.Join(s.folder.dir(), patch.Path)) // If it cannot be read, kustomize reports that.
	return text
}

// misreadValues returns the values that a valid patch would change by accident. A JSON patch also rounds
// the large integers that its targets already have.
func (s *sandbox) misreadValues(patch types.Patch, objects resmap.ResMap) []misreadValue {
	text := s.textOf(patch)
	found := misreadValues(text)
	var operations []any
	if patch.Target == nil || yaml.Unmarshal(text, &operations) != nil {
		return found
	}
	selected, _ := objects.Select(*patch.Target)
	for _, target := range selected {
		var object unstructured.Unstructured
		if data, err := target.MarshalJSON(); err != nil || object.UnmarshalJSON(data) != nil {
			continue
		}
		for _, m := range roundedIntegers(&object, "any JSON patch") {
			found = append(found, misreadValue{m.Message + ", or use a strategic patch", float64(m.read.(int64))})
		}
	}
	return found
}

func checkJSONPatch(operations []map[string]any, selected []*resource.Resource) error {
	for i, operation := range operations {
		if problems := override.CheckOperation(operation, nil); len(problems) > 0 {
			return fmt.Errorf("operation %d: %s", i+1, problems[0].Message)
		}
	}
	for _, object := range selected {
		if err := checkReplacements(operations, object); err != nil {
			return fmt.Errorf("%s %s: %w; correct the path, or use add", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// checkReplacements fails if a JSON patch replaces a field that does not exist. Kustomize would add the field instead.
func checkReplacements(operations []map[string]any, target *resource.Resource) error {
	object, err := target.Map()
	for _, operation := range operations {
		if err != nil {
			break // Kustomize reports the errors of the other operations.
		}
		if object, err = override.ApplyOperation(object, operation); err != nil && operation["op"] == "replace" {
			return err
		}
	}
	return nil
}

func noMatch(target *types.Selector, objects resmap.ResMap) error {
	var there, ofThatKind []string
	for _, object := range objects.Resources() {
		there = append(there, fmt.Sprintf("%s %s (%s)", object.GetKind(), object.GetName(), object.GetApiVersion()))
		if object.GetKind() == target.Kind {
			ofThatKind = append(ofThatKind, there[len(there)-1])
		}
	}
	if len(ofThatKind) > 0 {
		there = ofThatKind
	}
	aim := strings.Join([]string{target.Kind, target.Name, target.ApiVersion(), target.Namespace, target.LabelSelector, target.AnnotationSelector}, " ")
	return fmt.Errorf("its target, %s, matches nothing; aim it at one of %s, or remove it", strings.Join(strings.Fields(aim), " "), input.AbbreviateList(there))
}
