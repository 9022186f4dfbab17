package previewenv

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// Up creates or updates a preview, and waits until it runs the spec. The spec's TTL counts from now, and never
// shortens a preview's life. A sleeping preview is woken. A new preview that is refused is deleted again.
func (h Handle) Up(ctx context.Context, spec v1alpha1.PreviewEnvironmentSpec, now time.Time) (Preview, error) {
	spec.Sleep = &v1alpha1.SleepRequest{Asleep: false, Time: metav1.NewTime(now)}
	written, err := h.write(ctx, spec, now)
	if err != nil {
		return Preview{}, err
	}
	result, err := h.await(ctx, written, func(object *v1alpha1.PreviewEnvironment) (bool, error) {
		switch phase := object.Status.Phase; {
		case !sameContent(object.Spec, written.Spec):
			return true, errors.New("someone else has updated the preview, so it does not run this version")
		case phase == v1alpha1.PreviewRefused, phase == v1alpha1.PreviewFailed:
			return true, errors.New(object.Status.Message)
		case phase == v1alpha1.PreviewAsleep && object.Spec.Sleep != nil && object.Spec.Sleep.Asleep:
			return true, errors.New("someone has put the preview to sleep; wake it with flotilla preview wake")
		default:
			return phase == v1alpha1.PreviewReady, nil
		}
	})
	if result.Phase == v1alpha1.PreviewRefused && result.Cluster == "" {
		err = errors.Join(err, h.remove(ctx, written))
	}
	return result, err
}

func (h Handle) write(ctx context.Context, spec v1alpha1.PreviewEnvironmentSpec, now time.Time) (*v1alpha1.PreviewEnvironment, error) {
	object, err := h.edit(ctx, func(existing *v1alpha1.PreviewEnvironment) error {
		ttl := existing.Spec.TTL
		if spec.TTL != nil && now.Add(spec.TTL.Duration).After(requestedExpiry(existing)) {
			ttl = ttlUntil(existing, now.Add(spec.TTL.Duration))
		}
		existing.Spec, existing.Spec.TTL = spec, ttl
		return nil
	})
	if errors.Is(err, ErrDeleted) { // As when a pull request is closed and opened again.
		if object != nil {
			if err := h.awaitGone(ctx, object); err != nil {
				return nil, err
			}
		}
	} else if !errors.Is(err, ErrNoPreview) {
		return object, err
	}
	object = &v1alpha1.PreviewEnvironment{ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: h.Name}, Spec: spec}
	if err := h.Hub.Create(ctx, object); err != nil {
		return nil, fmt.Errorf("cannot create the preview: %w", follow.WithAddonHint(err))
	}
	return object, nil
}

func sameContent(a, b v1alpha1.PreviewEnvironmentSpec) bool {
	a.TTL, a.Sleep, b.TTL, b.Sleep = nil, nil, nil, nil
	return equality.Semantic.DeepEqual(a, b)
}
