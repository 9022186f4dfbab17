package steer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// The addon's ClusterRoles, as they appear in messages.
const (
	OperatorRole           = "flotilla-operator"
	ApproverOrOperatorRole = "flotilla-approver or " + OperatorRole
	FleetAdministratorRole = "flotilla-fleet-administrator"
)

const (
	requestsResource = "rolloutrequests"
	// reviewLifetime is how long the hub's answers about the caller are reused. Live pages ask at every change.
	reviewLifetime = 15 * time.Second
)

// requestVerbs are what every action needs: to make a request, and to read its answer.
var requestVerbs = []string{"create", "get"}

// RolesFor returns the ClusterRoles to ask for, in order to take an action.
func RolesFor(action v1alpha1.Action) string {
	switch action {
	case v1alpha1.ActionApprove, v1alpha1.ActionPromote:
		return ApproverOrOperatorRole
	case v1alpha1.ActionBypass:
		return FleetAdministratorRole
	}
	return OperatorRole
}

// A Denial is a right that the caller lacks for an action.
type Denial struct {
	Verb, Resource, Namespace string
	// Roles are the ClusterRoles that have all the rights for the action.
	Roles string
}

func (d Denial) String() string {
	return fmt.Sprintf("You need the verb %s on %s in namespace %s. Ask for a RoleBinding to the ClusterRole %s.", d.Verb, d.Resource, d.Namespace, d.Roles)
}

// Denials returns the first right that the caller lacks for each action on an Application. An action that is
// allowed has no entry. The answer may be a few seconds old, and callers must not modify it.
func (c *Client) Denials(ctx context.Context, app client.ObjectKey) (map[v1alpha1.Action]*Denial, error) {
	return reviewed(ctx, c, "rights/"+app.String(), func(ctx context.Context) (map[v1alpha1.Action]*Denial, error) {
		allowed, err := c.allowedVerbs(ctx, app)
		if err != nil {
			return nil, err
		}
		denials := map[v1alpha1.Action]*Denial{}
		for _, k := range kinds {
			needed := append([]string{string(k.action)}, requestVerbs...)
			if i := slices.IndexFunc(needed, func(verb string) bool { return !slices.Contains(allowed, verb) }); i >= 0 {
				denials[k.action] = &Denial{Verb: needed[i], Resource: requestsResource, Namespace: app.Namespace, Roles: RolesFor(k.action)}
			}
		}
		return denials, nil
	})
}

// DeniedVerbs returns those of some verbs that the caller lacks for one of Flotilla's resources in a namespace. The
// answer may be a few seconds old, and callers must not modify it.
func (c *Client) DeniedVerbs(ctx context.Context, resource, namespace string, verbs []string) ([]string, error) {
	return reviewed(ctx, c, fmt.Sprint("verbs/", resource, "/", namespace, verbs), func(ctx context.Context) ([]string, error) {
		var rights []authorizationv1.ResourceAttributes
		for _, verb := range verbs {
			rights = append(rights, authorizationv1.ResourceAttributes{Verb: verb})
		}
		allowed, err := c.review(ctx, resource, namespace, rights)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return slices.Contains(allowed, verb) }), nil
	})
}

// allowedVerbs returns the verbs that the caller has for an Application's requests, of those that any action needs.
func (c *Client) allowedVerbs(ctx context.Context, app client.ObjectKey) ([]string, error) {
	var rights []authorizationv1.ResourceAttributes
	for _, verb := range requestVerbs {
		rights = append(rights, authorizationv1.ResourceAttributes{Verb: verb})
	}
	// The admission policy flotilla-rollout-request checks the action's own verb for the Application's name.
	for _, k := range kinds {
		rights = append(rights, authorizationv1.ResourceAttributes{Verb: string(k.action), Name: app.Name})
	}
	return c.review(ctx, requestsResource, app.Namespace, rights)
}

// review asks the hub about some rights at once, and returns the verbs of those that the caller has.
func (c *Client) review(ctx context.Context, resource, namespace string, rights []authorizationv1.ResourceAttributes) ([]string, error) {
	allowed := make([]string, len(rights))
	group, ctx := errgroup.WithContext(ctx)
	for i, right := range rights {
		group.Go(func() error {
			right.Group, right.Resource, right.Namespace = v1alpha1.GroupVersion.Group, resource, namespace
			review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
			if err := c.hub.Create(ctx, review); err != nil {
				return fmt.Errorf("cannot ask the hub what you may do: %w", err)
			}
			if review.Status.Allowed {
				allowed[i] = right.Verb
			}
			return nil
		})
	}
	return allowed, group.Wait()
}

// reviewed returns the hub's recent answer to a question about the caller, or else asks it once for all who wait.
// An error is not kept.
func reviewed[T any](ctx context.Context, c *Client, question string, ask func(context.Context) (T, error)) (answer T, err error) {
	if kept, has := c.reviews.Get(question); has {
		return kept.(T), nil
	}
	asked := c.reviewing.DoChan(question, func() (any, error) {
		if kept, has := c.reviews.Get(question); has {
			return kept, nil
		}
		// A tab that closes must not fail the others.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), follow.CheckTimeout)
		defer cancel()
		answer, err := ask(ctx)
		if err == nil {
			c.reviews.Set(question, answer, reviewLifetime)
		}
		return answer, err
	})
	select {
	case result := <-asked:
		return result.Val.(T), result.Err
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}
