package v1alpha1

import (
	"crypto/sha256"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations of a ClusterRegistration.
const (
	// AnnotationRetry restarts a failed join when its value on the
	// ClusterRegistration changes.
	AnnotationRetry = "flotilla.oam.dev/retry"

	// AnnotationAccount names the ClusterRoleBinding that flotilla cluster join made in the
	// cluster. That owns a namespace of the same name, which holds the service account.
	AnnotationAccount = "flotilla.oam.dev/account"

	// AnnotationAccountCluster has the UID of the cluster that the account is in.
	AnnotationAccountCluster = "flotilla.oam.dev/account-cluster"

	// AnnotationAcceptCluster lets new credentials lead to another cluster: the one
	// with this UID or, if they cannot read that, at this endpoint.
	AnnotationAcceptCluster = "flotilla.oam.dev/accept-cluster"

	// AnnotationDetach has a deleted registration wait until it has cleaned up in its
	// cluster. Its value says what becomes of the copied Secrets.
	AnnotationDetach = "flotilla.oam.dev/detach"
)

// The values of AnnotationDetach.
const (
	DetachRemoveSecrets = "RemoveSecrets"
	DetachKeepSecrets   = "KeepSecrets"
)

// LabelJoinedAs names the registration on what flotilla cluster join makes in a cluster.
const LabelJoinedAs = "flotilla.oam.dev/joined-as"

// ClusterUIDUnknown stands for the UID of a cluster whose credentials may not read it.
const ClusterUIDUnknown = "unknown"

// OfVCluster reports whether the registration is part of a VClusterEnvironment.
func (r *ClusterRegistration) OfVCluster() bool {
	owner := metav1.GetControllerOf(r)
	return owner != nil && owner.Kind == KindVClusterEnvironment
}

// TryWith returns what status.atProvider.try is for some resource version of the
// kubeconfig's Secret. It changes whenever a join that gave up might now go differently.
func (r *ClusterRegistration) TryWith(kubeconfigVersion string, nameTaken bool) string {
	sum := sha256.Sum256(fmt.Append(nil, r.Generation, "/", kubeconfigVersion, "/", r.Annotations[AnnotationRetry], "/", nameTaken))
	return fmt.Sprintf("%x", sum[:6])
}
