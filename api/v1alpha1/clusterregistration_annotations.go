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

	// AnnotationAccount has the name of the ClusterRoleBinding that flotilla cluster join created in the
	// cluster. The binding owns a namespace of the same name, which contains the service account.
	AnnotationAccount = "flotilla.oam.dev/account"

	// AnnotationAccountCluster has the UID of the cluster that the account is in.
	AnnotationAccountCluster = "flotilla.oam.dev/account-cluster"

	// AnnotationAcceptCluster allows new credentials to be for a different cluster. The value is that
	// cluster's UID, or its endpoint if the credentials cannot read the UID.
	AnnotationAcceptCluster = "flotilla.oam.dev/accept-cluster"

	// AnnotationDetach makes a deleted registration wait until it has cleaned up in its cluster. The value
	// decides whether the copied Secrets are removed.
	AnnotationDetach = "flotilla.oam.dev/detach"
)

// The values of AnnotationDetach.
const (
	DetachRemoveSecrets = "RemoveSecrets"
	DetachKeepSecrets   = "KeepSecrets"
)

// LabelJoinedAs has the registration's name. It is set on the objects that flotilla cluster join creates in a cluster.
const LabelJoinedAs = "flotilla.oam.dev/joined-as"

// ClusterUIDUnknown replaces the UID of a cluster whose credentials are not allowed to read it.
const ClusterUIDUnknown = "unknown"

// IsVCluster reports whether the registration is part of a VClusterEnvironment.
func (r *ClusterRegistration) IsVCluster() bool {
	owner := metav1.GetControllerOf(r)
	return owner != nil && owner.Kind == KindVClusterEnvironment
}

// TryDigest returns the value of status.atProvider.try for a resource version of the kubeconfig's Secret.
// The value changes whenever a failed join might now succeed.
func (r *ClusterRegistration) TryDigest(kubeconfigVersion string, nameTaken bool) string {
	sum := sha256.Sum256(fmt.Append(nil, r.Generation, "/", kubeconfigVersion, "/", r.Annotations[AnnotationRetry], "/", nameTaken))
	return fmt.Sprintf("%x", sum[:6])
}
