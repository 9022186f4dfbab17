package previewenv

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// ErrDeleted means that a request came too late, because the preview has expired or was deleted.
var ErrDeleted = errors.New("the preview has expired or was deleted")

// A Refusal says why a request has not had the effect that was asked for.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// A Handle makes requests for one preview. Each waits for its result, until its context ends.
type Handle struct {
	Hub client.WithWatch
	client.ObjectKey
	// UID, if set, keeps requests from reaching a newer preview of the same name.
	UID types.UID
	// OnChange, if set, is called with the preview's state at each check during a wait.
	OnChange func(Preview)
}

// read returns ErrDeleted if the handle has a UID, and the preview with that UID is gone.
func (h Handle) read(ctx context.Context) (*v1alpha1.PreviewEnvironment, error) {
	object, err := get(ctx, h.Hub, h.ObjectKey)
	if h.UID != "" && (errors.Is(err, ErrNoPreview) || err == nil && object.UID != h.UID) {
		return nil, ErrDeleted
	}
	return object, err
}

// edit changes the preview's spec, unless the preview is being deleted.
func (h Handle) edit(ctx context.Context, change func(*v1alpha1.PreviewEnvironment) error) (*v1alpha1.PreviewEnvironment, error) {
	var object *v1alpha1.PreviewEnvironment
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if object, err = h.read(ctx); err != nil {
			return err
		}
		if object.DeletionTimestamp != nil {
			return ErrDeleted
		}
		if err := change(object); err != nil {
			return err
		}
		if err = h.Hub.Update(ctx, object); follow.IsObjectNotFound(err) {
			return ErrDeleted
		}
		return err
	})
	return object, err
}

// await waits until the controller has answered a write, and then until done returns true or an error.
func (h Handle) await(ctx context.Context, written *v1alpha1.PreviewEnvironment, done func(*v1alpha1.PreviewEnvironment) (bool, error)) (Preview, error) {
	return h.follow(ctx, written, func(object *v1alpha1.PreviewEnvironment) (bool, error) {
		switch {
		case object == nil || object.DeletionTimestamp != nil:
			return true, ErrDeleted
		case object.Status.ObservedGeneration != object.Generation || object.Status.LastError != "":
			return false, nil
		}
		return done(object)
	})
}

// follow calls check with each state of a preview, or with nil once that no longer exists.
func (h Handle) follow(ctx context.Context, known *v1alpha1.PreviewEnvironment, check func(*v1alpha1.PreviewEnvironment) (bool, error)) (Preview, error) {
	last := Of(known)
	err := follow.Follower{
		Hub: h.Hub, Namespace: h.Namespace, Targets: []follow.Target{follow.ByName(Kind, h.Name)},
		Check: func(ctx context.Context) (bool, error) {
			object, err := get(ctx, h.Hub, h.ObjectKey)
			if errors.Is(err, ErrNoPreview) || err == nil && object.UID != known.UID {
				return check(nil)
			} else if err != nil {
				return false, err
			}
			if last = Of(object); h.OnChange != nil {
				h.OnChange(last)
			}
			done, err := check(object)
			return done || err != nil, err
		},
	}.Run(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("stopped waiting while the preview is %s (%s); the request stands, so follow it with flotilla preview list", last.Phase, last.Message)
	}
	return last, err
}
