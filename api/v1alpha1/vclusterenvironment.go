package v1alpha1

import (
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// A VClusterEnvironment is a vCluster with its registration and add-ons. Crossplane
// defines the kind, from compositions/xrd.yaml. This type has only the fields that
// the controller reads, so patch it: an update would drop the rest.
// +kubebuilder:object:root=true
// +kubebuilder:skipversion
type VClusterEnvironment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   VClusterEnvironmentSpec   `json:"spec"`
	Status VClusterEnvironmentStatus `json:"status,omitempty"`
}

// VClusterEnvironmentSpec is what a VClusterEnvironment's owner has asked for, and what Crossplane records.
type VClusterEnvironmentSpec struct {
	ClusterSet     string       `json:"clusterSet,omitempty"`
	DeletionPolicy string       `json:"deletionPolicy,omitempty"`
	Domain         string       `json:"domain,omitempty"`
	Publish        *PublishSpec `json:"publish,omitempty"`
	// Values are those of vCluster's chart.
	Values *runtime.RawExtension `json:"values,omitempty"`

	Crossplane CrossplaneSpec `json:"crossplane,omitempty"`
}

// PublishSpec asks that a VClusterEnvironment's Knative Services can be reached from outside.
type PublishSpec struct {
	// Via is Ingress, Gateway or LoadBalancer.
	Via string `json:"via"`
}

// CrossplaneSpec lists the resources that Crossplane has composed.
type CrossplaneSpec struct {
	ResourceRefs []corev1.ObjectReference `json:"resourceRefs,omitempty"`
}

// StageReady is the stage of a VClusterEnvironment that is joined, with add-ons that serve.
const StageReady = "Ready"

// VClusterEnvironmentStatus is written by the composition function, and its conditions by Crossplane.
type VClusterEnvironmentStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Stage              string             `json:"stage,omitempty"`
	Message            string             `json:"message,omitempty"`
	Failed             bool               `json:"failed,omitempty"`
	Version            string             `json:"version,omitempty"`
	Endpoint           string             `json:"endpoint,omitempty"`
	Isolated           bool               `json:"isolated,omitempty"`
	Published          *PublishedStatus   `json:"published,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

// PublishedStatus describes a publication that the hub has taken.
type PublishedStatus struct {
	Domain string `json:"domain"`
	Scheme string `json:"scheme"`
	// Address is what the domain's names must resolve to.
	Address string `json:"address,omitempty"`
}

// Refusal returns why the composition function refuses the present spec, if it does.
func (e *VClusterEnvironment) Refusal() (string, bool) {
	// Crossplane stamps its own conditions with the generation, but not a function's.
	synced := meta.FindStatusCondition(e.Status.Conditions, "Synced")
	accepted := meta.FindStatusCondition(e.Status.Conditions, "Accepted")
	if synced == nil || synced.ObservedGeneration != e.Generation || accepted == nil || accepted.Status != metav1.ConditionFalse {
		return "", false
	}
	return accepted.Message, true
}

// Application names the Application that applied the environment, if any did.
func (e *VClusterEnvironment) Application() (types.NamespacedName, bool) {
	app := types.NamespacedName{Namespace: e.Labels[oam.LabelAppNamespace], Name: e.Labels[oam.LabelAppName]}
	return app, app.Name != "" && app.Namespace != ""
}

// VClusterEnvironmentList is a list of Environments.
// +kubebuilder:object:root=true
type VClusterEnvironmentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VClusterEnvironment `json:"items"`
}
