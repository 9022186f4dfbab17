package delivery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	"helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Flotilla marks owners and sharers with KubeVela's own labels and annotation, so that
// KubeVela's steps and Flotilla's respect each other's objects.

// FieldManager is the field manager of Flotilla's writes.
const FieldManager = "flotilla"

// annotationCreatedFor marks a namespace that was created because it was missing. The
// Application that it names may later declare that namespace and adopt it.
const annotationCreatedFor = "flotilla.oam.dev/created-for"

// ownerOf returns the Application that owns an object. The name is empty if there is none.
func ownerOf(live *unstructured.Unstructured) types.NamespacedName {
	if labels := live.GetLabels(); labels[oam.LabelAppNamespace] != "" && labels[oam.LabelAppName] != "" {
		return types.NamespacedName{Namespace: labels[oam.LabelAppNamespace], Name: labels[oam.LabelAppName]}
	}
	return types.NamespacedName{}
}

func sharersOf(live *unstructured.Unstructured) []string {
	return strings.FieldsFunc(live.GetAnnotations()[oam.AnnotationAppSharedBy], func(r rune) bool { return r == ',' })
}

func withSharer(sharers []string, app types.NamespacedName) []string {
	if slices.Contains(sharers, app.String()) {
		return sharers
	}
	return append(slices.Clip(sharers), app.String())
}

// An ownership is the relation between an Application and a live object.
type ownership int

const (
	owns ownership = iota
	// adopts means that the object has no owner, and the Application may take it.
	adopts
	// shares means that another Application owns the object and shares it.
	shares
	// cedes means that the Application owns the object, but one of KubeVela's own steps
	// has applied it since Flotilla did.
	cedes
)

// ownershipOf returns the Application's relation to a live object. If the Application
// may not write the object, the error names its owner.
func (t Target) ownershipOf(live *unstructured.Unstructured, c v1alpha1.InventoryComponent, entry v1alpha1.InventoryObject, rules Rules) (ownership, error) {
	switch owner := ownerOf(live); {
	case owner == t.Application && entry.Applied && appliedByKubeVela(live, c):
		return cedes, nil
	case owner == t.Application || owner == t.delegate() && !entry.Applied:
		return owns, nil
	case owner.Name == "" && entry.Applied && slices.ContainsFunc(live.GetManagedFields(), isOurApply):
		return owns, nil // Someone has removed the labels, which is drift like any other.
	case owner.Name == "" && len(entry.Hooks) > 0 && live.GetAnnotations()[release.HookAnnotation] != "":
		return owns, nil // Helm leaves its hooks behind with no owner, and replaces any of the same name.
	case owner.Name == "" && (rules.TakeOver || live.GetAnnotations()[annotationCreatedFor] == t.Application.String()):
		return adopts, nil
	case owner.Name == "":
		return 0, refuse("it exists already, and %s; delete it, or select it in a take-over or read-only policy", describeManager(live))
	case rules.Shared && len(sharersOf(live)) > 0:
		return shares, nil
	default:
		return 0, refuse("it belongs to Application %s; give it another name, or select it in a shared-resource policy of both", owner)
	}
}

// appliedByKubeVela reports whether KubeVela has applied the object since Flotilla recorded
// it. KubeVela puts a revision label on what it applies. Flotilla removes that label when
// it takes the object over, and until then records its value.
func appliedByKubeVela(live *unstructured.Unstructured, c v1alpha1.InventoryComponent) bool {
	revision := live.GetLabels()[oam.LabelAppRevision]
	if c.Content == nil && c.Revision == "" {
		return false // KubeVela tracked it across revisions, so its label may name any of them.
	}
	return revision != "" && (c.Content != nil || revision != c.Revision)
}

func isOurApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
}

// describeManager describes who manages an object that no Application owns.
func describeManager(live *unstructured.Unstructured) string {
	if name := live.GetAnnotations()["meta.helm.sh/release-name"]; name != "" {
		return "belongs to the Helm release " + name
	}
	if owner := metav1.GetControllerOf(live); owner != nil {
		return fmt.Sprintf("belongs to %s %s", owner.Kind, owner.Name)
	}
	if managers := live.GetManagedFields(); len(managers) > 0 {
		return fmt.Sprintf("belongs to no Application (%s wrote it)", managers[0].Manager)
	}
	return "belongs to no Application"
}

// A metadataPatch is a merge patch of labels and annotations, in which nil removes a key.
type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

func ownedBy(app types.NamespacedName) map[string]*string {
	if app.Name == "" {
		return map[string]*string{oam.LabelAppNamespace: nil, oam.LabelAppName: nil}
	}
	return map[string]*string{oam.LabelAppNamespace: &app.Namespace, oam.LabelAppName: &app.Name}
}

// releasePatch returns the patch that removes an Application as owner or sharer of an
// object. If the owner leaves, the first remaining sharer becomes the owner.
func releasePatch(live *unstructured.Unstructured, app types.NamespacedName) metadataPatch {
	others := slices.DeleteFunc(sharersOf(live), func(sharer string) bool { return sharer == app.String() })
	patch := metadataPatch{Annotations: map[string]*string{oam.AnnotationAppSharedBy: nil}}
	var nextOwner types.NamespacedName
	if len(others) > 0 {
		patch.Annotations[oam.AnnotationAppSharedBy] = new(strings.Join(others, ","))
		nextOwner.Namespace, nextOwner.Name, _ = strings.Cut(others[0], "/")
	}
	if ownerOf(live) == app {
		patch.Labels, patch.Annotations[v1alpha1.AnnotationAdopted] = ownedBy(nextOwner), nil
	}
	return patch
}
