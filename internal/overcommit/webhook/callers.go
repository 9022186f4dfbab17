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
	// How long a caller's verdict is remembered. A right that has just been granted should soon work.
	allowedFor, deniedFor = time.Minute, 2 * time.Second
	maxCallers            = 256
)

// A refusal is an HTTP status and its reason. The zero value refuses nothing.
type refusal struct {
	status int
	reason string
}

// authorised lets those callers through whom the cluster allows to create the webhook's resource.
func authorised(a api, next http.Handler) http.Handler {
	verdicts := cache.NewLRUExpireCache(maxCallers)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		key := sha256.Sum256([]byte(token))
		verdict, known := verdicts.Get(key)
		if !known {
			refused, err := a.judge(r.Context(), token)
			switch verdict = refused; {
			case err != nil:
				verdict = refusal{http.StatusServiceUnavailable, "cannot ask the API server about the caller: " + err.Error()}
			case refused.status == 0:
				verdicts.Add(key, refused, allowedFor)
			default:
				verdicts.Add(key, refused, deniedFor)
			}
		}
		if refused := verdict.(refusal); refused.status != 0 {
			http.Error(w, refused.reason, refused.status)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// judge takes a caller with no token for anonymous, which an API server is unless it has been given one.
func (a api) judge(ctx context.Context, token string) (refusal, error) {
	user := authenticationv1.UserInfo{Username: "system:anonymous", Groups: []string{"system:unauthenticated"}}
	if token != "" {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
		if err := a.authentication.Post().Resource("tokenreviews").Body(review).Do(ctx).Into(review); err != nil || !review.Status.Authenticated {
			return refusal{http.StatusUnauthorized, "the cluster does not accept this token"}, err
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
	if err := a.authorization.Post().Resource("subjectaccessreviews").Body(review).Do(ctx).Into(review); err != nil || !review.Status.Allowed {
		return refusal{http.StatusForbidden, fmt.Sprintf("%s may not create %s; bind the ClusterRole flotilla-overcommit-caller to that user", user.Username, Registration)}, err
	}
	return refusal{}, nil
}
