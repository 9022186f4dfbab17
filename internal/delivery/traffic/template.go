package traffic

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/flotilla-oam/flotilla/internal/plan"
)

// A cluster may run a newer Knative than the Go types come from. Templates are
// therefore copied and compared as unstructured objects, which keep every field.

// annotationTwin marks the template of a twin: a revision like the stable one, which reads copies of its settings.
const annotationTwin = "flotilla.oam.dev/twin-of"

// addedByKnative are the labels and annotations that a revision has besides those of its template.
var addedByKnative = []string{
	serving.ConfigurationLabelKey, serving.ConfigurationGenerationLabelKey, serving.ConfigurationUIDLabelKey,
	serving.ServiceLabelKey, serving.ServiceUIDLabelKey, serving.RouteLabelKey, serving.RoutingStateLabelKey,
	serving.CreatorAnnotation, serving.UpdaterAnnotation, serving.RoutesAnnotationKey, serving.RoutingStateModifiedAnnotationKey,
}

// HasTwinTemplate reports whether a Service's template is a twin's, and so not one that the Application has.
func HasTwinTemplate(service *unstructured.Unstructured) bool {
	return isTwin(templateOf(service).GetAnnotations())
}

func isTwin(annotations map[string]string) bool { return annotations[annotationTwin] != "" }

func twinID(stable string, copies []Copy) string {
	for _, c := range copies {
		stable += "," + c.Name
	}
	return stable
}

// templateOf returns a Service's template. It shares its fields with the Service.
func templateOf(service *unstructured.Unstructured) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: plan.PodTemplate(service.Object)}
}

// essence returns a copy of what a revision and the template that it was made from have in common.
func essence(object *unstructured.Unstructured) *unstructured.Unstructured {
	own := func(all map[string]string) map[string]string {
		for _, key := range addedByKnative {
			delete(all, key)
		}
		if len(all) == 0 {
			return nil
		}
		return all
	}
	spec, _, _ := unstructured.NestedMap(object.Object, "spec")
	template := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	template.SetLabels(own(object.GetLabels()))
	template.SetAnnotations(own(object.GetAnnotations()))
	return template
}

// Matches reports whether a revision is what Knative would make from a Service's template.
// The Service must have come from the API server, so that it has Knative's defaults.
func Matches(service, revision *unstructured.Unstructured) bool {
	return reflect.DeepEqual(essence(templateOf(service)), essence(revision))
}

// SameTemplate reports whether two versions of a Service have the same template, apart from its name.
func SameTemplate(a, b *unstructured.Unstructured) bool { return Matches(a, templateOf(b)) }

// SettingsUsed returns the ConfigMaps and Secrets that a revision reads, unless it has opted out of restarts.
func SettingsUsed(revision *unstructured.Unstructured) []plan.SettingUse {
	service := map[string]any{"apiVersion": revision.GetAPIVersion(), "kind": "Service", "spec": map[string]any{"template": revision.Object}}
	if !plan.TracksSettings(service) {
		return nil
	}
	return plan.SettingsUsed(service)
}

// Twin returns the template of a revision that is like the given one, but reads the copies.
func Twin(revision *unstructured.Unstructured, copies []Copy) map[string]any {
	twin := essence(revision)
	annotations := map[string]string{}
	maps.Copy(annotations, twin.GetAnnotations())
	annotations[annotationTwin] = twinID(revision.GetName(), copies)
	twin.SetAnnotations(annotations)
	for _, c := range copies {
		for _, path := range referencePaths[c.Kind] {
			for _, reference := range mapsAt(twin.Object["spec"], path[:len(path)-1]...) {
				if field := path[len(path)-1]; reference[field] == c.Of {
					reference[field] = c.Name
				}
			}
		}
	}
	// An image's tag may have moved since Knative resolved it for the revision.
	for list, statuses := range map[string]string{"containers": "containerStatuses", "initContainers": "initContainerStatuses"} {
		for _, container := range mapsAt(twin.Object, "spec", list) {
			for _, status := range mapsAt(revision.Object, "status", statuses) {
				if image, _ := status["imageDigest"].(string); image != "" && status["name"] == container["name"] {
					container["image"] = image
				}
			}
		}
	}
	return twin.Object
}

// referencePaths has, by kind, the fields of a pod's spec that plan.SettingsUsed reads.
var referencePaths = map[string][][]string{
	"ConfigMap": pathsTo("configMap", "name"),
	"Secret":    pathsTo("secret", "secretName"),
}

func pathsTo(kind, nameInVolume string) [][]string {
	paths := [][]string{{"volumes", kind, nameInVolume}, {"volumes", "projected", "sources", kind, "name"}}
	for _, list := range []string{"containers", "initContainers"} {
		paths = append(paths, []string{list, "env", "valueFrom", kind + "KeyRef", "name"}, []string{list, "envFrom", kind + "Ref", "name"})
	}
	return paths
}

// mapsAt returns the maps at a path. The path continues through each item of a list.
func mapsAt(value any, path ...string) (found []map[string]any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, mapsAt(item, path...)...)
		}
	case map[string]any:
		if len(path) == 0 {
			return []map[string]any{value}
		}
		return mapsAt(value[path[0]], path[1:]...)
	}
	return found
}
