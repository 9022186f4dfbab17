package access

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// accountObjects returns an access's objects on the hub: a service account, and a Role that lets that account and
// the user request its tokens and use the one connection. The user requests the token, so Flotilla never sees it.
func accountObjects(a *v1alpha1.ClusterAccess, namespace string) []client.Object {
	name := objectName(a)
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, OwnerReferences: []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindClusterAccess, Name: a.Name, UID: a.UID,
	}}}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: *meta.DeepCopy(), AutomountServiceAccountToken: new(false)},
		&rbacv1.Role{ObjectMeta: *meta.DeepCopy(), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"serviceaccounts/token"}, ResourceNames: []string{name}, Verbs: []string{"create"}},
			{
				APIGroups: []string{groupVersion.Group}, Resources: []string{connections + "/" + proxySubresource}, ResourceNames: []string{a.Name},
				Verbs: []string{"get", "create", "update", "patch", "delete"},
			},
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: *meta.DeepCopy(),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
			Subjects: []rbacv1.Subject{
				{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name},
				{Kind: rbacv1.UserKind, APIGroup: rbacv1.GroupName, Name: a.Spec.User},
			},
		},
	}
}
