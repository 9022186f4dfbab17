package previewenv

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

const requestTimeout = 10 * time.Second

// An account is the service account that a preview's Application acts as. It is only ever impersonated, so it has no
// ServiceAccount object, and no token.
type account struct{ preview types.NamespacedName }

// name is that of its roles and bindings too.
func (a account) name() string { return "flotilla-preview-" + v1alpha1.PreviewCluster(a.preview) }

func (a account) user() string { return serviceaccount.MakeUsername(a.preview.Namespace, a.name()) }

func (a account) subjects() []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.preview.Namespace, Name: a.name()}}
}

// markers returns the names of the PolicyMarkers that the Application can have.
func (a account) markers() []string {
	prefix := v1alpha1.PreviewApplication(a.preview).Name + "."
	return []string{prefix + v1alpha1.PolicyExpiry, prefix + plan.TypeTopology, prefix + plan.TypeOverride}
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}

// hubRights returns the roles and bindings with which the account reaches its cluster, and deletes its Application.
// With KubeVela's authentication on, it also writes that Application, which is how it becomes the Application's user.
func (a account) hubRights(authentication bool) []client.Object {
	writing := []string{"get", "create", "update", "patch", "delete"}
	onApplication := []string{"get", "delete"}
	if authentication {
		onApplication = writing
	}
	kind := func(name string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: name}
	}
	global := metav1.ObjectMeta{Name: a.name(), Labels: map[string]string{v1alpha1.LabelPreview: a.preview.Name}}
	local := *global.DeepCopy()
	local.Namespace = a.preview.Namespace
	return []client.Object{
		&rbacv1.Role{TypeMeta: kind("Role"), ObjectMeta: local, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{v1beta1.Group}, Resources: []string{"applications"}, ResourceNames: []string{v1alpha1.PreviewApplication(a.preview).Name}, Verbs: onApplication},
			{APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"policymarkers"}, Verbs: writing},
			{APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"clustersetrollouts"}, Verbs: []string{"list"}},
		}},
		&rbacv1.RoleBinding{TypeMeta: kind("RoleBinding"), ObjectMeta: local, RoleRef: roleRef("Role", a.name()), Subjects: a.subjects()},
		&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: global, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"cluster.core.oam.dev"}, Resources: []string{"clustergateways/proxy"}, ResourceNames: []string{v1alpha1.PreviewCluster(a.preview)}, Verbs: writing},
			// If the namespace is deleted, the Role goes first, and KubeVela still looks for these as the account.
			{APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"policymarkers"}, ResourceNames: a.markers(), Verbs: []string{"get", "delete"}},
		}},
		&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: global, RoleRef: roleRef("ClusterRole", a.name()), Subjects: a.subjects()},
	}
}

func (r *reconciler) grantOnHub(ctx context.Context, a account, authentication bool) error {
	for _, object := range a.hubRights(authentication) {
		if err := r.hub.Patch(ctx, object, client.Apply, fieldOwner, client.ForceOwnership); err != nil {
			return fmt.Errorf("cannot write the roles of service account %s: %w", a.name(), err)
		}
	}
	return nil
}

func (r *reconciler) revokeOnHub(ctx context.Context, a account) error {
	var errs []error
	for _, object := range a.hubRights(false) {
		errs = append(errs, client.IgnoreNotFound(r.hub.Delete(ctx, object)))
	}
	return errors.Join(errs...)
}

// grantInVCluster makes the account an administrator of its vCluster. It uses the cluster's own credentials, because
// KubeVela's gateway may act as the controller there.
func (r *reconciler) grantInVCluster(ctx context.Context, a account) error {
	cluster := v1alpha1.PreviewCluster(a.preview)
	var secret corev1.Secret
	if err := r.hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: cluster}, &secret); err != nil {
		return fmt.Errorf("cannot read the credentials of cluster %s: %w", cluster, err)
	}
	access, err := kubeconfig.FromClusterSecret(secret.Data)
	if err != nil {
		return err
	}
	config, err := access.RESTConfig()
	if err != nil {
		return err
	}
	config.Timeout = requestTimeout
	rbac, err := rbacclient.NewForConfig(config)
	if err != nil {
		return err
	}
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: a.name()}, RoleRef: roleRef("ClusterRole", "cluster-admin"), Subjects: a.subjects()}
	if _, err := rbac.ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("cannot give service account %s its rights in cluster %s: %w", a.name(), cluster, err)
	}
	return nil
}
