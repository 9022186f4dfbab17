package admission

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// checkWindow rejects a DeploymentWindow whose schedules, zones or dates are wrong, which its CRD cannot see.
// It answers as the API server does for an invalid object, so that kubectl lists each field.
func checkWindow(_ context.Context, req admission.Request) admission.Response {
	var window v1alpha1.DeploymentWindow
	if err := json.Unmarshal(req.Object.Raw, &window); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	problems := rollout.ValidateWindow(&window)
	if len(problems) == 0 {
		return admission.Allowed("")
	}
	invalid := apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(v1alpha1.KindDeploymentWindow).GroupKind(), window.Name, problems)
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &invalid.ErrStatus}}
}
