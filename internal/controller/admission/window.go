package admission

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A windowCheck refuses an invalid DeploymentWindow, and warns of each set that does not exist. That is
// no reason to refuse, because a freeze may be made before its set.
type windowCheck struct{ hub client.Reader }

// Handle implements admission.Handler.
func (c windowCheck) Handle(ctx context.Context, req admission.Request) admission.Response {
	var window v1alpha1.DeploymentWindow
	if err := json.Unmarshal(req.Object.Raw, &window); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	response := checkWindow(&window)
	if !response.Allowed {
		return response
	}
	inventory, err := fleet.ReadHub(ctx, c.hub, version.Info{})
	if err != nil {
		return response.WithWarnings("cannot check that the window's ClusterSets exist; run flotilla doctor")
	}
	return response.WithWarnings(rollout.MissingWindowSets(&window, inventory.Fleet().SetNames())...)
}

// checkWindow rejects a DeploymentWindow whose schedules, zones or dates are wrong, which its CRD cannot see.
// It answers as the API server does for an invalid object, so that kubectl lists each field.
func checkWindow(window *v1alpha1.DeploymentWindow) admission.Response {
	problems := rollout.ValidateWindow(window)
	if len(problems) == 0 {
		return admission.Allowed("")
	}
	invalid := apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(v1alpha1.KindDeploymentWindow).GroupKind(), window.Name, problems)
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &invalid.ErrStatus}}
}
