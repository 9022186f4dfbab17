package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ClusterSetRolloutSpec refers to one clusterset-deploy step. The Application decides what is deployed and
// with whose identity. Neither can be set here.
type ClusterSetRolloutSpec struct {
	// Application is the name of an Application in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="application cannot change"
	Application string `json:"application"`

	// Revision is the name of the ApplicationRevision to roll out.
	// +kubebuilder:validation:MinLength=1
	Revision string `json:"revision"`

	// Step is the name of the clusterset-deploy step in that revision.
	// +kubebuilder:validation:MinLength=1
	Step string `json:"step"`
}

// ClusterState is the progress of a rollout on one cluster.
// +kubebuilder:validation:Enum=inProgress;complete;failed
type ClusterState string

// The states of a cluster.
const (
	ClusterInProgress ClusterState = "inProgress"
	ClusterComplete   ClusterState = "complete"
	ClusterFailed     ClusterState = "failed"
)

// ComponentState is the state of one component on one cluster.
// +kubebuilder:validation:Enum=notApplied;nonCompliant;compliant;timeout;asleep
type ComponentState string

// The states of a component.
const (
	ComponentNotApplied   ComponentState = "notApplied"
	ComponentNonCompliant ComponentState = "nonCompliant"
	ComponentCompliant    ComponentState = "compliant"
	ComponentTimeout      ComponentState = "timeout"
	// ComponentAsleep has been applied, but its cluster sleeps or has just woken.
	ComponentAsleep ComponentState = "asleep"
)

// ClusterStatus is the state of a rollout on one cluster.
type ClusterStatus struct {
	// Name of the cluster.
	Name string `json:"name"`

	// State of the cluster.
	State ClusterState `json:"state"`

	// Reason is a one-word explanation of the state.
	Reason string `json:"reason"`

	// Message explains what the cluster is waiting for, or what went wrong.
	// +optional
	Message string `json:"message,omitempty"`

	// Revision is the ApplicationRevision that the cluster runs. It changes only once the cluster has
	// accepted every object of the new revision.
	// +optional
	Revision string `json:"revision,omitempty"`

	// Wave is the name of the wave that the cluster belongs to.
	// +optional
	Wave string `json:"wave,omitempty"`

	// Components maps each component that is deployed to the cluster to its state.
	// +optional
	Components map[string]ComponentState `json:"components,omitempty"`

	// URLs maps components to the addresses that this cluster reports for them. An address in a vCluster
	// is reachable only if the vCluster is published.
	// +optional
	URLs map[string]string `json:"urls,omitempty"`

	// Detached is true if a departed cluster is no longer registered. Pruning it only removes Flotilla's
	// records of its objects.
	// +optional
	Detached bool `json:"detached,omitempty"`

	// DepartedNamespaces are the namespaces that the step no longer deploys to on this cluster, while it
	// still deploys to another. Their workloads stay until they are pruned.
	// +optional
	// +listType=atomic
	DepartedNamespaces []string `json:"departedNamespaces,omitempty"`

	// Retained lists the objects that were removed from the Application, but that Flotilla does not delete.
	// +optional
	// +listType=atomic
	Retained []RetainedObject `json:"retained,omitempty"`

	// Checks are the cluster's checks in its current turn, or those that failed it.
	// +optional
	// +listType=atomic
	Checks []CheckStatus `json:"checks,omitempty"`

	// Traffic is set while the cluster's Knative Services have both an old and a new revision.
	// +optional
	Traffic *TrafficStatus `json:"traffic,omitempty"`
}

// RetainedObject is an object that was removed from the Application but stays on the cluster.
type RetainedObject struct {
	ObjectReference `json:",inline"`

	// Command is a command that deletes the object. Run it against the hub.
	// +optional
	Command string `json:"command,omitempty"`
}

// RolloutSummary counts clusters by state. Departed clusters are not included in the other counts.
type RolloutSummary struct {
	Total      int32 `json:"total"`
	Complete   int32 `json:"complete"`
	InProgress int32 `json:"inProgress"`
	Failed     int32 `json:"failed"`
	// +optional
	Departed int32 `json:"departed,omitempty"`
	// Asleep is how many of the complete clusters sleep, or have just woken, so that their health is not known.
	// +optional
	Asleep int32 `json:"asleep,omitempty"`
}

// WaveStatus is the state of a wave, which is a group of clusters that are rolled out together.
type WaveStatus struct {
	// Name of the wave.
	Name string `json:"name"`

	// MaxConcurrency is how many of the wave's clusters may change at the same time.
	MaxConcurrency int32 `json:"maxConcurrency"`

	// Unapproved lists the sets that must be approved before the wave starts.
	// +optional
	// +listType=atomic
	Unapproved []string `json:"unapproved,omitempty"`

	// Summary counts the wave's clusters by state.
	Summary RolloutSummary `json:"summary"`
}

// PausedCluster is a cluster that Flotilla does not write to, so that someone can fix it by hand.
type PausedCluster struct {
	Name string `json:"name"`
	// User is the user who paused the cluster.
	User  string      `json:"user"`
	Since metav1.Time `json:"since"`
}

// RestartStatus is the state of a restart of the Application's workloads.
type RestartStatus struct {
	// Request is the UID of the RolloutRequest that started the restart.
	Request types.UID `json:"request"`
	// User is the user who requested the restart.
	User      string      `json:"user"`
	StartedAt metav1.Time `json:"startedAt"`
	Outcome   Outcome     `json:"outcome"`

	// Unapproved lists the sets whose approval the restart is waiting for.
	// +optional
	// +listType=atomic
	Unapproved []string `json:"unapproved,omitempty"`
}

// ClusterSetRolloutStatus is the observed state of a rollout. It continues to report health after the rollout has ended.
type ClusterSetRolloutStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// ApplicationGeneration is the generation of the Application that this status describes. The rollout
	// is Pending until KubeVela has created a revision from that generation.
	// +optional
	ApplicationGeneration int64 `json:"applicationGeneration,omitempty"`

	// WorkflowStepID is KubeVela's ID for the run of the step that this status
	// describes. It is empty until the workflow has reached the step.
	// +optional
	WorkflowStepID string `json:"workflowStepID,omitempty"`

	// Conditions are Ready, Stalled and RolledBack.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// StartedAt is when the revision passed its checks on every cluster.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// CompletedAt is when the last cluster finished its turn.
	// +optional
	CompletedAt *metav1.Time `json:"completedAt,omitempty"`

	// RolledBackTo is the revision that is running, or is being restored, instead of spec.revision. If it
	// is set, the clusters do not run what the Application's spec describes.
	// +optional
	RolledBackTo string `json:"rolledBackTo,omitempty"`

	// PausedClusters lists all paused clusters of the Application, sorted by name.
	// +optional
	// +listType=atomic
	PausedClusters []PausedCluster `json:"pausedClusters,omitempty"`

	// KeepsAwake lists the vClusters that the Application has work on now, sorted by name. Those that sleep are
	// woken. All rollouts of an Application have the same list.
	// +optional
	// +listType=atomic
	KeepsAwake []string `json:"keepsAwake,omitempty"`

	// Restart is the latest restart that was requested since the clusters received their current revision.
	// +optional
	Restart *RestartStatus `json:"restart,omitempty"`

	// Steering says what a RolloutRequest would do now. All rollouts of an Application have the same. It is
	// absent if the Application is being deleted or has no clusterset-deploy step.
	// +optional
	Steering *SteeringStatus `json:"steering,omitempty"`

	// Summary counts the clusters by state.
	// +optional
	Summary RolloutSummary `json:"summary"`

	// Waves lists the waves in rollout order.
	// +optional
	// +listType=atomic
	Waves []WaveStatus `json:"waves,omitempty"`

	// CanaryClusters lists the canary clusters in rollout order.
	// +optional
	// +listType=atomic
	CanaryClusters []ClusterStatus `json:"canaryClusters,omitempty"`

	// Clusters lists all other clusters that are selected or have departed, sorted by name.
	// +optional
	// +listType=atomic
	Clusters []ClusterStatus `json:"clusters,omitempty"`

	// Drift lists the last twenty objects whose drift was repaired, newest first.
	// +optional
	// +listType=atomic
	Drift []DriftRecord `json:"drift,omitempty"`

	// History lists the Application's last ten revisions, and any earlier ones that are kept for rollback,
	// oldest first. All rollouts of an Application have the same history.
	// +optional
	// +listType=atomic
	History []RevisionRecord `json:"history,omitempty"`

	// Milestones lists the last thirty starts, waits for approval and results of the Application's revisions,
	// oldest first. Notifications are made from them. All rollouts of an Application have the same milestones.
	// +optional
	// +listType=atomic
	Milestones []Milestone `json:"milestones,omitempty"`
}

// AllClusters returns the canaries, and then the other clusters.
func (s *ClusterSetRolloutStatus) AllClusters() []ClusterStatus {
	return slices.Concat(s.CanaryClusters, s.Clusters)
}

// A ClusterSetRollout tracks one clusterset-deploy step of an Application as it rolls out to clusters.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=flotilla
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.summary.total`
// +kubebuilder:printcolumn:name="Complete",type=integer,JSONPath=`.status.summary.complete`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.summary.failed`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterSetRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterSetRolloutSpec `json:"spec"`
	// +optional
	Status ClusterSetRolloutStatus `json:"status,omitempty"`
}

// ClusterSetRolloutList is a list of ClusterSetRollouts.
// +kubebuilder:object:root=true
type ClusterSetRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterSetRollout `json:"items"`
}
