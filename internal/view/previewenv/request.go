package previewenv

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// ErrInvalid means that a Request cannot have come from an Offer.
var ErrInvalid = errors.New("invalid request")

// A Request is an action on the very preview that a user saw. Sending it twice does no more than sending it once.
type Request struct {
	Action          Action
	Namespace, Name string
	UID             types.UID
	// Until is the new expiry of an extension. It is not a duration, which a repeated request would add again.
	Until time.Time
}

// A Client sends requests with the caller's own credentials.
type Client struct{ Hub client.WithWatch }

// Send returns a sentence about the result, once the controller has answered. It does not wait for pods to start or stop.
func (c Client) Send(ctx context.Context, r Request) (string, error) {
	h := Handle{Hub: c.Hub, ObjectKey: client.ObjectKey{Namespace: r.Namespace, Name: r.Name}, UID: r.UID}
	switch {
	case r.UID == "":
		return "", fmt.Errorf("%w: it has no UID; choose the action in the list of previews", ErrInvalid)
	case r.Action == ActionExtend && !r.Until.IsZero():
		p, err := h.Extend(ctx, func(time.Time) time.Time { return r.Until })
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Preview %s now expires at %s.", r.Name, readable(p.ExpiresAt.Time)), nil
	case r.Action == ActionSleep, r.Action == ActionWake:
		if _, err := h.RequestSleep(ctx, v1alpha1.SleepRequest{Asleep: r.Action == ActionSleep, Time: metav1.Now()}, false); err != nil {
			return "", err
		}
		return fmt.Sprintf("Preview %s was asked to %s. Its phase shows the progress.", r.Name, r.Action), nil
	case r.Action == ActionDelete:
		if existed, err := h.Down(ctx, false); err != nil {
			return "", err
		} else if !existed {
			return "", ErrDeleted
		}
		return fmt.Sprintf("Preview %s was deleted. It is listed until nothing of it is left.", r.Name), nil
	}
	return "", fmt.Errorf("%w: choose the action in the list of previews", ErrInvalid)
}
