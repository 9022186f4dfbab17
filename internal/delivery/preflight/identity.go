package preflight

import (
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/pkg/oam"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// chooseTarget picks the identity and limits closest to the controller's that the caller's rights allow.
func (r *run) chooseTarget(ctx context.Context) error {
	core, err := kubevela.ReadCore(ctx, r.Client)
	if apierrors.IsForbidden(err) {
		r.warn("vela-core's limits on kinds and namespaces are not checked, because you may not list deployments in namespace %q", oam.SystemDefinitionNamespace)
	} else if err != nil {
		return err
	}
	r.target = delivery.Target{Application: client.ObjectKeyFromObject(r.app), Limits: core.Limits}
	if core.Authentication {
		// Whoever applies the Application becomes its user, and member clusters see that user's own name.
		r.target.Identity = kubevela.Identity{Own: true}
		return nil
	}
	named, err := core.Identity(r.app)
	if err != nil || !named.Own {
		// The caller reaches member clusters as vela-core does, with the credentials that they were joined with.
		return err
	}
	allowed, err := r.mayImpersonate(ctx, named)
	if allowed {
		r.target.Identity = named
	} else if err == nil {
		r.warn("the rights of %s, whom the Application is deployed as, are not checked, because you may not impersonate it", named.User)
	}
	return err
}

func (r *run) mayImpersonate(ctx context.Context, identity kubevela.Identity) (bool, error) {
	rights := []authorizationv1.ResourceAttributes{{Verb: "impersonate", Resource: "users", Name: identity.User}}
	if namespace, name, err := serviceaccount.SplitUsername(identity.User); err == nil {
		rights[0].Resource, rights[0].Namespace, rights[0].Name = "serviceaccounts", namespace, name
	}
	for _, group := range identity.GroupList() {
		rights = append(rights, authorizationv1.ResourceAttributes{Verb: "impersonate", Resource: "groups", Name: group})
	}
	return r.hasRights(ctx, rights...)
}

// checkGatewayRights checks that the caller may use the gateway. Otherwise the caller's
// missing right would look like a refusal that the controller would get too.
func (r *run) checkGatewayRights(ctx context.Context, cluster string) error {
	if r.target.Identity.Own || cluster == fleet.Hub {
		return nil
	}
	var rights []authorizationv1.ResourceAttributes
	for _, verb := range []string{"get", "create", "patch"} {
		rights = append(rights, authorizationv1.ResourceAttributes{Verb: verb, Group: "cluster.core.oam.dev", Resource: "clustergateways", Subresource: "proxy", Name: cluster})
	}
	allowed, err := r.hasRights(ctx, rights...)
	if err == nil && !allowed {
		return fmt.Errorf("you may not make dry runs on cluster %q; ask for the verbs get, create and patch on clustergateways/proxy of that name, in the API group cluster.core.oam.dev", cluster)
	}
	return err
}

// hasRights reports whether the caller has all the given rights on the hub.
func (r *run) hasRights(ctx context.Context, rights ...authorizationv1.ResourceAttributes) (bool, error) {
	for _, right := range rights {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
		if err := r.Client.Create(ctx, review); err != nil {
			return false, fmt.Errorf("cannot ask the hub what you may do: %w", err)
		}
		if !review.Status.Allowed {
			return false, nil
		}
	}
	return true, nil
}
