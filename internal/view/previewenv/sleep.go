package previewenv

import (
	"context"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// RequestSleep asks a preview to sleep or to wake. With wait, it returns once the preview has no pods, or is ready again.
func (h Handle) RequestSleep(ctx context.Context, request v1alpha1.SleepRequest, wait bool) (Preview, error) {
	written, err := h.edit(ctx, func(object *v1alpha1.PreviewEnvironment) error {
		if object.Status.ApplicationGeneration == 0 {
			return refuse("the preview has not started yet; wait for it, or delete it")
		}
		object.Spec.Sleep = &request
		return nil
	})
	if err != nil {
		return Preview{}, err
	}
	return h.await(ctx, written, func(object *v1alpha1.PreviewEnvironment) (bool, error) {
		switch phase := object.Status.Phase; {
		case object.Spec.Sleep == nil || object.Spec.Sleep.Asleep != request.Asleep:
			return true, refuse("someone else has asked for the opposite; try again")
		case !wait:
			return true, nil
		case request.Asleep:
			return phase == v1alpha1.PreviewAsleep, nil
		case phase == v1alpha1.PreviewRefused, phase == v1alpha1.PreviewFailed:
			return true, Refusal(object.Status.Message)
		default:
			return phase == v1alpha1.PreviewReady, nil
		}
	})
}
