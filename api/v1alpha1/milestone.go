package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A Milestone is something that has happened to a revision. Unlike an outcome, it stays when the state changes again.
type Milestone struct {
	// Event is Started, AwaitingApproval, Succeeded, Failed or RolledBack.
	Event NotificationEvent `json:"event"`

	// Time is when it happened. It is unique among the Application's milestones.
	Time metav1.MicroTime `json:"time"`

	// Revision is the name of the ApplicationRevision.
	Revision string `json:"revision"`

	// Action is rollback or restart if it is that which waits or has failed, and not the revision's rollout.
	// +optional
	Action Action `json:"action,omitempty"`

	// Message explains it.
	// +optional
	Message string `json:"message,omitempty"`

	// RolledBackTo is the revision that a rollback goes to.
	// +optional
	RolledBackTo string `json:"rolledBackTo,omitempty"`

	// Sets lists the ClusterSets that needed approval.
	// +optional
	// +listType=atomic
	Sets []string `json:"sets,omitempty"`

	// Unapproved lists those of the sets that still need approval.
	// +optional
	// +listType=atomic
	Unapproved []string `json:"unapproved,omitempty"`

	// Clusters are the first ten clusters that it concerns.
	// +optional
	// +listType=atomic
	Clusters []string `json:"clusters,omitempty"`

	// ClusterCount is the number of clusters that it concerns.
	// +optional
	ClusterCount int32 `json:"clusterCount,omitempty"`
}
