package registration

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// isManaged reports whether a registration created a cluster Secret.
func isManaged(secret *corev1.Secret) bool {
	return metav1.HasAnnotation(secret.ObjectMeta, v1alpha1.AnnotationRegisteredLabels)
}

// clusterLabels returns the labels that a registration asks for.
func clusterLabels(p v1alpha1.ClusterRegistrationParameters) (map[string]string, error) {
	return fleet.RegisteredLabels(p.ClusterSet, p.Labels)
}

// secretData returns credentials as KubeVela's gateway reads them.
func secretData(c credentials) (credentialType string, data map[string][]byte) {
	data = map[string][]byte{"endpoint": []byte(c.endpoint.String()), "ca.crt": c.ca}
	if c.proxy != nil {
		data["proxy-url"] = []byte(c.proxy.String())
	}
	if c.token != "" {
		data["token"] = []byte(c.token)
		return "ServiceAccountToken", data
	}
	data["tls.crt"], data["tls.key"] = c.cert, c.key
	return "X509Certificate", data
}

// credentialsIn returns the credentials that a cluster Secret holds.
func credentialsIn(secret *corev1.Secret) (credentials, error) {
	data := secret.Data
	endpoint, err := url.Parse(string(data["endpoint"]))
	proxy, proxyErr := parseProxy(string(data["proxy-url"]))
	return credentials{endpoint: endpoint, proxy: proxy, ca: data["ca.crt"], cert: data["tls.crt"], key: data["tls.key"], token: string(data["token"])}, cmp.Or(err, proxyErr)
}

// withLabels returns a cluster Secret with the registration's labels, and
// without those that it set earlier.
func withLabels(secret *corev1.Secret, labels map[string]string) *corev1.Secret {
	secret = secret.DeepCopy()
	for key := range strings.SplitSeq(secret.Annotations[v1alpha1.AnnotationRegisteredLabels], ",") {
		delete(secret.Labels, key)
	}
	for key, value := range labels {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, key, value)
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.AnnotationRegisteredLabels, strings.Join(slices.Sorted(maps.Keys(labels)), ","))
	return secret
}

// withCredentials returns a copy of a cluster Secret with credentials that are known to work.
func withCredentials(secret *corev1.Secret, c credentials, info version.Info) *corev1.Secret {
	secret = secret.DeepCopy()
	credentialType, data := secretData(c)
	secret.Data = data
	metav1.SetMetaDataLabel(&secret.ObjectMeta, fleet.LabelCredentialType, credentialType)
	recorded, _ := json.Marshal(fleet.VersionOf(info)) // Strings always encode.
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, velatypes.AnnotationClusterVersion, string(recorded))
	return secret
}
