package overcommit

import (
	"encoding/json"
	"fmt"
	"strings"
)

// AnnotationOriginalResources has the original resources of each container that the rules have changed, as JSON.
const AnnotationOriginalResources = "flotilla.oam.dev/asked-resources"

// An Operation is one step of a JSON patch. Its op is always add, which also replaces an existing field.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// Patch returns the JSON patch from a pod to the result of Apply, including AnnotationAsked. It returns nil if the
// two pods are equal.
func Patch(before, after Pod) ([]Operation, error) {
	// If the API server calls the webhook a second time, the annotation already has the containers of the first call.
	var original map[string]Resources
	if json.Unmarshal([]byte(before.Metadata.Annotations[AnnotationOriginalResources]), &original) != nil || original == nil {
		original = map[string]Resources{}
	}
	var patch []Operation
	compare := func(field string, oldContainers, newContainers []Container) {
		for i, c := range oldContainers {
			set := func(name string, old, amounts Amounts) {
				if !old.equal(amounts) {
					patch = append(patch, Operation{"add", fmt.Sprintf("/spec/%s/%d/resources/%s", field, i, name), amounts})
					if _, recorded := original[c.Name]; !recorded {
						original[c.Name] = c.Resources
					}
				}
			}
			set("requests", c.Resources.Requests, newContainers[i].Resources.Requests)
			set("limits", c.Resources.Limits, newContainers[i].Resources.Limits)
		}
	}
	compare("initContainers", before.Spec.InitContainers, after.Spec.InitContainers)
	compare("containers", before.Spec.Containers, after.Spec.Containers)
	if len(patch) == 0 {
		return nil, nil
	}
	annotation, err := json.Marshal(original)
	if before.Metadata.Annotations == nil {
		return append(patch, Operation{"add", "/metadata/annotations", map[string]string{AnnotationOriginalResources: string(annotation)}}), err
	}
	return append(patch, Operation{"add", "/metadata/annotations/" + strings.ReplaceAll(AnnotationOriginalResources, "/", "~1"), string(annotation)}), err
}
