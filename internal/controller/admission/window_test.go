package admission

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func TestAnInvalidWindowIsRefusedWithEveryProblem(t *testing.T) {
	submit := func(spec string) admission.Response {
		object := runtime.RawExtension{Raw: []byte(`{"metadata": {"name": "hours"}, "spec": ` + spec + `}`)}
		return checkWindow(t.Context(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Object: object}})
	}
	if got := submit(`{"allow": [{"schedule": "0 9 * * *", "duration": "8h", "timeZone": "Europe/Berlin"}], "deny": [{"from": "2030-02-28"}]}`); !got.Allowed {
		t.Errorf("a valid window was refused: %s", got.Result.Message)
	}

	got := submit(`{"allow": [{"schedule": "0 25 * * *", "duration": "8h", "timeZone": "Berlin"}], "deny": [{"from": "2030-02-30"}]}`)
	if got.Allowed || got.Result.Reason != metav1.StatusReasonInvalid {
		t.Fatalf("want the window to be refused as invalid, got %+v", got)
	}
	for _, want := range []string{`"hours"`, "spec.allow[0].schedule", "spec.allow[0].timeZone", "spec.deny[0].from"} {
		if !strings.Contains(got.Result.Message, want) {
			t.Errorf("the refusal does not name %s: %s", want, got.Result.Message)
		}
	}
}
