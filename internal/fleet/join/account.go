package join

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	pollInterval = 250 * time.Millisecond

	serviceAccountName, tokenSecretName = "hub", "hub-token"
)

// An account is the hub's identity in a cluster. It is a ClusterRoleBinding that owns a namespace of the
// same name, which contains a service account and its token. GKE Autopilot does not allow creating the
// service account in kube-system.
type account struct {
	cluster        kubernetes.Interface
	name, joinedAs string
}

// newAccountName returns a different name each time. Another hub may have joined the cluster under the
// same name, and the namespace of a join that was undone may still be terminating.
func newAccountName(joinedAs string) string { return "flotilla-" + joinedAs + "-" + rand.String(5) }

func (a account) exists(ctx context.Context) (bool, error) {
	_, err := a.cluster.RbacV1().ClusterRoleBindings().Get(ctx, a.name, metav1.GetOptions{})
	return err == nil, client.IgnoreNotFound(err)
}

func (a account) apply(ctx context.Context) error {
	options, labels := metav1.ApplyOptions{FieldManager: "flotilla", Force: true}, map[string]string{v1alpha1.LabelJoinedAs: a.joinedAs}
	binding, err := a.cluster.RbacV1().ClusterRoleBindings().Apply(ctx, rbacapply.ClusterRoleBinding(a.name).WithLabels(labels).
		WithRoleRef(rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName("cluster-admin")).
		WithSubjects(rbacapply.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(a.name).WithName(serviceAccountName)), options)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; use a context of the cluster's administrator", err)
	} else if err != nil {
		return err
	}
	core := a.cluster.CoreV1()
	owner := metaapply.OwnerReference().WithAPIVersion(rbacv1.SchemeGroupVersion.String()).WithKind("ClusterRoleBinding").WithName(a.name).WithUID(binding.UID)
	namespace, err := core.Namespaces().Apply(ctx, coreapply.Namespace(a.name).WithLabels(labels).WithOwnerReferences(owner), options)
	if err != nil {
		return err
	} else if namespace.DeletionTimestamp != nil {
		return fmt.Errorf("its namespace %s is being deleted; repeat the join after the deletion has finished", a.name)
	}
	if err := a.deleteIfRevoked(ctx); err != nil {
		return err
	}
	hub, err := core.ServiceAccounts(a.name).Apply(ctx, coreapply.ServiceAccount(serviceAccountName, a.name).WithAutomountServiceAccountToken(false), options)
	if err != nil {
		return err
	}
	// On a managed cluster, a token from a TokenRequest lasts only a day or two. The token in a Secret
	// lasts as long as the Secret. Without the UID, the cluster could delete the Secret as belonging to a
	// deleted service account of the same name.
	_, err = core.Secrets(a.name).Apply(ctx, coreapply.Secret(tokenSecretName, a.name).WithType(corev1.SecretTypeServiceAccountToken).
		WithAnnotations(map[string]string{corev1.ServiceAccountNameKey: serviceAccountName, corev1.ServiceAccountUIDKey: string(hub.UID)}), options)
	return err
}

// deleteIfRevoked deletes the service account if its token was deleted. A token contains only names and
// the account's UID, so a cluster with an RSA key would otherwise issue the revoked token again.
func (a account) deleteIfRevoked(ctx context.Context) error {
	core := a.cluster.CoreV1()
	if _, err := core.Secrets(a.name).Get(ctx, tokenSecretName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreNotFound(core.ServiceAccounts(a.name).Delete(ctx, serviceAccountName, metav1.DeleteOptions{}))
}

// token waits until the cluster has put a token in the Secret, and returns the Secret.
func (a account) token(ctx context.Context) (secret *corev1.Secret, err error) {
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		secret, err = a.cluster.CoreV1().Secrets(a.name).Get(ctx, tokenSecretName, metav1.GetOptions{})
		return err == nil && len(secret.Data[corev1.ServiceAccountTokenKey]) > 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("the cluster put no token in the Secret %s/%s: %w; check that its controller manager runs", a.name, tokenSecretName, err)
	}
	return secret, nil
}

func (a account) remove(ctx context.Context) error {
	if err := a.cluster.RbacV1().ClusterRoleBindings().Delete(ctx, a.name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot remove the ClusterRoleBinding %s from the cluster: %w", a.name, err)
	}
	return nil
}
