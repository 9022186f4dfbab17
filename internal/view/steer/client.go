package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"golang.org/x/sync/singleflight"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// A Client makes requests with the caller's own credentials. It is safe for concurrent use.
type Client struct {
	hub client.WithWatch
	// reviews has the hub's recent answers about the caller, and reviewing the questions that are under way.
	reviews   *cache.Expiring
	reviewing singleflight.Group
}

// NewClient returns a client for a hub. It sends no request.
func NewClient(hub client.WithWatch) *Client { return &Client{hub: hub, reviews: cache.NewExpiring()} }

// User returns the caller's name, as the API server has authenticated it. The answer may be a few seconds old.
func (c *Client) User(ctx context.Context) (string, error) {
	return reviewed(ctx, c, "user", c.authenticate)
}

func (c *Client) authenticate(ctx context.Context) (string, error) {
	var caller authenticationv1.SelfSubjectReview
	if err := c.hub.Create(ctx, &caller); err != nil {
		return "", fmt.Errorf("cannot ask the hub who you are: %w", err)
	}
	return caller.Status.UserInfo.Username, nil
}

// Send makes a request, and waits for the answer. It returns an error unless the request is accepted. A spec that
// names no revision is for the Application's latest.
func (c *Client) Send(ctx context.Context, app *v1beta1.Application, spec v1alpha1.RolloutRequestSpec) (*v1alpha1.RolloutRequest, error) {
	spec.Revision = cmp.Or(spec.Revision, kubevela.LatestRevision(app))
	request, err := c.newRequest(ctx, app, spec)
	if err != nil {
		return nil, err
	}
	if err := c.create(ctx, request); err != nil {
		return nil, err
	}
	return request, c.awaitAnswer(ctx, request)
}

// newRequest returns a request in the caller's name. Admission refuses any other name.
func (c *Client) newRequest(ctx context.Context, app *v1beta1.Application, spec v1alpha1.RolloutRequestSpec) (*v1alpha1.RolloutRequest, error) {
	user, err := c.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	spec.Application, spec.User = app.Name, user
	return &v1alpha1.RolloutRequest{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: fmt.Sprintf("%s-%s-", app.Name, spec.Action),
			Namespace:    app.Namespace,
			// BlockOwnerDeletion is not set, because it needs a right to the Application that approvers do not
			// have.
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1beta1.SchemeGroupVersion.String(), Kind: v1beta1.ApplicationKind, Name: app.Name, UID: app.UID,
			}},
		},
		Spec: spec,
	}, nil
}

func (c *Client) create(ctx context.Context, request *v1alpha1.RolloutRequest) error {
	// Validate strictly: an older hub that dropped an unknown dryRun or precondition would carry out the request.
	if err := c.hub.Create(ctx, request, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return fmt.Errorf("cannot create the request: %w", follow.WithAddonHint(err))
	}
	return nil
}

// awaitAnswer sets a request's status. It returns an error unless the request is accepted.
func (c *Client) awaitAnswer(ctx context.Context, request *v1alpha1.RolloutRequest) error {
	var read v1alpha1.RolloutRequest
	err := follow.Follower{
		Hub:       c.hub,
		Namespace: request.Namespace,
		Targets:   []follow.Target{follow.ByName(v1alpha1.GroupVersion.WithKind(v1alpha1.KindRolloutRequest), request.Name)},
		Check: func(ctx context.Context) (bool, error) {
			err := c.hub.Get(ctx, client.ObjectKeyFromObject(request), &read)
			return follow.IsObjectNotFound(err) || read.Status.Answer != "", err
		},
	}.Run(ctx)
	switch request.Status = read.Status; {
	case follow.IsObjectNotFound(err):
		return fmt.Errorf("the request %s was deleted before its answer was read; flotilla history shows whether it took effect", request.Name)
	case errors.Is(err, context.DeadlineExceeded):
		return &UnansweredError{Request: request}
	case err != nil:
		return fmt.Errorf("the request %s stays, but its answer cannot be read: %w", request.Name, err)
	case request.Status.Outdated:
		return fmt.Errorf("%w: %s", ErrOutdated, request.Status.Message)
	case request.Status.Answer != v1alpha1.AnswerAccepted:
		return fmt.Errorf("%w: %s", ErrRefused, request.Status.Message)
	}
	return nil
}
