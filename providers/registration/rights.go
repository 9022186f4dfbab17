package registration

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// namespacesToCheck returns the namespaces where the credentials are likely to have rights. Kubernetes
// reports rights for one namespace at a time.
func namespacesToCheck(c credentials, p v1alpha1.ClusterRegistrationParameters) []string {
	namespaces := []string{metav1.NamespaceDefault, c.namespace, accountNamespace(c.token)}
	for _, s := range p.Secrets {
		for _, target := range targetsOf(s) {
			namespaces = append(namespaces, target.Namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(name string) bool { return name == "" })
}

// accountNamespace returns the namespace of a token's service account, or an empty string for any other token.
func accountNamespace(token string) string {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	var claims struct {
		Subject string `json:"sub"`
	}
	if payload, err := base64.RawURLEncoding.DecodeString(encoded); err != nil || json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	namespace, _, _ := serviceaccount.SplitUsername(claims.Subject) // It is empty for any other name.
	return namespace
}

// mayDeploy reports whether the credentials may write anything in at least one of the namespaces.
func (m clusterClient) mayDeploy(ctx context.Context, namespaces []string) (bool, error) {
	for _, namespace := range namespaces {
		// A cloud's own authorizer answers access reviews, but does not list its rules.
		access, err := m.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: "patch", Group: "apps", Resource: "deployments",
			}},
		}, metav1.CreateOptions{})
		if err != nil || access.Status.Allowed {
			return err == nil, err
		}
		rules, err := m.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx, &authorizationv1.SelfSubjectRulesReview{
			Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace},
		}, metav1.CreateOptions{})
		if err != nil || slices.ContainsFunc(rules.Status.ResourceRules, allowsDeploying) {
			return err == nil, err
		}
	}
	return false, nil
}

// allowsDeploying reports whether a rule allows writing. Impersonation counts, because KubeVela's
// authentication needs nothing else. Self-subject reviews do not count, because every user may create
// them.
func allowsDeploying(rule authorizationv1.ResourceRule) bool {
	writes := slices.ContainsFunc(rule.Verbs, func(verb string) bool {
		return slices.Contains([]string{"*", "create", "update", "patch", "impersonate"}, verb)
	})
	return writes && slices.ContainsFunc(rule.Resources, func(resource string) bool { return !strings.HasPrefix(resource, "selfsubject") })
}
