package plan

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// PodTemplate returns the pod template of a Deployment, StatefulSet, DaemonSet or Knative Service, and nil for any
// other object. The result is not a copy: changing it changes the object.
func PodTemplate(object map[string]any) map[string]any {
	if typed := (unstructured.Unstructured{Object: object}); !rollout.IsRestartable(v1alpha1.ObjectReference{APIVersion: typed.GetAPIVersion(), Kind: typed.GetKind()}) {
		return nil
	}
	return mapAt(object, "spec", "template")
}

// AnnotatePodTemplate sets an annotation in an object's PodTemplate, if it has one.
func AnnotatePodTemplate(object map[string]any, key, value string) {
	fields := PodTemplate(object)
	if fields == nil {
		return
	}
	// Charts often render these as null, which unstructured.SetNestedField refuses to replace.
	for _, name := range []string{"metadata", "annotations"} {
		if mapAt(fields, name) == nil {
			fields[name] = map[string]any{}
		}
		fields = mapAt(fields, name)
	}
	fields[key] = value
}

// mapAt returns the map at a path, or nil if there is none.
func mapAt(object map[string]any, path ...string) map[string]any {
	for _, name := range path {
		object, _ = object[name].(map[string]any)
	}
	return object
}
