package registration

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// annotationCleared marks the Secret of a cluster in which only the account is left to remove. Once the
// account is removed the credentials stop working, so a retry could not check that the rest was done.
const annotationCleared = "flotilla.oam.dev/cleared"

// waitsForCleanup reports whether a deleted registration must stay until it has cleaned up in its cluster.
func waitsForCleanup(r *v1alpha1.ClusterRegistration) bool {
	return r.Annotations[v1alpha1.AnnotationDetach] != ""
}

// cleanUp removes the objects that Flotilla created in a cluster for the registration.
func (e *external) cleanUp(ctx context.Context, r *v1alpha1.ClusterRegistration) error {
	if r.IsVCluster() {
		return nil // The vCluster is about to be deleted, or is being orphaned unchanged.
	}
	cluster, err := e.connectWith(ctx, e.secret)
	if err != nil {
		return err
	}
	if metav1.HasAnnotation(e.secret.ObjectMeta, annotationCleared) {
		if err := cluster.removeAccount(ctx, r); !apierrors.IsUnauthorized(err) && !apierrors.IsForbidden(err) {
			return err
		}
		return nil
	}
	err = cluster.removeCopies(ctx, r)
	if err == nil {
		err = cluster.removeAccessRoles(ctx, r.Name)
	}
	if !waitsForCleanup(r) {
		return errors.Join(err, cluster.removeAccount(ctx, r))
	} else if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&e.secret.ObjectMeta, annotationCleared, "true")
	if err := e.hub.Update(ctx, e.secret); err != nil {
		return err
	}
	return cluster.removeAccount(ctx, r)
}

// removeCopies removes the registration's copied Secrets, but only if the detach asked for that.
// An object of any kind can refer to a Secret, so Flotilla cannot tell which copies are still in use.
func (m clusterClient) removeCopies(ctx context.Context, r *v1alpha1.ClusterRegistration) error {
	if r.Annotations[v1alpha1.AnnotationDetach] != v1alpha1.DetachRemoveSecrets {
		return nil
	}
	c := copier{cluster: m, registration: r}
	copies, err := c.list(ctx)
	if apierrors.IsForbidden(err) && len(r.Spec.ForProvider.Secrets) == 0 {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot list the copies of Secrets: %w", err)
	}
	claims := c.claims()
	for i := range copies {
		if key := client.ObjectKeyFromObject(&copies[i]); claims[key] > 0 || c.owns(&copies[i]) {
			if err := c.remove(ctx, &copies[i]); err != nil {
				return fmt.Errorf("cannot remove the copy %s: %w", key, err)
			}
		}
	}
	return nil
}

// removeAccessRoles removes the Roles and RoleBindings of ClusterAccesses, whose controller cannot reach
// the cluster after it is detached.
func (m clusterClient) removeAccessRoles(ctx context.Context, cluster string) error {
	rbac := m.RbacV1()
	roles, err := rbac.Roles("").List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelAccessTo + "=" + cluster})
	if apierrors.IsForbidden(err) {
		return nil // Credentials that cannot list Roles cannot have created any.
	} else if err != nil {
		return fmt.Errorf("cannot list developers' Roles: %w", err)
	}
	for _, role := range roles.Items {
		err := client.IgnoreNotFound(rbac.RoleBindings(role.Namespace).Delete(ctx, role.Name, metav1.DeleteOptions{}))
		if err == nil {
			err = client.IgnoreNotFound(rbac.Roles(role.Namespace).Delete(ctx, role.Name, metav1.DeleteOptions{}))
		}
		if err != nil {
			return fmt.Errorf("cannot remove the Role %s/%s: %w", role.Namespace, role.Name, err)
		}
	}
	return nil
}

// removeAccount deletes the ClusterRoleBinding that flotilla cluster join created. That is the last
// request that the account can make, so the binding owns the account's other objects and they are garbage
// collected.
func (m clusterClient) removeAccount(ctx context.Context, r *v1alpha1.ClusterRegistration) error {
	name, bindings := r.Annotations[v1alpha1.AnnotationAccount], m.RbacV1().ClusterRoleBindings()
	if name == "" {
		return nil
	}
	binding, err := bindings.Get(ctx, name, metav1.GetOptions{})
	if err == nil && binding.Labels[v1alpha1.LabelJoinedAs] == r.Name {
		err = bindings.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(binding.UID)))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot remove the ClusterRoleBinding %s: %w", name, err)
	}
	return nil
}
