package access

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/flotilla-oam/flotilla/internal/controller/isolation"
)

const labelPodSecurity = "pod-security.kubernetes.io/enforce"

// confinement has the objects that decide whether a user who may create pods in a namespace is confined to it.
// Such a user has the rights of each of its service accounts, and can do all that a pod may do to its node.
type confinement struct {
	namespace       *corev1.Namespace
	clusterBindings []rbacv1.ClusterRoleBinding
	// bindings are those of every namespace.
	bindings []rbacv1.RoleBinding
	// roles are those of the namespace.
	roles        []rbacv1.Role
	clusterRoles []rbacv1.ClusterRole
	// inVCluster is true for a vCluster, on whose pods the hub enforces Pod Security baseline.
	inVCluster bool
}

// findEscape describes how edit would give rights outside the namespace, and how to fix that. It returns "" if it
// would not.
func (c confinement) findEscape() string {
	const fix = "; ask for view, or for a namespace without such an account"
	name := c.namespace.Name
	for _, b := range c.clusterBindings {
		if subject := c.podSubject(b.Name, "", b.Subjects); subject != "" {
			return fmt.Sprintf("its pods can run as %s, which the ClusterRoleBinding %s gives rights in the whole cluster", subject, b.Name) + fix
		}
	}
	for _, b := range c.bindings {
		switch subject := c.podSubject(b.Name, b.Namespace, b.Subjects); {
		case subject == "":
		case b.Namespace != name:
			return fmt.Sprintf("its pods can run as %s, which the RoleBinding %s gives rights in the namespace %s", subject, b.Name, b.Namespace) + fix
		default:
			if right := beyondEdit(c.rules(b.RoleRef)); right != "" {
				return fmt.Sprintf("its pods can run as %s, which the RoleBinding %s gives more than edit has: %s", subject, b.Name, right) + fix
			}
		}
	}
	if level := c.namespace.Labels[labelPodSecurity]; !c.inVCluster && level != "baseline" && level != "restricted" {
		return fmt.Sprintf("a privileged pod there could take over its node; have an administrator run, on that cluster: kubectl label --overwrite namespace %s %s=baseline", name, labelPodSecurity)
	}
	if c.inVCluster && isolation.HasExtraAccess(name) {
		return "its pods can set labels that give them more network access than the vCluster's isolation allows; ask for view, or for another namespace"
	}
	return ""
}

// rules returns the rules of the role that a RoleBinding in the namespace refers to, or nil if it does not exist.
func (c confinement) rules(ref rbacv1.RoleRef) []rbacv1.PolicyRule {
	if ref.Kind == "Role" {
		if i := slices.IndexFunc(c.roles, func(r rbacv1.Role) bool { return r.Name == ref.Name }); i >= 0 {
			return c.roles[i].Rules
		}
	} else if i := slices.IndexFunc(c.clusterRoles, func(r rbacv1.ClusterRole) bool { return r.Name == ref.Name }); i >= 0 {
		return c.clusterRoles[i].Rules
	}
	return nil
}

// podSubject describes the first of a binding's subjects that a pod in the namespace can run as, or returns "".
func (c confinement) podSubject(binding, bindingNamespace string, subjects []rbacv1.Subject) string {
	groups := []string{serviceaccount.MakeNamespaceGroupName(c.namespace.Name)}
	if bindingNamespace == c.namespace.Name {
		groups = append(groups, serviceaccount.AllServiceAccountsGroup, user.AllAuthenticated)
	} else if !strings.HasPrefix(binding, "system:") { // Kubernetes' built-in bindings give every account some discovery rights.
		groups = append(groups, serviceaccount.AllServiceAccountsGroup)
	}
	for _, s := range subjects {
		switch s.Kind {
		case rbacv1.ServiceAccountKind:
			if s.Namespace == c.namespace.Name || s.Namespace == "" && bindingNamespace == c.namespace.Name {
				return "the service account " + s.Name
			}
		case rbacv1.UserKind:
			if namespace, name, err := serviceaccount.SplitUsername(s.Name); err == nil && namespace == c.namespace.Name {
				return "the service account " + name
			}
		case rbacv1.GroupKind:
			if slices.Contains(groups, s.Name) {
				return "the group " + s.Name
			}
		}
	}
	return ""
}
