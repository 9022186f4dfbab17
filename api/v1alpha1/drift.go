package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DriftRecord is the latest repair of an object that someone changed directly on a cluster.
type DriftRecord struct {
	// Cluster is the name of the cluster.
	Cluster string `json:"cluster"`

	// Object is the object's kind, namespace and name, such as "Deployment shop/web".
	Object string `json:"object"`

	// Message names the fields that were put back, and who had changed them. It has none of their values.
	Message string `json:"message"`

	// RepairedAt is when Flotilla reverted the change.
	RepairedAt metav1.Time `json:"repairedAt"`
}
