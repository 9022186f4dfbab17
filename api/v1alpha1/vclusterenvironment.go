package v1alpha1

import (
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// A VClusterEnvironment is a vCluster with its registration and add-ons. Crossplane creates its CRD from
// compositions/xrd.yaml, so none is generated from this type.
//
// The type has only the fields that Flotilla's controller and CLI use. Always patch the object, because
// an update would drop the other fields.
// +kubebuilder:object:root=true
// +kubebuilder:skipversion
type VClusterEnvironment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   VClusterEnvironmentSpec   `json:"spec"`
	Status VClusterEnvironmentStatus `json:"status,omitempty"`
}

// VClusterEnvironmentSpec is the desired state of a VClusterEnvironment, together with Crossplane's own fields.
type VClusterEnvironmentSpec struct {
	ClusterSet     string         `json:"clusterSet,omitempty"`
	DeletionPolicy string         `json:"deletionPolicy,omitempty"`
	Domain         string         `json:"domain,omitempty"`
	Publish        *PublishSpec   `json:"publish,omitempty"`
	Sleep          *SleepSchedule `json:"sleep,omitempty"`

	Labels  map[string]string      `json:"labels,omitempty"`
	AddOns  map[string]AddOnChoice `json:"addons,omitempty"`
	Secrets []CopiedSecret         `json:"secrets,omitempty"`
	// Values are the values for vCluster's Helm chart.
	Values *runtime.RawExtension `json:"values,omitempty"`

	Crossplane CrossplaneSpec `json:"crossplane,omitempty"`
}

// PublishSpec makes a vCluster's Knative Services reachable from outside the hub.
type PublishSpec struct {
	// Via is Ingress, Gateway or LoadBalancer.
	Via string `json:"via"`
}

// CrossplaneSpec lists the resources that Crossplane has composed.
type CrossplaneSpec struct {
	ResourceRefs []corev1.ObjectReference `json:"resourceRefs,omitempty"`
}

// StageReady is the stage of a VClusterEnvironment that has joined and whose add-ons are ready.
const StageReady = "Ready"

// StageAsleep is the stage of a VClusterEnvironment that has been put to sleep, and has no pods left.
const StageAsleep = "Asleep"

// VClusterEnvironmentStatus is the observed state of a VClusterEnvironment. Crossplane writes the
// conditions, and the composition function writes the other fields.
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

// PublishedStatus describes a vCluster's external route, once the hub has accepted it.
type PublishedStatus struct {
	Domain string `json:"domain"`
	Scheme string `json:"scheme"`
	// Address is the address that the names under the domain must resolve to.
	Address string `json:"address,omitempty"`
}

// Refusal reports whether the composition function has refused the current spec, and returns its message.
func (e *VClusterEnvironment) Refusal() (string, bool) {
	// Crossplane sets observedGeneration only on its own conditions, so Synced shows whether Accepted is current.
	synced := meta.FindStatusCondition(e.Status.Conditions, "Synced")
	accepted := meta.FindStatusCondition(e.Status.Conditions, "Accepted")
	if synced == nil || synced.ObservedGeneration != e.Generation || accepted == nil || accepted.Status != metav1.ConditionFalse {
		return "", false
	}
	return accepted.Message, true
}

// Usable reports whether the environment is ready, or only sleeps. Its Application is healthy in both cases.
func (e *VClusterEnvironment) Usable() bool {
	return e.Status.Stage == StageReady || SleepPhase(e.Status.Stage).Dormant()
}

// Settled reports whether nothing is left to do for the environment's spec: it is ready, or asleep.
func (e *VClusterEnvironment) Settled() bool {
	return e.Status.Stage == StageReady || e.Status.Stage == StageAsleep
}

// Application returns the Application that applied the environment, and false if there is none.
func (e *VClusterEnvironment) Application() (types.NamespacedName, bool) {
	app := types.NamespacedName{Namespace: e.Labels[oam.LabelAppNamespace], Name: e.Labels[oam.LabelAppName]}
	return app, app.Name != "" && app.Namespace != ""
}

// VClusterEnvironmentList is a list of VClusterEnvironments.
// +kubebuilder:object:root=true
type VClusterEnvironmentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VClusterEnvironment `json:"items"`
}
