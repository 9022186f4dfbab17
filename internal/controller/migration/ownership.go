package migration

import (
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/delivery"
)

// transfer moves a child's ownership or share of a live object to the parent. After that,
// KubeVela neither changes nor deletes the object for the child. The wanted labels are
// those that delivery sets, and would report as drift if missing.
func transfer(object metav1.Object, child, parent types.NamespacedName, wanted map[string]string) {
	if labels := object.GetLabels(); belongsTo(object, child) {
		maps.Copy(labels, wanted)
		labels[oam.LabelAppName] = parent.Name
		// With this label, delivery would assume that one of the parent's own deploy steps had taken the object.
		delete(labels, oam.LabelAppRevision)
		object.SetLabels(labels)
	}
	annotations := object.GetAnnotations()
	sharers := strings.Split(annotations[oam.AnnotationAppSharedBy], ",")
	switch i := slices.Index(sharers, child.String()); {
	case i < 0:
		return
	case slices.Contains(sharers, parent.String()): // An object on the hub is shared by the children of several clusters.
		sharers = slices.Delete(sharers, i, i+1)
	default:
		sharers[i] = parent.String()
	}
	annotations[oam.AnnotationAppSharedBy] = strings.Join(sharers, ",")
	object.SetAnnotations(annotations)
}

func belongsTo(object metav1.Object, app types.NamespacedName) bool {
	return object.GetLabels()[oam.LabelAppName] == app.Name && object.GetLabels()[oam.LabelAppNamespace] == app.Namespace
}

// kubeVelaManager returns the field manager that KubeVela used for an object. Labels written under
// that manager are included when delivery later takes KubeVela's fields over.
func kubeVelaManager(object metav1.Object) string {
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 != nil && strings.Contains(string(entry.FieldsV1.Raw), `"f:`+oam.LabelAppComponent+`"`) && entry.Operation == metav1.ManagedFieldsOperationUpdate {
			return entry.Manager
		}
	}
	return delivery.FieldManager
}
