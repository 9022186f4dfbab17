package previewenv

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A refusal is a reason why a preview's spec cannot take effect, which a person must remove. Any other error is retried.
type refusal struct{ reason string }

func (r refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error { return refusal{fmt.Sprintf(format, args...)} }

func isRefusal(err error) bool { return errors.As(err, &refusal{}) }

// asRefusal turns the error of a write that admission denied into a refusal, and returns any other as it is.
func asRefusal(err error, what string) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return refuse("%s: %v", what, err)
	}
	return err
}
