package webhook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	// Decisions are cached for these times. A denial is cached only briefly, so that a new right works soon.
	allowedTTL, deniedTTL = time.Minute, 2 * time.Second
	maxCachedCallers      = 256
)

// A rejection is an HTTP error status and its reason. The zero value means that the request may continue.
type rejection struct {
	status int
	reason string
}

// requireAuthorization passes on only the requests of callers who may create the webhook's resource.
//
// The delegating authenticator and authorizer of k8s.io/apiserver (v0.31) were measured in its place. They link
// CEL and every Kubernetes API group, which took the server's peak resident memory over 1,000 reviews from 24 MiB
// to 48 MiB, and its binary from 20 MiB to 43 MiB. The server requests 40 MiB on every control-plane node.
func requireAuthorization(c clients, next http.Handler) http.Handler {
	decisions := cache.NewLRUExpireCache(maxCachedCallers)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		key := sha256.Sum256([]byte(token))
		decision, cached := decisions.Get(key)
		if !cached {
			rejected, err := c.authorize(r.Context(), token)
			switch decision = rejected; {
			case err != nil:
				decision = rejection{http.StatusServiceUnavailable, "cannot ask the API server about the caller: " + err.Error()}
			case rejected.status == 0:
				decisions.Add(key, rejected, allowedTTL)
			default:
				decisions.Add(key, rejected, deniedTTL)
			}
		}
		if rejected := decision.(rejection); rejected.status != 0 {
			http.Error(w, rejected.reason, rejected.status)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// authorize asks the API server about a caller. One with no token is anonymous, which is how an API server calls
// webhooks unless it has been given credentials.
func (c clients) authorize(ctx context.Context, token string) (rejection, error) {
	user := authenticationv1.UserInfo{Username: "system:anonymous", Groups: []string{"system:unauthenticated"}}
	if token != "" {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
		if err := c.authentication.Post().Resource("tokenreviews").Body(review).Do(ctx).Into(review); err != nil || !review.Status.Authenticated {
			return rejection{http.StatusUnauthorized, "the cluster does not accept this token"}, err
		}
		user = review.Status.User
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "create", Group: group, Version: "v1", Resource: resource},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := c.authorization.Post().Resource("subjectaccessreviews").Body(review).Do(ctx).Into(review); err != nil || !review.Status.Allowed {
		return rejection{http.StatusForbidden, fmt.Sprintf("%s may not create %s; bind the ClusterRole flotilla-overcommit-caller to that user", user.Username, RegistrationName)}, err
	}
	return rejection{}, nil
}
