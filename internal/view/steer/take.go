package steer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// Take takes an offer, and returns the controller's answer. If the rollouts have moved on since the offer was
// shown, it changes nothing and returns ErrOutdated. If the caller has already taken the same offer, as by a
// double click, it returns the answer to that.
func (c *Client) Take(ctx context.Context, app client.ObjectKey, choice Choice, shown Shown) (string, error) {
	request, status, err := c.prepare(ctx, app, choice, shown)
	if err != nil {
		return "", err
	}
	request.Name = nameFor(request)
	// This looks for the first click after the status was read, because that click makes the status out of date.
	repeated, err := c.isRepeated(ctx, request)
	if err == nil && !repeated {
		if err = checkOffer(status, choice, request); err == nil {
			err = c.createOnce(ctx, request)
		}
	}
	if err == nil {
		err = c.awaitAnswer(ctx, request)
	}
	if err != nil {
		return "", err
	}
	return request.Status.Message, nil
}

// prepare returns the request for an offer, and the Application's present status.
func (c *Client) prepare(ctx context.Context, key client.ObjectKey, choice Choice, shown Shown) (*v1alpha1.RolloutRequest, view.Status, error) {
	if err := choice.check(); err != nil {
		return nil, view.Status{}, err
	}
	b, err := shown.decode(choice)
	if err != nil {
		return nil, view.Status{}, err
	}
	app, rollouts, err := follow.ReadApplication(ctx, c.hub, key)
	if errors.Is(err, follow.ErrNoApplication) || err == nil && app.UID != b.ApplicationUID {
		return nil, view.Status{}, fmt.Errorf("%w: the Application that the page showed has been deleted", ErrOutdated)
	} else if err != nil {
		return nil, view.Status{}, err
	}
	spec := choice.spec()
	spec.Revision, spec.Precondition = b.Revision, &b.Precondition
	request, err := c.newRequest(ctx, app, spec)
	return request, view.StatusOf(app, rollouts), err
}

// checkOffer returns an error unless the offer that a request is bound to still stands.
func checkOffer(status view.Status, choice Choice, request *v1alpha1.RolloutRequest) error {
	if change := (binding{request.Spec.Revision, *request.Spec.Precondition}).changeIn(status); change != "" {
		return fmt.Errorf("%w: %s, so nothing was changed; review the rollout, and ask again", ErrOutdated, change)
	}
	switch offer := OfferFor(status, choice); {
	case offer.Unavailable != "" && !status.UpToDate():
		return fmt.Errorf("%w: the Application was edited after the page was shown, so nothing was changed", ErrOutdated)
	case offer.Unavailable != "":
		return fmt.Errorf("%w: %s", ErrRefused, offer.Unavailable)
	case offer.Choice != choice:
		return fmt.Errorf("%w: it lacks a parameter, such as %s; load the page again", ErrInvalid, offer.Choice.Values().Encode())
	}
	return nil
}

// nameFor returns a name that every request with the same spec gets.
func nameFor(request *v1alpha1.RolloutRequest) string {
	spec, _ := json.Marshal(request.Spec) // A spec is plain data.
	sum := sha256.Sum256(spec)
	// KubeVela puts an Application's name in a label, so the whole is short enough for a name.
	return fmt.Sprintf("%s%x", request.GenerateName, sum[:6])
}

// isRepeated reports whether the same request has already been made, and not refused. If its name is taken for any
// other reason, isRepeated clears it, so that the API server generates one.
func (c *Client) isRepeated(ctx context.Context, request *v1alpha1.RolloutRequest) (bool, error) {
	var earlier v1alpha1.RolloutRequest
	switch err := c.hub.Get(ctx, client.ObjectKeyFromObject(request), &earlier); {
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("cannot read the Application's requests: %w", err)
	case earlier.Status.Answer != v1alpha1.AnswerRefused && equality.Semantic.DeepEqual(earlier.Spec, request.Spec):
		return true, nil
	}
	request.Name = ""
	return false, nil
}

// createOnce creates a request, unless another click has just done so.
func (c *Client) createOnce(ctx context.Context, request *v1alpha1.RolloutRequest) error {
	err := c.create(ctx, request)
	if !apierrors.IsAlreadyExists(err) || request.Name == "" {
		return err
	}
	if repeated, err := c.isRepeated(ctx, request); repeated || err != nil {
		return err
	}
	return c.create(ctx, request)
}
