package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The keys of a MetricSource's Secret.
const (
	MetricSourceTokenKey    = "token"
	MetricSourceUsernameKey = "username"
	MetricSourcePasswordKey = "password"
	MetricSourceCAKey       = "ca.crt"
)

// SecretReference refers to a Secret on the hub.
type SecretReference struct {
	// Namespace of the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name of the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// MetricSourceSpec says where a server is, and who may query it.
type MetricSourceSpec struct {
	// Address is the server's URL as the hub reaches it, without /api/v1, such as https://prometheus.example.com.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@ ]+(/[^?# ]*)?$') && isURL(self)",message="must be an http or https URL with no credentials, query or fragment, such as https://prometheus.example.com"
	Address string `json:"address"`

	// Namespaces whose Applications may use the source, or "*" for all. By default none may.
	// An Application that may use it can read every series that the credentials can.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$`
	Namespaces []string `json:"namespaces,omitempty"`

	// SecretRef refers to a Secret with a bearer token in the key token, or with the keys username and password.
	// Its key ca.crt, if it has one, holds the certificates to trust instead of the public ones.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`
}

// A MetricSource is a server with Prometheus's query API, which the checks of Applications may name as their source.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=flotilla
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.spec.address`
// +kubebuilder:printcolumn:name="Namespaces",type=string,JSONPath=`.spec.namespaces`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MetricSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MetricSourceSpec `json:"spec"`
}

// Allows reports whether the Applications of a namespace may use the source.
func (s *MetricSource) Allows(namespace string) bool {
	return slices.Contains(s.Spec.Namespaces, namespace) || slices.Contains(s.Spec.Namespaces, "*")
}

// MetricSourceList is a list of MetricSources.
// +kubebuilder:object:root=true
type MetricSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MetricSource `json:"items"`
}
