package v1alpha1

import (
	"crypto/sha256"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// LabelPreview has the name of a PreviewEnvironment. It is set on its Application, its VClusterEnvironment and its
// cluster. A cluster with this label is in no ClusterSet, and only a topology's field preview selects it.
const LabelPreview = "flotilla.oam.dev/preview"

// PreviewEnvironmentSpec describes what a preview runs, and for how long.
type PreviewEnvironmentSpec struct {
	// Application is the spec of the Application to preview, as it is written for the real clusters.
	// +kubebuilder:pruning:PreserveUnknownFields
	Application runtime.RawExtension `json:"application"`

	// Like is the ClusterSet whose components and overrides the preview gets. Without it, the preview gets
	// every component as it is written.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Like string `json:"like,omitempty"`

	// Images maps components to the images that they run, in place of their own.
	// +optional
	// +kubebuilder:validation:MaxProperties=100
	Images map[string]string `json:"images,omitempty"`

	// TTL is how long after its creation the preview is deleted. The PreviewPolicy has the default and the limit.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration, such as 48h"
	TTL *metav1.Duration `json:"ttl,omitempty"`

	// Sleep is the latest request to put the vCluster to sleep, or to wake it.
	// +optional
	Sleep *SleepRequest `json:"sleep,omitempty"`
}

// A PreviewPhase sums up the state of a preview.
// +kubebuilder:validation:Enum=Refused;Starting;Deploying;Ready;Failed;Asleep;Deleting
type PreviewPhase string

// The phases of a preview.
const (
	// PreviewRefused means that the spec is not in effect. What the preview already runs does not change.
	PreviewRefused PreviewPhase = "Refused"
	// PreviewStarting means that its vCluster is being created, or is between asleep and awake.
	PreviewStarting  PreviewPhase = "Starting"
	PreviewDeploying PreviewPhase = "Deploying"
	PreviewReady     PreviewPhase = "Ready"
	PreviewFailed    PreviewPhase = "Failed"
	PreviewAsleep    PreviewPhase = "Asleep"
	PreviewDeleting  PreviewPhase = "Deleting"
)

// PreviewEnvironmentStatus has all that a developer needs to know, since a developer may read neither the preview's
// Application nor its VClusterEnvironment.
type PreviewEnvironmentStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// +optional
	Phase PreviewPhase `json:"phase,omitempty"`

	// Message says what the preview is waiting for, or what went wrong.
	// +optional
	Message string `json:"message,omitempty"`

	// LastError is why the controller could not act, while it keeps trying. The other fields may then be out of date.
	// +optional
	LastError string `json:"lastError,omitempty"`

	// Conditions are Ready, which is true in that phase, and Accepted, which is false while the spec is refused.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// URLs maps components to their addresses.
	// +optional
	URLs map[string]string `json:"urls,omitempty"`

	// LeftOut describes the steps and components of the Application that the preview does not have.
	// +optional
	// +listType=atomic
	LeftOut []string `json:"leftOut,omitempty"`

	// ExpiresAt is when the preview is deleted. An extension has taken effect once it shows here.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// LatestExpiry is the time up to which the preview can be extended.
	// +optional
	LatestExpiry *metav1.Time `json:"latestExpiry,omitempty"`

	// Cluster is the name of the preview's vCluster, once that has been created.
	// +optional
	Cluster string `json:"cluster,omitempty"`

	// ContentDigest is a digest of the application, like and images that the preview's Application was made from.
	// +optional
	ContentDigest string `json:"contentDigest,omitempty"`

	// ApplicationGeneration is the generation of the preview's Application that the controller last wrote. The
	// Application is created when the vCluster is ready.
	// +optional
	ApplicationGeneration int64 `json:"applicationGeneration,omitempty"`
}

// A PreviewEnvironment is a short-lived vCluster that runs one Application, such as that of a pull request.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=flotilla,shortName=preview;previews
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,28}[a-z0-9])?$')",message="the name must be at most 30 lower-case letters, digits and hyphens, and start with a letter"
// +kubebuilder:printcolumn:name="Like",type=string,JSONPath=`.spec.like`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.expiresAt`
// +kubebuilder:printcolumn:name="Cluster",type=string,priority=1,JSONPath=`.status.cluster`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PreviewEnvironment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PreviewEnvironmentSpec `json:"spec"`
	// +optional
	Status PreviewEnvironmentStatus `json:"status,omitempty"`
}

// PreviewEnvironmentList is a list of PreviewEnvironments.
// +kubebuilder:object:root=true
type PreviewEnvironmentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PreviewEnvironment `json:"items"`
}

const previewApplicationPrefix = "preview-"

// PreviewApplication returns the Application of a preview.
func PreviewApplication(preview types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: preview.Namespace, Name: previewApplicationPrefix + preview.Name}
}

// PreviewOfApplication returns the preview that an Application is named after, and false if there is none.
func PreviewOfApplication(app types.NamespacedName) (types.NamespacedName, bool) {
	name, is := strings.CutPrefix(app.Name, previewApplicationPrefix)
	return types.NamespacedName{Namespace: app.Namespace, Name: name}, is
}

// PreviewCluster returns the name of a preview's cluster. The digest keeps namespaces apart, and keeps a developer
// from taking a name such as prod.
func PreviewCluster(preview types.NamespacedName) string {
	digest := sha256.Sum256([]byte(preview.String()))
	return fmt.Sprintf("%s-%x", preview.Name, digest[:4])
}
