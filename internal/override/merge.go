package override

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

var knativeService = schema.GroupKind{Group: "serving.knative.dev", Kind: "Service"}

// knativeServiceShape tells the merge that a revision template holds a pod's spec.
type knativeServiceShape struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// shapeOf returns the Go type that describes an object, or nil if none is known.
func shapeOf(object map[string]any) reflect.Type {
	gvk := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	if gvk.GroupKind() == knativeService {
		return reflect.TypeFor[knativeServiceShape]()
	}
	return scheme.Scheme.AllKnownTypes()[gvk]
}

// copyWhere copies as much of an object as a merge patch could change, and shares the rest.
func copyWhere(object, patch map[string]any) map[string]any {
	copied := maps.Clone(object)
	for key, change := range patch {
		have, isMap := object[key].(map[string]any)
		if want, patchesMap := change.(map[string]any); isMap && patchesMap {
			copied[key] = copyWhere(have, want)
		} else if value, found := object[key]; found {
			copied[key] = runtime.DeepCopyJSONValue(value)
		}
	}
	// A directive such as $setElementOrder/env changes the field that it names.
	for key := range patch {
		if steps := strings.Split(key, "/"); len(steps) > 1 && strings.HasPrefix(key, "$") && object[steps[1]] != nil {
			copied[steps[1]] = runtime.DeepCopyJSONValue(object[steps[1]])
		}
	}
	return copied
}

// merge applies a strategic merge patch, and may change the patch and what it
// names in the object. In kinds whose merge keys are unknown, lists are
// replaced, as with kubectl.
func merge(object, patch map[string]any) (merged map[string]any, err error) {
	// The library panics on some malformed patches, such as one with a map for a name.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the patch does not have the shape of the object; check that each name in a list is a string (%v)", cause)
		}
	}()
	rules, shape := mergeRules{}, shapeOf(object)
	if shape != nil {
		rules.known = strategicpatch.PatchMetaFromStruct{T: shape}
	}
	if shape == reflect.TypeFor[knativeServiceShape]() {
		nameSoleContainer(object, patch)
		numberSolePorts(object, patch)
	}
	patchesContainers := len(containersOf(patch)) > 0
	merged, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(object, patch, rules)
	if containers := containersOf(merged); patchesContainers && len(containers) == 1 && containers[0]["name"] == "" {
		delete(containers[0], "name")
	}
	return merged, err
}

// nameSoleContainer gives the merge a key to go by. Knative lets a sole
// container go unnamed, in the Service or in the patch.
func nameSoleContainer(object, patch map[string]any) {
	have, want := containersOf(object), containersOf(patch)
	if len(have) != 1 || len(want) != 1 {
		return
	}
	switch mine, theirs := have[0], want[0]; {
	case mine["name"] == nil && theirs["name"] == nil:
		mine["name"], theirs["name"] = "", ""
	case mine["name"] == nil:
		mine["name"] = theirs["name"]
	case theirs["name"] == nil:
		theirs["name"] = mine["name"]
	}
}

// numberSolePorts makes a patch's port mean the container's own. Ports merge by
// number, so a new number would add a second, and Knative allows only one.
func numberSolePorts(object, patch map[string]any) {
	const key = "containerPort"
	for _, mine := range containersOf(object) {
		for _, theirs := range containersOf(patch) {
			have, want := mapsAt(mine, "ports"), mapsAt(theirs, "ports")
			if !reflect.DeepEqual(mine["name"], theirs["name"]) || len(have) != 1 || len(want) != 1 || want[0]["$patch"] != nil {
				continue
			}
			if number := want[0][key]; number != nil {
				have[0][key] = number
			} else if number := have[0][key]; number != nil {
				want[0][key] = number
			}
		}
	}
}

func containersOf(object map[string]any) []map[string]any {
	return mapsAt(object, "spec", "template", "spec", "containers")
}

// mapsAt returns the maps in the list at path, not copies.
func mapsAt(object map[string]any, path ...string) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := field.([]any)
	var found []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}

// mergeRules are the rules of a Go type as far as it describes an object, and
// those of a plain merge patch beyond.
type mergeRules struct {
	known strategicpatch.LookupPatchMeta
}

func (r mergeRules) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.descend(key, strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct)
}

func (r mergeRules) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.descend(key, strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice)
}

func (mergeRules) Name() string { return "object" }

type lookup func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (r mergeRules) descend(key string, find lookup) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if r.known != nil {
		if child, meta, err := find(r.known, key); err == nil {
			return mergeRules{child}, meta, nil
		}
	}
	return mergeRules{}, strategicpatch.PatchMeta{}, nil
}
