package delivery

import (
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// wholeObject is the path of an apply-once rule that covers every field.
const wholeObject = "*"

// RestartHashPrefix is the prefix of the pod template annotations that restart pods when a trait's objects change.
const RestartHashPrefix = render.RestartHashPrefix

// manifestFor returns the manifest to send to the cluster: the planned object, with
// its ownership labels and annotations. The live object may be nil.
func (t Target) manifestFor(c v1alpha1.InventoryComponent, entry v1alpha1.InventoryObject, o *Object, live *unstructured.Unstructured, how ownership) *unstructured.Unstructured {
	manifest := (&unstructured.Unstructured{Object: o.Manifest}).DeepCopy()
	manifest.SetNamespace(entry.Namespace)
	// Manifests exported from a cluster have these fields, and server-side apply would treat them as preconditions.
	for _, field := range []string{"resourceVersion", "uid", "managedFields", "creationTimestamp", "generation"} {
		unstructured.RemoveNestedField(manifest.Object, "metadata", field)
	}
	if entry.JobDigest != "" && !entry.Finished {
		unstructured.RemoveNestedField(manifest.Object, ttlPath...)
	}
	markRun(manifest, entry.JobDigest, entry.Attempt)
	if isSecret(manifest) {
		FoldStringData(manifest)
	}
	labels := map[string]string{}
	maps.Copy(labels, manifest.GetLabels())
	maps.Copy(labels, rollout.OwnershipLabels(c, entry))
	labels[oam.LabelAppNamespace], labels[oam.LabelAppName] = t.Application.Namespace, t.Application.Name
	if o.Output != "" {
		labels[oam.TraitResource] = o.Output
	}
	// A label value cannot contain @, so KubeVela writes the type of a pinned definition with a hyphen.
	if kind, has := labels[oam.WorkloadTypeLabel]; has {
		labels[oam.WorkloadTypeLabel] = strings.ReplaceAll(kind, "@", "-")
	}
	manifest.SetLabels(labels)

	var sharers []string
	var adopted string
	if live != nil {
		sharers, adopted = sharersOf(live), live.GetAnnotations()[v1alpha1.AnnotationAdopted]
	}
	if how == adopts {
		adopted = c.Revision
	}
	if o.Rules.Shared || len(sharers) > 1 {
		annotate(manifest, oam.AnnotationAppSharedBy, strings.Join(withSharer(sharers, t.Application), ","))
	}
	if adopted != "" {
		annotate(manifest, v1alpha1.AnnotationAdopted, adopted)
	}
	KeepRestartHashes(manifest, entry.RestartHashes)
	return manifest
}

func annotate(object *unstructured.Unstructured, key, value string) {
	meta := metav1.ObjectMeta{Annotations: object.GetAnnotations()}
	metav1.SetMetaDataAnnotation(&meta, key, value)
	object.SetAnnotations(meta.Annotations)
}

// KeepRestartHashes replaces the planned restart hashes in a pod template with those that
// the pods had before Flotilla took them over, so that they do not restart.
func KeepRestartHashes(manifest *unstructured.Unstructured, running map[string]string) {
	found, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, "spec", "template", "metadata", "annotations")
	annotations, _ := found.(map[string]any)
	for key, value := range annotations {
		if planned, _ := value.(string); strings.HasPrefix(key, RestartHashPrefix) && running[planned] != "" {
			annotations[key] = running[planned]
		}
	}
}

// appliedOnce returns the paths whose live values an apply-once rule keeps: during a
// repair if repair is set, and otherwise during an update.
func (r Rules) appliedOnce(repair bool) []string {
	if r.ApplyOnce == nil {
		return nil
	}
	when := r.ApplyOnce.ApplyOnceAffectStrategy
	if when == velav1alpha1.ApplyOnceStrategyOnAppUpdate && repair || when == velav1alpha1.ApplyOnceStrategyOnAppStateKeep && !repair {
		return nil
	}
	return r.ApplyOnce.Path
}

// LeftAlone returns the paths whose live values a repair keeps. If the object has
// changed, they must be kept by the update too.
func (r Rules) LeftAlone(changed bool) []string {
	if changed && r.appliedOnce(false) == nil {
		return nil
	}
	return slices.Clone(r.appliedOnce(true))
}

// keepLiveValues copies the live object's values at the given paths into a manifest.
func keepLiveValues(manifest, live *unstructured.Unstructured, paths []string) error {
	wanted := fieldpath.Pave(manifest.Object)
	for _, path := range paths {
		value, err := fieldpath.Pave(live.Object).GetValue(path)
		if fieldpath.IsNotFound(err) {
			err = wanted.DeleteField(path)
		} else if err == nil {
			err = wanted.SetValue(path, value)
		}
		if err != nil {
			return refuse("the path %q of the apply-once policy does not match the object: %v; correct the path in the policy", path, err)
		}
	}
	return nil
}

// ScaledBy returns the controller that set an object's replicas through the scale
// subresource, or an empty string. A change made with kubectl scale counts as drift.
func ScaledBy(live *unstructured.Unstructured) string {
	i := slices.IndexFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "scale" && !strings.HasPrefix(entry.Manager, "kubectl")
	})
	if i < 0 {
		return ""
	}
	return live.GetManagedFields()[i].Manager
}
