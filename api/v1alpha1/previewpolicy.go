package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// PreviewPolicySpec says who may have preview environments, and what those get.
// +kubebuilder:validation:XValidation:rule="duration(self.maxTTL) >= duration('1m')",message="maxTTL must be a duration of at least a minute, such as 168h"
// +kubebuilder:validation:XValidation:rule="duration(self.defaultTTL) >= duration('1m')",message="defaultTTL must be a duration of at least a minute, such as 24h"
type PreviewPolicySpec struct {
	// Namespaces that may have previews, or "*" for all. A policy that names a namespace takes precedence over
	// one with "*". Among equals, the first by name applies.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$`
	Namespaces []string `json:"namespaces"`

	// MaxPerNamespace is how many previews each of these namespaces may have at a time.
	// +optional
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=1
	MaxPerNamespace int32 `json:"maxPerNamespace,omitempty"`

	// MaxTTL is the longest life of a preview, counted from its creation.
	// +optional
	// +kubebuilder:default="168h"
	MaxTTL *metav1.Duration `json:"maxTTL,omitempty"`

	// DefaultTTL is the life of a preview that asks for none. MaxTTL limits it too.
	// +optional
	// +kubebuilder:default="24h"
	DefaultTTL *metav1.Duration `json:"defaultTTL,omitempty"`

	// Domain is the parent of the previews' domains. Each is published under CLUSTER.DOMAIN, which needs Knative.
	// Without it, previews have no URLs.
	// +optional
	// +kubebuilder:validation:MaxLength=140
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Domain string `json:"domain,omitempty"`

	// PublishVia is what routes the requests on the hub.
	// +optional
	// +kubebuilder:default=Ingress
	// +kubebuilder:validation:Enum=Ingress;Gateway;LoadBalancer
	PublishVia string `json:"publishVia,omitempty"`

	// AddOns of each preview's vCluster, as in a vcluster component.
	// +optional
	AddOns map[string]AddOnChoice `json:"addons,omitempty"`

	// Secrets of the hub to keep copied in each preview. Whoever may create a preview can read them.
	// +optional
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	Secrets []PreviewSecret `json:"secrets,omitempty"`

	// Quota is the ResourceQuota of each preview on the hub. It counts the control plane and the add-ons too.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// Sleep is the schedule on which previews sleep.
	// +optional
	Sleep *SleepSchedule `json:"sleep,omitempty"`
}

// An AddOnChoice turns an add-on of the catalogue on or off, and configures it.
type AddOnChoice struct {
	// Enabled is true unless it is set.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// Version of its chart. The default is the catalogue's.
	// +optional
	Version string `json:"version,omitempty"`

	// Values of its chart, over the catalogue's.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *runtime.RawExtension `json:"values,omitempty"`
}

// A PreviewSecret is a Secret of the hub that is copied into previews.
type PreviewSecret struct {
	SecretReference `json:",inline"`

	// Namespaces of the vCluster that get a copy. The default is each namespace that the preview first deploys to.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	Namespaces []string `json:"namespaces,omitempty"`
}

// A PreviewPolicy lets namespaces have preview environments. A vCluster keeps the settings that it was created with.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=flotilla
// +kubebuilder:printcolumn:name="Namespaces",type=string,JSONPath=`.spec.namespaces`
// +kubebuilder:printcolumn:name="Domain",type=string,JSONPath=`.spec.domain`
// +kubebuilder:printcolumn:name="Max",type=integer,JSONPath=`.spec.maxPerNamespace`
// +kubebuilder:printcolumn:name="Max TTL",type=string,JSONPath=`.spec.maxTTL`
type PreviewPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PreviewPolicySpec `json:"spec"`
}

// PreviewPolicyList is a list of PreviewPolicies.
// +kubebuilder:object:root=true
type PreviewPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PreviewPolicy `json:"items"`
}
