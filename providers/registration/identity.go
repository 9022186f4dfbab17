package registration

import (
	"bytes"
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// An identity distinguishes one cluster from another. It is empty before the first join.
type identity struct {
	uid, endpoint string
	authorities   []*x509.Certificate
}

func identityOf(uid string, c credentials) identity {
	authorities, _ := cert.ParseCertsPEM(c.ca) // Without a valid CA, only the UID identifies the cluster.
	return identity{uid: uid, endpoint: c.endpoint.String(), authorities: authorities}
}

func (i identity) hasUID() bool { return i.uid != "" && i.uid != v1alpha1.ClusterUIDUnknown }

func (i identity) sharesAuthority(other identity) bool {
	return slices.ContainsFunc(i.authorities, func(own *x509.Certificate) bool {
		return slices.ContainsFunc(other.authorities, func(theirs *x509.Certificate) bool {
			return bytes.Equal(own.RawSubjectPublicKeyInfo, theirs.RawSubjectPublicKeyInfo)
		})
	})
}

// checkReplaces returns a problem unless this is the joined cluster, or the user has accepted it as a
// replacement. If the UIDs cannot be compared, the endpoint and at least one CA must be the same.
func (i identity) checkReplaces(joined identity, r *v1alpha1.ClusterRegistration) *joinProblem {
	name := i.endpoint
	if i.hasUID() {
		name = i.uid
	}
	accept := fmt.Sprintf("kubectl annotate --overwrite clusterregistration %s %s=%s", r.Name, v1alpha1.AnnotationAcceptCluster, name)
	switch {
	case r.Annotations[v1alpha1.AnnotationAcceptCluster] == name, joined.endpoint == "" && !joined.hasUID():
		return nil
	case i.hasUID() && joined.hasUID():
		if i.uid == joined.uid {
			return nil
		}
		return problemAt(v1alpha1.StageAPI, failAtOnce, "the new credentials lead to a different cluster: its namespace kube-system has the UID %s, not %s", i.uid, joined.uid).
			withFix("put credentials for the joined cluster in the kubeconfig, or if that cluster should be replaced, run: " + accept)
	case i.endpoint == joined.endpoint && i.sharesAuthority(joined):
		return nil
	}
	return problemAt(v1alpha1.StageAPI, failAtOnce, "the new credentials may lead to a different cluster: the endpoint or the CA has changed, and the UID of the namespace kube-system cannot be read with both the old and the new ones").
		withFix("if it is the right cluster, run: " + accept)
}

// uid returns the UID of the namespace kube-system, which lasts as long as the cluster.
func (m clusterClient) uid(ctx context.Context) (string, error) {
	namespace, err := m.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		return v1alpha1.ClusterUIDUnknown, nil
	} else if err != nil {
		return "", err
	}
	return string(namespace.UID), nil
}

// refreshClusterUID records the UID of the cluster that the stored credentials are for. If they can no
// longer read it, the recorded UID stays.
func (e *external) refreshClusterUID(ctx context.Context, r *v1alpha1.ClusterRegistration, secret *corev1.Secret) {
	cluster, err := e.connectWith(ctx, secret)
	if err != nil {
		return
	}
	if uid, err := cluster.uid(ctx); err == nil && (uid != v1alpha1.ClusterUIDUnknown || r.Status.ClusterUID == "") {
		r.Status.ClusterUID = uid
	}
}
