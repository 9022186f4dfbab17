package render

import (
	"maps"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/appfile"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// An Object is one object of a component.
type Object struct {
	// Output is the object's key in the templates' outputs, or empty for the workload.
	Output string
	*unstructured.Unstructured
	// Trait is the type of the trait that made the object, if one did.
	Trait string
	// Stage decides when the object is applied, relative to the component's other objects.
	Stage Stage
	// Cluster is set if the object always goes to that cluster, wherever its component is deployed.
	Cluster string
	// Generated has the paths of the fields where a preview shows placeholders for values that a chart generates.
	Generated []string
	// Secrets masks the values in the object that a chart generated or read from a Secret.
	Secrets masking.Masker
}

// A Stage is KubeVela's stage of a trait. Each stage waits until the earlier ones are healthy.
type Stage int

// The stages, in order.
const (
	PreDispatch Stage = iota - 1
	DefaultDispatch
	PostDispatch
)

var stages = map[v1beta1.StageType]Stage{v1beta1.PreDispatch: PreDispatch, v1beta1.PostDispatch: PostDispatch}

// StageOf returns the stage of a trait's objects.
func StageOf(trait v1beta1.TraitDefinitionSpec) Stage { return stages[trait.Stage] }

// ownershipLabels record who applies an object, and are removed from rendered objects. Delivery adds them back, except
// those that name a revision: with them, every edit would change every cluster.
var ownershipLabels = []string{
	oam.LabelAppName, oam.LabelAppNamespace, oam.LabelAppRevision, oam.LabelAppComponentRevision,
	oam.LabelOAMResourceType, oam.WorkloadTypeLabel, oam.TraitTypeLabel, oam.TraitResource,
}

func objectsOf(manifest *velatypes.ComponentManifest, traits []*appfile.Trait, namespace, appNamespace string) []Object {
	workload := manifest.ComponentOutput
	if workload.GetKind() == "" && workload.GetAPIVersion() == "" {
		return nil // KubeVela applies nothing for a component whose output is empty.
	}
	var objects []Object
	definitions := map[string]v1beta1.TraitDefinitionSpec{}
	managed := false // A trait may manage the workload, and deploy it in another form.
	for _, trait := range traits {
		definitions[trait.Name] = trait.FullTemplate.TraitDefinition.Spec
		managed = managed || definitions[trait.Name].ManageWorkload
	}
	if !managed {
		objects = append(objects, Object{Unstructured: workload})
	}
	for _, output := range manifest.ComponentOutputsAndTraits {
		labels := output.GetLabels()
		objects = append(objects, Object{Output: labels[oam.TraitResource], Unstructured: output, Trait: labels[oam.TraitTypeLabel]})
	}
	for i := range objects {
		object, namespace := &objects[i], namespace
		labels, trait := object.GetLabels(), definitions[object.Trait]
		if object.Stage, object.Cluster = StageOf(trait), labels[oam.LabelAppCluster]; trait.ControlPlaneOnly {
			object.Cluster, namespace = fleet.Hub, appNamespace
		}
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

// UserMetadata returns an Application's labels or annotations, without those that configure KubeVela or Flotilla.
func UserMetadata(all map[string]string) map[string]string {
	user := maps.Clone(all)
	maps.DeleteFunc(user, func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		return strings.HasSuffix("."+domain, ".oam.dev")
	})
	return user
}

// inheritedAnnotations returns the annotations that objects inherit from their Application, together with KubeVela's
// filters for what they must not inherit.
func inheritedAnnotations(all map[string]string) map[string]string {
	// The map is never nil, just as on a hub. A nil map would change the restart hashes.
	inherited := map[string]string{}
	maps.Copy(inherited, UserMetadata(all))
	for _, filter := range []string{oam.AnnotationFilterLabelKeys, oam.AnnotationFilterAnnotationKeys} {
		if keys, ok := all[filter]; ok {
			inherited[filter] = keys
		}
	}
	return inherited
}
