package previewenv

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Down deletes a preview, and reports whether there was one. With wait, it returns once nothing of it is left.
func (h Handle) Down(ctx context.Context, wait bool) (existed bool, err error) {
	object, err := h.read(ctx)
	if errors.Is(err, ErrNoPreview) || errors.Is(err, ErrDeleted) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := h.remove(ctx, object); err != nil || !wait {
		return true, err
	}
	return true, h.awaitGone(ctx, object)
}

func (h Handle) remove(ctx context.Context, object *v1alpha1.PreviewEnvironment) error {
	if err := h.Hub.Delete(ctx, object, client.Preconditions{UID: &object.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot delete the preview: %w", err)
	}
	return nil
}

func (h Handle) awaitGone(ctx context.Context, object *v1alpha1.PreviewEnvironment) error {
	_, err := h.follow(ctx, object, func(current *v1alpha1.PreviewEnvironment) (bool, error) { return current == nil, nil })
	return err
}
