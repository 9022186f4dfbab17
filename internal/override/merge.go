package override

import (
	"reflect"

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

// merge applies a strategic merge patch, and may change both arguments. In
// kinds whose merge keys are unknown, lists are replaced, as with kubectl.
func merge(object, patch map[string]any) (map[string]any, error) {
	gvk := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	rules := mergeRules{}
	if gvk.GroupKind() == knativeService {
		rules.known = strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[knativeServiceShape]()}
		nameSoleContainer(object, patch)
	} else if builtIn, err := scheme.Scheme.New(gvk); err == nil {
		rules.known = strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(builtIn).Elem()}
	} else if !runtime.IsNotRegisteredError(err) {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(object, patch, rules)
	if containers := containersOf(merged); len(containers) == 1 && containers[0]["name"] == "" {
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

func containersOf(object map[string]any) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "template", "spec", "containers")
	list, _ := field.([]any)
	var containers []map[string]any
	for _, item := range list {
		if container, ok := item.(map[string]any); ok {
			containers = append(containers, container)
		}
	}
	return containers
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
