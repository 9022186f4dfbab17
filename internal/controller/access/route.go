package access

import (
	"context"
	"net/http"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// Route returns a copy of the hub's configuration that sends requests for KubeVela's gateway through the caller's
// own accesses, for the clusters on which the caller may not use the gateway.
func Route(ctx context.Context, hub client.Client, config *rest.Config) (*rest.Config, error) {
	var all v1alpha1.ClusterAccessList
	if hub.List(ctx, &all) != nil || len(all.Items) == 0 {
		return config, nil // Most callers may not list accesses. The gateway reports which right they are missing.
	}
	user, err := whoAmI(ctx, hub)
	if err != nil {
		return nil, err
	}
	reviews, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	var own routes
	for _, a := range all.Items {
		if a.Spec.User != user || !a.Usable(time.Now()) {
			continue
		}
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "create", Group: "cluster.core.oam.dev", Resource: "clustergateways", Subresource: "proxy", Name: a.Spec.Cluster,
		}}}
		if review, err = reviews.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{}); err != nil {
			return nil, err
		} else if !review.Status.Allowed {
			own = append(own, a)
		}
	}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return router{own, next} })
	return config, nil
}

type routes []v1alpha1.ClusterAccess

// rewrite changes a gateway path to the path of an access for the same cluster and namespace. It prefers edit to
// view, and then the access that lasts longest. It returns other paths unchanged.
func (r routes) rewrite(path string) string {
	var best *v1alpha1.ClusterAccess
	for i := range r {
		a := &r[i]
		_, inside, matches := strings.Cut(path, gateway.Path(a.Spec.Cluster)+"/")
		if _, within, _ := strings.Cut(inside, "/namespaces/"); !matches || !strings.HasPrefix(within, a.Spec.Namespace+"/") {
			continue
		}
		if best == nil || a.Spec.Role == best.Spec.Role && a.Expiry().After(best.Expiry()) || a.Spec.Role != best.Spec.Role && a.Spec.Role == v1alpha1.AccessEdit {
			best = a
		}
	}
	if best == nil {
		return path
	}
	return strings.Replace(path, gateway.Path(best.Spec.Cluster), Path(best), 1)
}

type router struct {
	routes routes
	next   http.RoundTripper
}

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Path = r.routes.rewrite(request.URL.Path)
	return r.next.RoundTrip(request)
}
