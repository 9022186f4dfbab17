package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SteeringStatus says what a RolloutRequest would do if the controller answered it now.
type SteeringStatus struct {
	// ApplicationUID is the UID of the Application.
	ApplicationUID types.UID `json:"applicationUID"`

	// Sequence rises whenever a request would get another meaning: with each new revision, accepted request
	// and automatic rollback, and when a restart fails or recovers.
	Sequence int64 `json:"sequence"`

	// Paused is true while no cluster may start until a user resumes the rollouts.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// PausedBy is the user who paused the rollouts. It is empty if they are paused only because their record was lost.
	// +optional
	PausedBy string `json:"pausedBy,omitempty"`

	// UnapprovedPrunes lists the sets whose approval the pruning of departed clusters is waiting for.
	// +optional
	// +listType=atomic
	UnapprovedPrunes []string `json:"unapprovedPrunes,omitempty"`

	// RollbackTargets lists the revisions that a rollback can go to. The last good one is first.
	// +optional
	// +listType=atomic
	RollbackTargets []string `json:"rollbackTargets,omitempty"`

	// Promote has the clusters whose current wait a promotion would end.
	Promote Prospect `json:"promote"`

	// Waits says when those waits began.
	// +optional
	Waits *WaitTimes `json:"waits,omitempty"`

	// PromoteFull has no clusters, because a full promotion applies to all.
	PromoteFull Prospect `json:"promoteFull"`

	// Retry has the clusters that failed. It has none after a rollback, when a retry applies to all.
	Retry Prospect `json:"retry"`

	// Restart has the clusters that have a workload to restart.
	Restart Prospect `json:"restart"`
}

// A Prospect says why an action would be refused or have no effect, or else what it would apply to.
type Prospect struct {
	// Refusal is empty if the action would take effect.
	// +optional
	Refusal string `json:"refusal,omitempty"`

	// Deferred is true if a request would only have to wait until the cause of the refusal has passed by itself.
	// +optional
	Deferred bool `json:"deferred,omitempty"`

	// Clusters has the first twenty clusters, by name.
	// +optional
	// +listType=atomic
	Clusters []string `json:"clusters,omitempty"`

	// ClusterCount counts all of the clusters.
	// +optional
	ClusterCount int32 `json:"clusterCount,omitempty"`

	// Components are the components that a restart would apply to.
	// +optional
	// +listType=atomic
	Components []string `json:"components,omitempty"`
}

// WaitTimes says when the current waits at traffic steps and in soaks began.
type WaitTimes struct {
	FirstStartedAt metav1.MicroTime `json:"firstStartedAt"`
	LastStartedAt  metav1.MicroTime `json:"lastStartedAt"`
}

// A Precondition binds a request to the state that its author saw. Its values come from status.steering of
// one of the Application's ClusterSetRollouts.
type Precondition struct {
	// ApplicationUID must be the UID of the Application.
	ApplicationUID types.UID `json:"applicationUID"`

	// Sequence must be the current sequence. So of several requests with the same precondition, at most one is accepted.
	Sequence int64 `json:"sequence"`

	// WaitsStartedBy keeps a promotion from ending a wait that began after this time. Set it to waits.lastStartedAt.
	// +optional
	// ---
	// See SleepRequest.Time.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	WaitsStartedBy *metav1.MicroTime `json:"waitsStartedBy,omitempty"`
}
