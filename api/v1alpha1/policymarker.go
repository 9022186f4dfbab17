package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A PolicyMarker is an empty placeholder. KubeVela applies one object for each custom policy of an
// Application. Flotilla's policies use this kind, so that rules which are meant for workloads do not
// select them.
// +kubebuilder:object:root=true
type PolicyMarker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// PolicyMarkerList is a list of PolicyMarkers.
// +kubebuilder:object:root=true
type PolicyMarkerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PolicyMarker `json:"items"`
}
