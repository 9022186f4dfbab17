package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

const requestTimeout = 10 * time.Second

// A refusal is a permanent reason why an access cannot be granted. Any other error may be temporary.
type refusal struct{ reason string }

func (r refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error { return refusal{fmt.Sprintf(format, args...)} }

func isRefusal(err error) bool { return errors.As(err, &refusal{}) }

// A connector creates clients for joined clusters.
type connector struct {
	hub     client.Reader
	proxies *gateway.Proxies
}

// config returns a cluster's own endpoint and credentials. They are used directly, because
// KubeVela's gateway, with its authentication on, would act as the controller in the cluster.
func (c connector) config(ctx context.Context, name string) (*rest.Config, error) {
	var secret corev1.Secret
	err := c.hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: name}, &secret)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	} else if secret.Labels[fleet.LabelCredentialType] == "" {
		return nil, refuse("no cluster %q is joined; see flotilla cluster list", name)
	}
	own, err := kubeconfig.FromClusterSecret(secret.Data)
	if err != nil {
		return nil, refuse("cannot use the Secret of cluster %q: %v; join it with flotilla cluster join", name, err)
	}
	config, err := own.RESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config, c.useGatewayProxy(ctx, config)
}

// useGatewayProxy makes a client use the same HTTP proxy as KubeVela's gateway, which is known to reach the
// cluster.
func (c connector) useGatewayProxy(ctx context.Context, config *rest.Config) error {
	variables, err := c.proxies.Read(ctx)
	if err != nil {
		return err
	}
	if config.Proxy == nil && variables != nil && variables.HTTPSProxy != "" {
		proxyFor := variables.ProxyFunc()
		config.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	}
	if config.Proxy != nil { // client-go does not cache a transport with a proxy, so each request would leave a connection open.
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			if transport, ok := next.(*http.Transport); ok {
				transport.DisableKeepAlives = true
			}
			return next
		})
	}
	return nil
}

// asDeveloper returns a copy of a cluster's configuration that impersonates the user of an access.
func asDeveloper(own *rest.Config, a *v1alpha1.ClusterAccess) *rest.Config {
	config := rest.CopyConfig(own)
	config.Impersonate = rest.ImpersonationConfig{UserName: clusterUser(a)}
	return config
}

// A cluster has the clients for the cluster of one access.
type cluster struct {
	access           *v1alpha1.ClusterAccess
	admin, developer kubernetes.Interface
}

func (c connector) connect(ctx context.Context, a *v1alpha1.ClusterAccess) (cluster, error) {
	config, err := c.config(ctx, a.Spec.Cluster)
	if err != nil {
		return cluster{}, err
	}
	config.Timeout = requestTimeout
	admin, errAdmin := kubernetes.NewForConfig(config)
	developer, errDeveloper := kubernetes.NewForConfig(asDeveloper(config, a))
	return cluster{a, admin, developer}, errors.Join(errAdmin, errDeveloper)
}

// grant creates the Role of the access. It returns nil once that Role is in effect, and the access has no more
// rights.
func (c cluster) grant(ctx context.Context, inVCluster bool) error {
	err := c.checkNamespace(ctx, inVCluster)
	if err == nil {
		err = c.bind(ctx)
	}
	if err == nil {
		err = c.verify(ctx)
	}
	if apierrors.IsForbidden(err) {
		return refuse("the credentials that %s was joined with cannot grant this: %v; join it as cluster-admin", c.access.Spec.Cluster, err)
	}
	return err
}

func (c cluster) checkNamespace(ctx context.Context, inVCluster bool) error {
	spec := c.access.Spec
	namespace, err := c.admin.CoreV1().Namespaces().Get(ctx, spec.Namespace, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) || err == nil && namespace.DeletionTimestamp != nil:
		return refuse("cluster %q has no namespace %q", spec.Cluster, spec.Namespace)
	case err != nil || spec.Role != v1alpha1.AccessEdit:
		return err
	}
	rbac, all := c.admin.RbacV1(), metav1.ListOptions{}
	clusterBindings, err := rbac.ClusterRoleBindings().List(ctx, all)
	if err != nil {
		return err
	}
	bindings, err := rbac.RoleBindings("").List(ctx, all)
	if err != nil {
		return err
	}
	roles, err := rbac.Roles(spec.Namespace).List(ctx, all)
	if err != nil {
		return err
	}
	clusterRoles, err := rbac.ClusterRoles().List(ctx, all)
	if err != nil {
		return err
	}
	if escape := (confinement{namespace, clusterBindings.Items, bindings.Items, roles.Items, clusterRoles.Items, inVCluster}).findEscape(); escape != "" {
		return refuse("edit would lead beyond the namespace %s: %s", spec.Namespace, escape)
	}
	return nil
}

func (c cluster) bind(ctx context.Context) error {
	a, options := c.access, metav1.ApplyOptions{FieldManager: fieldManager, Force: true}
	name, namespace, labels := objectName(a), a.Spec.Namespace, map[string]string{v1alpha1.LabelAccessTo: a.Spec.Cluster}
	role := rbacapply.Role(name, namespace).WithLabels(labels)
	for _, rule := range rulesOf(a.Spec.Role) {
		role.WithRules(rbacapply.PolicyRule().WithAPIGroups(rule.APIGroups...).WithResources(rule.Resources...).WithVerbs(rule.Verbs...))
	}
	if _, err := c.admin.RbacV1().Roles(namespace).Apply(ctx, role, options); err != nil {
		return err
	}
	_, err := c.admin.RbacV1().RoleBindings(namespace).Apply(ctx, rbacapply.RoleBinding(name, namespace).WithLabels(labels).
		WithRoleRef(rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("Role").WithName(name)).
		WithSubjects(rbacapply.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.UserKind).WithName(clusterUser(a))), options)
	return err
}

// verify asks the cluster what the developer may do. If a proxy in front of the cluster dropped the impersonation
// headers, the developer would have all the rights of the cluster's own credentials.
func (c cluster) verify(ctx context.Context) error {
	spec := c.access.Spec
	if tooMuch, err := c.mayList(ctx, "secrets", metav1.NamespaceAll); err != nil {
		return err
	} else if tooMuch {
		return refuse("on cluster %q the access could read the Secrets of other namespaces; make sure that its endpoint forwards impersonation headers, and that system:authenticated has no such right", spec.Cluster)
	}
	if enough, err := c.mayList(ctx, "pods", spec.Namespace); err != nil || enough {
		return err
	}
	return errors.New("the RoleBinding is not in effect yet")
}

func (c cluster) mayList(ctx context.Context, resource, namespace string) (bool, error) {
	review, err := c.developer.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: resource, Namespace: namespace}},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

// revoke deletes what grant created. It ignores Forbidden, because such credentials cannot have created anything.
func (c cluster) revoke(ctx context.Context) error {
	rbac, name, namespace := c.admin.RbacV1(), objectName(c.access), c.access.Spec.Namespace
	for _, remove := range []func(context.Context, string, metav1.DeleteOptions) error{rbac.RoleBindings(namespace).Delete, rbac.Roles(namespace).Delete} {
		if err := remove(ctx, name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}
