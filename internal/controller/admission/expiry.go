package admission

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// An expiryCheck refuses an invalid expiry policy, and one that would delete its Application at once. It is a webhook
// because an admission policy has no clock.
type expiryCheck struct{ now func() time.Time }

// Handle implements admission.Handler.
func (c expiryCheck) Handle(_ context.Context, req admission.Request) admission.Response {
	var old, updated v1beta1.Application
	err := json.Unmarshal(req.Object.Raw, &updated)
	if req.Operation == admissionv1.Update {
		err = errors.Join(err, json.Unmarshal(req.OldObject.Raw, &old))
	}
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	_, problems := expiry.Read(&updated)
	edit := expiry.EditOf(&old, &updated, c.now())
	if problems = append(problems, edit.Refusals()...); len(problems) > 0 {
		return admission.Denied(problems.Error())
	}
	if warning := edit.Warning(); warning != "" {
		return admission.Allowed("").WithWarnings(warning)
	}
	return admission.Allowed("")
}
