package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Outcome is the result of a revision or a restart.
// +kubebuilder:validation:Enum=InProgress;Completed;Failed;RolledBack;Superseded
type Outcome string

// The outcomes of a revision.
const (
	OutcomeInProgress Outcome = "InProgress"
	OutcomeCompleted  Outcome = "Completed"
	OutcomeFailed     Outcome = "Failed"
	OutcomeRolledBack Outcome = "RolledBack"
	// OutcomeSuperseded means that the revision was still in progress when the next one was created.
	OutcomeSuperseded Outcome = "Superseded"
)

// RevisionRecord is the history of one revision, across all of its steps.
type RevisionRecord struct {
	// Revision is the name of the ApplicationRevision.
	Revision string `json:"revision"`

	// Outcome is the result of the revision.
	Outcome Outcome `json:"outcome"`

	// Message explains why the revision failed or was rolled back.
	// +optional
	Message string `json:"message,omitempty"`

	// RolledBackTo is the revision that replaced this one in a rollback.
	// +optional
	RolledBackTo string `json:"rolledBackTo,omitempty"`

	// Kept is true if the revision completed and is still available as the target of a rollback.
	// +optional
	Kept bool `json:"kept,omitempty"`

	// StartedAt is when the revision became the Application's latest.
	StartedAt metav1.Time `json:"startedAt"`

	// EndedAt is when the revision reached its outcome.
	// +optional
	EndedAt *metav1.Time `json:"endedAt,omitempty"`

	// Actions are the last twenty requests that were accepted during this revision, oldest first.
	// +optional
	// +listType=atomic
	Actions []ActionRecord `json:"actions,omitempty"`

	// Checks has the last result of each of the revision's checks.
	// +optional
	// +listType=atomic
	Checks []CheckRecord `json:"checks,omitempty"`
}

// ActionRecord is a RolloutRequest that was accepted.
type ActionRecord struct {
	Action Action `json:"action"`
	// +optional
	Set string `json:"set,omitempty"`
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// +optional
	Component string `json:"component,omitempty"`
	// +optional
	To string `json:"to,omitempty"`
	// Full is true if a promotion skipped all waits.
	// +optional
	Full bool `json:"full,omitempty"`
	// Reason is why the user bypassed the deployment windows.
	// +optional
	Reason string      `json:"reason,omitempty"`
	User   string      `json:"user"`
	At     metav1.Time `json:"at"`
	// Outcome is the result of a restart.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`
}
