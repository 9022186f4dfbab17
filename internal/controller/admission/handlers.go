package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// A refusal is a guard's decision to deny a request. Any other error means that the guard could not decide.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// onUpdate returns a webhook that runs a check on the old and the updated version of an object.
func onUpdate[T any](check func(ctx context.Context, old, updated *T) error) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
		var old, updated T
		if err := errors.Join(json.Unmarshal(req.OldObject.Raw, &old), json.Unmarshal(req.Object.Raw, &updated)); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return respond(check(ctx, &old, &updated))
	})}
}

// onDelete returns a webhook that runs a check on an object that is about to be deleted.
func onDelete[T any](check func(context.Context, *T) error) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
		var old T
		if err := json.Unmarshal(req.OldObject.Raw, &old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return respond(check(ctx, &old))
	})}
}

// respond returns a refusal as Conflict, so that a client can distinguish it from missing rights.
func respond(err error) admission.Response {
	switch {
	case err == nil:
		return admission.Allowed("")
	case errors.As(err, new(refusal)):
		response := admission.Errored(http.StatusConflict, err)
		response.Result.Reason = metav1.StatusReasonConflict
		return response
	}
	return admission.Errored(http.StatusInternalServerError, err)
}
