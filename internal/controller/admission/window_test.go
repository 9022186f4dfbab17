package admission

import (
	"context"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// twoSets is a hub with the ClusterSet prod, and a cluster whose label puts it in staging.
type twoSets struct{ client.Reader }

func (twoSets) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	switch list := list.(type) {
	case *v1alpha1.ClusterSetList:
		list.Items = []v1alpha1.ClusterSet{{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}}
	case *metav1.PartialObjectMetadataList:
		list.Items = []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{v1alpha1.LabelClusterSet: "staging"}}}}
	}
	return nil
}

func submitWindow(t *testing.T, spec string) admission.Response {
	object := runtime.RawExtension{Raw: []byte(`{"metadata": {"name": "hours"}, "spec": ` + spec + `}`)}
	return windowCheck{twoSets{}}.Handle(t.Context(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Object: object}})
}

func TestAWindowForAMissingSetGetsAWarning(t *testing.T) {
	got := submitWindow(t, `{"clusterSets": ["prod", "staging", "prood"], "deny": [{"from": "2030-02-28"}]}`)
	if !got.Allowed || len(got.Warnings) != 1 || !strings.HasSuffix(got.Warnings[0], `"prood", which does not exist; did you mean "prod"?`) {
		t.Errorf("want the window to be allowed, with one warning, got %+v", got)
	}
}

func TestAnInvalidWindowIsRefusedWithEveryProblem(t *testing.T) {
	if got := submitWindow(t, `{"allow": [{"schedule": "0 9 * * *", "duration": "8h", "timeZone": "Europe/Berlin"}], "deny": [{"from": "2030-02-28"}]}`); !got.Allowed {
		t.Errorf("a valid window was refused: %s", got.Result.Message)
	}

	got := submitWindow(t, `{"allow": [{"schedule": "0 25 * * *", "duration": "8h", "timeZone": "Berlin"}], "deny": [{"from": "2030-02-30"}]}`)
	if got.Allowed || got.Result.Reason != metav1.StatusReasonInvalid {
		t.Fatalf("want the window to be refused as invalid, got %+v", got)
	}
	for _, want := range []string{`"hours"`, "spec.allow[0].schedule", "spec.allow[0].timeZone", "spec.deny[0].from"} {
		if !strings.Contains(got.Result.Message, want) {
			t.Errorf("the refusal does not name %s: %s", want, got.Result.Message)
		}
	}
}
