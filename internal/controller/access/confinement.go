package access

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
)

const labelPodSecurity = "pod-security.kubernetes.io/enforce"

// confinement is what decides whether a namespace holds those who may make pods in it.
// They have the rights of each of its service accounts, and all that a pod may do to its node.
type confinement struct {
	namespace       *corev1.Namespace
	clusterBindings []rbacv1.ClusterRoleBinding
	// bindings are those of every namespace.
	bindings []rbacv1.RoleBinding
	// roles are those of the namespace.
	roles        []rbacv1.Role
	clusterRoles []rbacv1.ClusterRole
	// inVCluster says that the hub holds the pods to Pod Security baseline.
	inVCluster bool
}

// wayOut returns how edit would lead beyond the namespace and what to do about it, or nothing.
func (c confinement) wayOut() string {
	const cure = "; ask for view, or for a namespace without such an account"
	name := c.namespace.Name
	for _, b := range c.clusterBindings {
		if who := c.boundBy(b.Name, "", b.Subjects); who != "" {
			return fmt.Sprintf("its pods can run as %s, which the ClusterRoleBinding %s gives rights in the whole cluster", who, b.Name) + cure
		}
	}
	for _, b := range c.bindings {
		switch who := c.boundBy(b.Name, b.Namespace, b.Subjects); {
		case who == "":
		case b.Namespace != name:
			return fmt.Sprintf("its pods can run as %s, which the RoleBinding %s gives rights in the namespace %s", who, b.Name, b.Namespace) + cure
		default:
			if right := beyondEdit(c.rules(b.RoleRef)); right != "" {
				return fmt.Sprintf("its pods can run as %s, which the RoleBinding %s gives more than edit has: %s", who, b.Name, right) + cure
			}
		}
	}
	if level := c.namespace.Labels[labelPodSecurity]; !c.inVCluster && level != "baseline" && level != "restricted" {
		return fmt.Sprintf("a privileged pod there could take over its node; have an administrator run, on that cluster: kubectl label --overwrite namespace %s %s=baseline", name, labelPodSecurity)
	}
	return ""
}

// rules returns what a RoleBinding of the namespace gives. A role that does not exist gives nothing.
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

// boundBy describes the first of a binding's subjects that a pod of the namespace can be.
func (c confinement) boundBy(binding, bindingNamespace string, subjects []rbacv1.Subject) string {
	groups := []string{serviceaccount.MakeNamespaceGroupName(c.namespace.Name)}
	if bindingNamespace == c.namespace.Name {
		groups = append(groups, serviceaccount.AllServiceAccountsGroup, user.AllAuthenticated)
	} else if !strings.HasPrefix(binding, "system:") { // Kubernetes itself lets every account discover a few things.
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
