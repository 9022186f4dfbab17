package compositionmigration

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

const (
	inputAPIVersion = "function.flotilla.oam.dev/v1alpha1"
	addOnKnative    = "knative-serving"
	// domainPlaceholder is replaced by the function with the environment's domain.
	domainPlaceholder = "${cluster.domain}"
)

// migrateInput rewrites a function input of 0.1.0 in place, and reports whether it was one.
// The input stays unstructured, so that every field that is not named here is kept exactly.
//
// An input of 0.1.0 has no defaultAddOns. It meant that Knative is on by default, that
// every other add-on comes with Knative, and that Knative serves the environment's domain.
func migrateInput(input map[string]any) bool {
	if input["apiVersion"] != inputAPIVersion || input["defaultAddOns"] != nil {
		return false
	}
	input["defaultAddOns"] = []any{addOnKnative}
	for _, addOn := range objectsAt(input, "addOns") {
		if addOn["name"] != addOnKnative {
			addOn["onWith"] = []any{addOnKnative}
		} else if config := objectAt(addOn, "chart", "values", "config"); config != nil {
			config["domain"] = map[string]any{domainPlaceholder: ""}
		}
	}
	return true
}

// objectAt returns the object at a path without copying it, or nil if there is none.
func objectAt(parent map[string]any, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(parent, path...)
	object, _ := value.(map[string]any)
	return object
}

// objectsAt returns the objects in the list at a path, without copying them.
func objectsAt(parent map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(parent, path...)
	items, _ := value.([]any)
	var objects []map[string]any
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
