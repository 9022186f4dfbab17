package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// An Action is an operation on an Application's rollouts. To request an action, a user needs the verb
// create and the verb of the same name as the action on rolloutrequests.
// +kubebuilder:validation:Enum=approve;pause;resume;retry;rollback;prune;restart;promote;bypass
type Action string

// The actions.
const (
	ActionApprove  Action = "approve"
	ActionPause    Action = "pause"
	ActionResume   Action = "resume"
	ActionRetry    Action = "retry"
	ActionRollback Action = "rollback"
	ActionPrune    Action = "prune"
	ActionRestart  Action = "restart"
	// ActionPromote skips the wait at a traffic step, or a soak. It skips no check.
	ActionPromote Action = "promote"
	// ActionBypass lets the latest revision start clusters outside their deployment windows.
	ActionBypass Action = "bypass"
)

// RolloutRequestSpec describes the requested action, and who requests it.
// +kubebuilder:validation:XValidation:rule="has(self.set) == (self.action == 'approve')",message="approve needs a set, and no other action takes one"
// +kubebuilder:validation:XValidation:rule="!has(self.cluster) || !(self.action in ['approve', 'rollback', 'promote', 'bypass'])",message="approve, rollback, promote and bypass take no cluster"
// +kubebuilder:validation:XValidation:rule="!has(self.full) || self.action == 'promote'",message="only promote takes full"
// +kubebuilder:validation:XValidation:rule="(has(self.reason) && size(self.reason.trim()) > 0) == (self.action == 'bypass')",message="bypass needs a reason, and no other action takes one"
// +kubebuilder:validation:XValidation:rule="!has(self.to) || self.action == 'rollback'",message="only rollback takes a revision to go to"
// +kubebuilder:validation:XValidation:rule="!has(self.component) || self.action == 'restart'",message="only restart takes a component"
// +kubebuilder:validation:XValidation:rule="!has(self.dryRun) || !self.dryRun || self.action == 'rollback' || self.action == 'resume' && has(self.cluster)",message="only a rollback and the resume of a cluster have a dry run"
// +kubebuilder:validation:XValidation:rule="has(self.revision) || self.action in ['pause', 'resume']",message="every action except pause and resume needs the revision that it is meant for"
type RolloutRequestSpec struct {
	// Application is the name of an Application in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Application string `json:"application"`

	// Action is the operation to perform.
	Action Action `json:"action"`

	// Revision is the ApplicationRevision that the request is for. The request is refused if this is no
	// longer the latest revision. Pause and resume ignore it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Revision string `json:"revision,omitempty"`

	// Set is the name of the ClusterSet to approve.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Set string `json:"set,omitempty"`

	// Cluster limits a retry, prune or restart to one cluster. With pause, it stops all writes to that
	// cluster until a resume request names the same cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster,omitempty"`

	// Component limits a restart to one component.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Component string `json:"component,omitempty"`

	// To is the revision to roll back to. It must be one of the last ten completed revisions.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	To string `json:"to,omitempty"`

	// Full makes a promotion skip every remaining traffic step and soak of the revision, on all clusters.
	// +optional
	Full bool `json:"full,omitempty"`

	// Reason is why the deployment windows are bypassed. The history keeps it.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Reason string `json:"reason,omitempty"`

	// DryRun previews the request without performing it. The result is in status.preview.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// Precondition makes the controller refuse the request if the rollouts have moved on since its author saw them.
	// +optional
	Precondition *Precondition `json:"precondition,omitempty"`

	// User is the user who makes the request. The API server rejects any name except the caller's own.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	User string `json:"user"`
}

// Answer shows whether a request was accepted.
// +kubebuilder:validation:Enum=Accepted;Refused
type Answer string

// The answers to a request.
const (
	AnswerAccepted Answer = "Accepted"
	AnswerRefused  Answer = "Refused"
)

// RolloutRequestStatus is the controller's answer. It is empty at first, and is written only once.
type RolloutRequestStatus struct {
	// +optional
	Answer Answer `json:"answer,omitempty"`

	// Message explains what happens next, or why the request was refused.
	// +optional
	Message string `json:"message,omitempty"`

	// Outdated is true if the request was refused because its precondition no longer holds.
	// +optional
	Outdated bool `json:"outdated,omitempty"`

	// Preview is set when a dry run is accepted.
	// +optional
	Preview *Preview `json:"preview,omitempty"`
}

// A Preview describes what a request would change. It never contains the value of a Secret.
type Preview struct {
	// Differences are the changes, in the format of flotilla diff -o json.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Differences *runtime.RawExtension `json:"differences,omitempty"`

	// Notes describe what is not included in the differences.
	// +optional
	// +listType=atomic
	Notes []string `json:"notes,omitempty"`
}

// A RolloutRequest controls an Application's rollouts, for example by approving or pausing them, without
// editing the Application.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=flotilla
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.application`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="User",type=string,JSONPath=`.spec.user`
// +kubebuilder:printcolumn:name="Answer",type=string,JSONPath=`.status.answer`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RolloutRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a request cannot change; make another"
	Spec RolloutRequestSpec `json:"spec"`
	// +optional
	Status RolloutRequestStatus `json:"status,omitempty"`
}

// RolloutRequestList is a list of RolloutRequests.
// +kubebuilder:object:root=true
type RolloutRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RolloutRequest `json:"items"`
}
