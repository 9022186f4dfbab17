package v1alpha1

// The composition function records a vCluster's network settings on the vCluster's namespace on the hub.
// They stay there if the VClusterEnvironment is deleted and the vCluster is orphaned.
const (
	// LabelVCluster has the name of the vCluster that runs in a namespace.
	LabelVCluster = "flotilla.oam.dev/vcluster"
	// LabelIsolated is "true" on the namespace of a vCluster that is isolated.
	LabelIsolated = "flotilla.oam.dev/isolated"
	// AnnotationNetwork holds an isolated vCluster's Isolation, as JSON.
	AnnotationNetwork = "flotilla.oam.dev/network"
	// AnnotationNetworkApplied is the controller's copy of AnnotationNetwork. The controller sets it once
	// the namespace has the matching NetworkPolicies, and removes it once the policies are removed.
	AnnotationNetworkApplied = "flotilla.oam.dev/network-applied"
)

// Isolation lists the traffic that is allowed to and from an isolated vCluster.
// +kubebuilder:object:generate=false
type Isolation struct {
	// Allow lists the peers that the vCluster's pods may connect to and accept connections from.
	Allow []NetworkPeer `json:"allow,omitempty"`
	// Exposed is true if the vCluster's API server is behind a load balancer or an Ingress.
	Exposed bool `json:"exposed,omitempty"`
	// Published selects the pods that accept external traffic. It is nil unless the vCluster is published.
	Published *PublishedPods `json:"published,omitempty"`
}

// A NetworkPeer is a source and destination of allowed traffic. Exactly one field is set.
// +kubebuilder:object:generate=false
type NetworkPeer struct {
	// VCluster is the name of another vCluster.
	VCluster string `json:"vcluster,omitempty"`
	// Namespace is a namespace of the hub.
	Namespace string `json:"namespace,omitempty"`
	// CIDR is a range of addresses.
	CIDR string `json:"cidr,omitempty"`
}

// PublishedPods selects the pods of a vCluster's ingress, by the labels that they have on the hub.
// +kubebuilder:object:generate=false
type PublishedPods struct {
	Labels map[string]string `json:"labels"`
	Ports  []int32           `json:"ports"`
}
