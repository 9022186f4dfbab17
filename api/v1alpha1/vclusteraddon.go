package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// An AddOnChart is a Helm chart at one version.
type AddOnChart struct {
	// Repository of the chart.
	// +kubebuilder:validation:Pattern=`^(https|oci)://.+`
	Repository string `json:"repository"`

	// Name of the chart.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Version of the chart. It must be an exact version, not a range.
	// +kubebuilder:validation:Pattern=`^v?[0-9]+\.[0-9]+\.[0-9]+([-+][-+.0-9A-Za-z]+)?$`
	Version string `json:"version"`

	// PullSecretRef refers to a Secret on the hub with the keys username and password.
	// +optional
	PullSecretRef *SecretRef `json:"pullSecretRef,omitempty"`

	// Values of the chart. In keys and strings, ${cluster.name} and ${cluster.domain} are replaced.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *runtime.RawExtension `json:"values,omitempty"`
}

// A SecretRef refers to a Secret on the hub.
type SecretRef struct {
	// Namespace of the Secret.
	Namespace string `json:"namespace"`

	// Name of the Secret.
	Name string `json:"name"`
}

// VClusterAddOnSpec describes how and when an add-on is installed, and how to check that it is ready.
// +kubebuilder:validation:XValidation:rule="size(self.?deployments.orValue([])) + size(self.?services.orValue([])) + size(self.?conditions.orValue([])) > 0",message="list deployments, services or conditions, by which to tell that it serves"
type VClusterAddOnSpec struct {
	// Namespace of the release, inside the vCluster.
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`

	Chart AddOnChart `json:"chart"`

	// VersionOf is the name of another add-on. If a vCluster sets a version for that add-on, this add-on
	// uses the same version.
	// +optional
	VersionOf string `json:"versionOf,omitempty"`

	// Requires lists add-ons that are enabled together with this one. They must be ready before this one is installed.
	// +optional
	// +listType=set
	Requires []string `json:"requires,omitempty"`

	// After lists add-ons that must be ready before this one is installed, if they are enabled.
	// +optional
	// +listType=set
	After []string `json:"after,omitempty"`

	// WaitFor is Installed if the charts of the add-ons in requires and after need only be installed, as when this one
	// needs only their CRDs. They then start side by side. The default is Ready.
	// +optional
	// +kubebuilder:validation:Enum=Ready;Installed
	WaitFor string `json:"waitFor,omitempty"`

	// OnWith enables this add-on when all of the listed add-ons are enabled. A vCluster can override that.
	// +optional
	// +listType=set
	OnWith []string `json:"onWith,omitempty"`

	// Unless lists add-ons that cancel onWith if any of them is enabled.
	// +optional
	// +listType=set
	Unless []string `json:"unless,omitempty"`

	// ValuesWith maps the names of other add-ons to additional chart values, which apply only while that
	// add-on is enabled.
	// +optional
	ValuesWith map[string]runtime.RawExtension `json:"valuesWith,omitempty"`

	Serving `json:",inline"`
}

// A VClusterAddOn is an entry that an administrator adds to the catalogue of add-ons for vClusters. It
// replaces a built-in entry of the same name.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=flotilla
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')",message="the name must be at most 40 lower-case letters, digits and hyphens, and start with a letter"
// +kubebuilder:printcolumn:name="Chart",type=string,JSONPath=`.spec.chart.name`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.chart.version`
type VClusterAddOn struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec VClusterAddOnSpec `json:"spec"`
}

// VClusterAddOnList is a list of VClusterAddOns.
// +kubebuilder:object:root=true
type VClusterAddOnList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VClusterAddOn `json:"items"`
}
