package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterSetSpec selects the members of a set. A cluster is a member if either field selects it, or if its
// label cluster.open-cluster-management.io/clusterset has the name of this set.
type ClusterSetSpec struct {
	// Clusters lists members by name.
	// +optional
	// +listType=set
	Clusters []string `json:"clusters,omitempty"`

	// ClusterSelector selects members by label. It never selects the hub.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
}

// A ClusterSet is a named group of registered clusters.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=flotilla
type ClusterSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ClusterSetSpec `json:"spec,omitempty"`
}

// ClusterSetList is a list of ClusterSets.
// +kubebuilder:object:root=true
type ClusterSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterSet `json:"items"`
}
