package previewenv

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Extend moves a preview's expiry to the time that until returns for the current one. It returns nil only once the new
// time is in effect, and ErrDeleted if the preview expired first.
func (h Handle) Extend(ctx context.Context, until func(current time.Time) time.Time) (Preview, error) {
	var wanted time.Time
	written, err := h.edit(ctx, func(object *v1alpha1.PreviewEnvironment) error {
		if object.Status.ExpiresAt == nil || object.Status.LatestExpiry == nil {
			return refuse("the controller has yet to accept the preview; see flotilla preview list")
		}
		current, latest := object.Status.ExpiresAt.Time, object.Status.LatestExpiry.Time
		switch wanted = until(current).Truncate(time.Second); {
		case wanted.After(latest):
			return refuse("the PreviewPolicy lets the preview live until %s at most; ask for less, or create a new one", format(latest))
		case wanted.Before(current):
			return refuse("the preview already lives until %s, which is longer; ask for more", format(current))
		case wanted.After(requestedExpiry(object)): // A longer extension that the controller has yet to see stays.
			object.Spec.TTL = ttlUntil(object, wanted)
		}
		return nil
	})
	if err != nil {
		return Preview{}, err
	}
	return h.await(ctx, written, func(object *v1alpha1.PreviewEnvironment) (bool, error) {
		if at := object.Status.ExpiresAt.Time; at.Before(wanted) {
			return true, refuse("the preview still expires at %s: %s", format(at), object.Status.Message)
		}
		return true, nil
	})
}

// requestedExpiry returns the later of the expiry in effect, and the one that the spec asks for.
func requestedExpiry(object *v1alpha1.PreviewEnvironment) time.Time {
	at := object.CreationTimestamp.Time
	if object.Spec.TTL != nil {
		at = at.Add(object.Spec.TTL.Duration)
	}
	if given := object.Status.ExpiresAt; given != nil && given.After(at) {
		return given.Time
	}
	return at
}

func ttlUntil(object *v1alpha1.PreviewEnvironment, at time.Time) *metav1.Duration {
	return &metav1.Duration{Duration: at.Sub(object.CreationTimestamp.Time).Truncate(time.Second)}
}

func format(t time.Time) string { return t.UTC().Format(time.RFC3339) }
