package render

import (
	"maps"
	"strings"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// An Object is one object of a component.
type Object struct {
	// Output is the object's key in the templates' outputs, or empty for the workload.
	Output string
	*unstructured.Unstructured
	// Trait is the type of the trait that made the object, if one did.
	Trait string
}

// ownershipLabels name the Application and revision that apply an object.
// KubeVela adds them back, for the child. Left in, the revision would make
// every edit a change to every cluster.
var ownershipLabels = []string{
	oam.LabelAppName, oam.LabelAppNamespace, oam.LabelAppRevision, oam.LabelAppComponentRevision,
	oam.LabelOAMResourceType, oam.WorkloadTypeLabel, oam.TraitTypeLabel, oam.TraitResource,
}

func objectsOf(manifest *velatypes.ComponentManifest, namespace string, skipWorkload bool) []Object {
	workload := manifest.ComponentOutput
	if workload.GetKind() == "" && workload.GetAPIVersion() == "" {
		return nil // KubeVela applies nothing of a component with an empty output.
	}
	var objects []Object
	if !skipWorkload {
		objects = append(objects, Object{Unstructured: workload})
	}
	for _, output := range manifest.ComponentOutputsAndTraits {
		labels := output.GetLabels()
		objects = append(objects, Object{Output: labels[oam.TraitResource], Unstructured: output, Trait: labels[oam.TraitTypeLabel]})
	}
	for _, object := range objects {
		labels := object.GetLabels()
		for _, key := range ownershipLabels {
			delete(labels, key)
		}
		object.SetLabels(labels)
		if len(object.GetAnnotations()) == 0 {
			object.SetAnnotations(nil)
		}
		if ClusterScoped(object.Unstructured) {
			object.SetNamespace("")
		} else if namespace != "" {
			object.SetNamespace(namespace)
		}
	}
	return objects
}

// ClusterScoped reports whether an object is of a built-in kind that has no namespace.
func ClusterScoped(object *unstructured.Unstructured) bool {
	return openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()})
}

// UserMetadata returns an Application's labels or annotations without those
// that steer KubeVela or Flotilla.
func UserMetadata(all map[string]string) map[string]string {
	user := maps.Clone(all)
	maps.DeleteFunc(user, func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		return strings.HasSuffix("."+domain, ".oam.dev")
	})
	return user
}

// inheritedAnnotations are those that an Application's objects get from it,
// and the filters that say which they do not.
func inheritedAnnotations(all map[string]string) map[string]string {
	inherited := UserMetadata(all)
	for _, filter := range []string{oam.AnnotationFilterLabelKeys, oam.AnnotationFilterAnnotationKeys} {
		if keys, ok := all[filter]; ok {
			inherited[filter] = keys
		}
	}
	return inherited
}
