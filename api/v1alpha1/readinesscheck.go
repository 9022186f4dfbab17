package v1alpha1

// A ReadinessCheck passes while everything that it lists is ready in a joined cluster.
type ReadinessCheck struct {
	// Name of the check, as shown in the status.
	Name string `json:"name"`

	// Namespace of the Deployments and Services.
	Namespace string `json:"namespace"`

	// Revision counts the upgrades of the software that is checked. Changing it, like any change to the
	// spec, runs the checks again immediately.
	// +optional
	Revision int64 `json:"revision,omitempty"`

	Serving `json:",inline"`
}

// Serving lists what must be ready for some software to count as working.
type Serving struct {
	// Deployments that must be available at their current version.
	// +optional
	// +listType=set
	Deployments []string `json:"deployments,omitempty"`

	// Services that must respond to an HTTP request.
	// +optional
	Services []ServiceCheck `json:"services,omitempty"`

	// Conditions that must be true on every object of a kind.
	// +optional
	Conditions []ConditionCheck `json:"conditions,omitempty"`
}

// A ServiceCheck passes while a GET request to a Service returns a 2xx status. The request is sent through
// the cluster's API server.
type ServiceCheck struct {
	// Name of the Service.
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Port of the Service.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// Scheme of the request. The default is http.
	// +optional
	// +kubebuilder:validation:Enum=http;https
	Scheme string `json:"scheme,omitempty"`

	// Path of the request.
	// +kubebuilder:validation:Pattern=`^/([-_a-zA-Z0-9]+(\.[-_a-zA-Z0-9]+)*/?)*$`
	Path string `json:"path"`
}

// A ConditionCheck passes while the cluster serves a kind, and a condition is true on all objects of that
// kind in all namespaces.
type ConditionCheck struct {
	// APIVersion of the kind, such as pkg.crossplane.io/v1.
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$`
	APIVersion string `json:"apiVersion"`

	// Resource is the plural name of the kind, such as providers.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]+$`
	Resource string `json:"resource"`

	// Type of the condition, such as Healthy. If it is empty, the check only requires that the kind is served.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Type string `json:"type,omitempty"`
}
