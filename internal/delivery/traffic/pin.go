package traffic

import (
	"bytes"
	"encoding/json"

	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/plan"
)

const (
	// FieldManager manages a pinned Service's route and pin.
	FieldManager = "flotilla-traffic"
	// AnnotationPin has a Service's Pin, as JSON.
	AnnotationPin = "flotilla.oam.dev/traffic-pin"
	// AnnotationReused has the name that a rollback gave to a Service's template, so that Knative
	// would use an existing revision. It tells that name from one that the Application chose.
	AnnotationReused = "flotilla.oam.dev/reused-revision"
)

// HandoverFields is stored as KubeVela's last applied configuration while a Service is pinned or reuses a revision.
// If KubeVela's own deploy step takes the Service over, its three-way merge then removes these fields. Otherwise
// Knative would refuse its template, or never route to it.
const HandoverFields = `{"metadata":{"annotations":{"` + AnnotationPin + `":"","` + AnnotationReused + `":""}},` +
	`"spec":{"template":{"metadata":{"name":""}},"traffic":[]}}`

// A Pin records on a Service what its traffic returns to.
type Pin struct {
	// Stable is the Knative revision that gets the requests which the new one does not.
	Stable string `json:"stable"`
	// Component is the ID of the component whose order the Service follows. That is another component than
	// the Service's own if the Service restarts for a ConfigMap or Secret of another step.
	Component string `json:"component"`
	// Passed is the Knative revision that has passed its turn, and PassedIn is the Application's revision of that turn.
	Passed   string `json:"passed,omitempty"`
	PassedIn string `json:"passedIn,omitempty"`
	// Copies must be deleted before the pin is removed.
	Copies []Copy `json:"copies,omitempty"`
}

// A Copy is an immutable ConfigMap or Secret with the values that another had before a turn changed it.
type Copy struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Of   string `json:"of"`
}

// PinOf returns a Service's pin. If the annotation has been damaged, or has been deleted while the route is still
// Flotilla's, the Service is pinned with no stable revision.
func PinOf(service metav1.Object) (pin Pin, pinned bool) {
	text, pinned := service.GetAnnotations()[AnnotationPin]
	if json.Unmarshal([]byte(text), &pin) != nil {
		return Pin{}, pinned || hasOurRoute(service)
	}
	return pin, pinned
}

// hasOurRoute reports whether FieldManager is the only manager of a Service's spec.traffic.
func hasOurRoute(service metav1.Object) (ours bool) {
	for _, entry := range service.GetManagedFields() {
		// Knative manages status.traffic through a subresource.
		if entry.Subresource != "" || entry.FieldsV1 == nil || !bytes.Contains(entry.FieldsV1.Raw, []byte(`"f:traffic"`)) {
			continue
		}
		if entry.Manager != FieldManager {
			return false
		}
		ours = true
	}
	return ours
}

// Annotations returns the annotations of a Service that has the pin.
func (p Pin) Annotations() map[string]string {
	text, _ := json.Marshal(p) // It has only strings.
	return map[string]string{AnnotationPin: string(text), oam.AnnotationLastAppliedConfig: HandoverFields}
}

// Reused returns the name that a rollback gave to a Service's template, or "" if it has no name or its own.
func Reused(service *unstructured.Unstructured) string {
	if name := plan.RevisionName(service.Object); name == service.GetAnnotations()[AnnotationReused] {
		return name
	}
	return ""
}

// WithoutReuse returns a live object as it would be if a rollback had not named its template.
func WithoutReuse(live *unstructured.Unstructured) *unstructured.Unstructured {
	if _, marked := live.GetAnnotations()[AnnotationReused]; !marked {
		return live
	}
	plain := live.DeepCopy()
	if Reused(live) != "" {
		unstructured.RemoveNestedField(plain.Object, "spec", "template", "metadata", "name")
	}
	unstructured.RemoveNestedField(plain.Object, "metadata", "annotations", AnnotationReused)
	unstructured.RemoveNestedField(plain.Object, "metadata", "annotations", oam.AnnotationLastAppliedConfig)
	return plain
}
