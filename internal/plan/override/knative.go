package override

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/serving/pkg/apis/serving"
)

func isKnativeService(object map[string]any) bool {
	return kindOf(object).GroupKind() == knativeService
}

// checkKnativeAnnotations refuses an override that adds an annotation which Knative manages. Knative overwrites it in
// a new Service, and then refuses every later apply of the same manifest.
func checkKnativeAnnotations(rendered, changed map[string]any) error {
	for _, key := range []string{serving.CreatorAnnotation, serving.UpdaterAnnotation} {
		if metadataMap(changed, "annotations")[key] != nil && metadataMap(rendered, "annotations")[key] == nil && isKnativeService(changed) {
			return fmt.Errorf("the annotation %s is for Knative to set; remove it", key)
		}
	}
	return nil
}

// completeNamedRevision writes Knative's default readiness probe into an overridden Service that names its
// revision. Knative adds that default only while the name is new. Without it, Knative would refuse the
// next apply as a change under the old name.
func (object *Object) completeNamedRevision() {
	name, _, _ := unstructured.NestedString(object.Final.Object, "spec", "template", "metadata", "name")
	if len(object.Writes) == 0 || name == "" || !isKnativeService(object.Final.Object) {
		return
	}
	object.Final = object.Final.DeepCopy()
	containers := containersOf(object.Final.Object)
	for _, container := range containers {
		if len(containers) == 1 || container["ports"] != nil {
			if container["readinessProbe"] == nil {
				container["readinessProbe"] = map[string]any{}
			}
			if probe, isMap := container["readinessProbe"].(map[string]any); isMap {
				completeReadinessProbe(probe)
			}
		}
	}
}

// completeReadinessProbe adds Knative's defaults to a probe. It does not use the library's SetDefaults, because a round
// trip through the library's types would drop the fields of a newer Knative.
func completeReadinessProbe(probe map[string]any) {
	defaults := map[string]any{"successThreshold": int64(1)}
	if !slices.ContainsFunc([]string{"httpGet", "tcpSocket", "exec", "grpc"}, func(check string) bool { return probe[check] != nil }) {
		defaults["tcpSocket"] = map[string]any{"port": int64(0)}
	}
	if period := probe["periodSeconds"]; period != nil && period != int64(0) {
		defaults["failureThreshold"], defaults["timeoutSeconds"] = int64(3), int64(1)
	}
	for field, value := range defaults {
		if probe[field] == nil {
			probe[field] = value
		}
	}
}
