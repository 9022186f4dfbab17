package delivery

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A refusalError means that delivery itself refuses to write an object. Retrying does not help.
type refusalError struct{ error }

func refuse(format string, args ...any) error { return refusalError{fmt.Errorf(format, args...)} }

// A waitError means that an object must wait for something that is expected to happen soon.
type waitError struct{ error }

func waitFor(format string, args ...any) error { return waitError{fmt.Errorf(format, args...)} }

// isRefusal reports whether an error will persist until someone changes something. For some
// errors of the API server, only the message shows whether they are temporary.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &refusalError{}) || errors.Is(err, ErrNoSuchKind):
		return true
	case !errors.As(err, &status) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return false
	}
	code, text := int(status.Status().Code), status.Status().Message
	switch {
	case strings.Contains(text, "failed to create typed patch object"):
		return true // The server reports a field that is not in the schema as an internal error.
	case strings.Contains(text, "status unknown for quota") || strings.Contains(text, "error looking up service account"):
		return false // The controllers have not set up a new namespace yet.
	}
	temporary := []int{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError && !slices.Contains(temporary, code)
}

// isMissingNamespace reports whether a write failed because the object's namespace does not exist.
func isMissingNamespace(err error) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Kind == "namespaces"
}

// isMissingKind reports whether a request failed because the server does not serve the resource at all.
func isMissingKind(err error) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && errors.As(err, &status) &&
		(status.Status().Details == nil || status.Status().Details.Name == "" || apierrors.IsUnexpectedServerError(err))
}

var (
	// requestID matches the ID in every denial by KubeVela's webhook. It would change the status on each retry.
	requestID = regexp.MustCompile(` ?\(requestUID=[^)]*\)`)
	// quotedValue matches a whole struct or list that the API server prints before "field is immutable".
	quotedValue = regexp.MustCompile(`(?s)Invalid value: (?:[\w.\[\]*]*)[{\[].{80,}?[}\]]: (field is immutable)`)
)

// statusMessage formats an error for a status: short, the same on each retry, and with a fix for an immutable field.
func statusMessage(err error) string {
	text := quotedValue.ReplaceAllString(requestID.ReplaceAllString(err.Error(), ""), "$1")
	if apierrors.IsInvalid(err) && strings.Contains(text, "immutable") {
		text += "; give the object a new name, or list the field in the recreateFields of a resource-update policy"
	}
	return text
}
