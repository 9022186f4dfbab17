package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The keys of a NotificationTarget's Secret.
const (
	NotificationAddressKey = "address"
	NotificationSigningKey = "key"
	NotificationCAKey      = "ca.crt"
)

// AnnotationTestRequest asks for one test message each time its value on a NotificationTarget changes. The
// result is in status.lastTest.
const AnnotationTestRequest = "flotilla.oam.dev/test-request"

// The reasons of a NotificationTarget's condition Ready. It is true only for the first two.
const (
	ReasonNothingSent     = "NothingSent"
	ReasonDelivered       = "Delivered"
	ReasonDeliveryFailed  = "DeliveryFailed"
	ReasonMessageRefused  = "MessageRefused"
	ReasonInvalidSecret   = "InvalidSecret"
	ReasonInvalidSelector = "InvalidSelector"
	ReasonStorageFailed   = "StorageFailed"
)

// NotificationTargetType is the kind of service that receives messages.
// +kubebuilder:validation:Enum=Slack;Teams;Webhook
type NotificationTargetType string

// The types of targets.
const (
	TargetSlack   NotificationTargetType = "Slack"
	TargetTeams   NotificationTargetType = "Teams"
	TargetWebhook NotificationTargetType = "Webhook"
)

// A NotificationEvent is something that a target can be told about.
// +kubebuilder:validation:Enum=Started;AwaitingApproval;Succeeded;Failed;RolledBack;DriftRepaired;Expiring;Expired;ClusterUnreachable;CredentialsExpiring
type NotificationEvent string

// The events of an Application.
const (
	EventStarted          NotificationEvent = "Started"
	EventAwaitingApproval NotificationEvent = "AwaitingApproval"
	EventSucceeded        NotificationEvent = "Succeeded"
	EventFailed           NotificationEvent = "Failed"
	EventRolledBack       NotificationEvent = "RolledBack"
	EventDriftRepaired    NotificationEvent = "DriftRepaired"
	EventExpiring         NotificationEvent = "Expiring"
	EventExpired          NotificationEvent = "Expired"
)

// The events of a cluster.
const (
	EventClusterUnreachable  NotificationEvent = "ClusterUnreachable"
	EventCredentialsExpiring NotificationEvent = "CredentialsExpiring"
)

// NotificationTargetSpec says where messages go, and which ones. An event must pass every selector that applies to it.
type NotificationTargetSpec struct {
	// Type is the service that receives the messages. A Webhook gets signed CloudEvents.
	Type NotificationTargetType `json:"type"`

	// SecretRef refers to a Secret with the URL in the key address. A Webhook also needs a signing key in the
	// key key. The key ca.crt, if there is one, holds the certificates to trust instead of the public ones.
	SecretRef SecretReference `json:"secretRef"`

	// Events lists the events to send. The default is all of them.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	Events []NotificationEvent `json:"events,omitempty"`

	// Namespaces limits the Applications to those in these namespaces. The default is all namespaces. If this or
	// applicationSelector is set, only the clusters that the selected Applications deploy to are reported.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.all(n, n.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'))",message="list the names of namespaces, without wildcards; to select all, remove the field"
	Namespaces []string `json:"namespaces,omitempty"`

	// ApplicationSelector limits the Applications to those with matching labels.
	// +optional
	ApplicationSelector *metav1.LabelSelector `json:"applicationSelector,omitempty"`

	// ClusterSelector limits the events ClusterUnreachable and CredentialsExpiring to clusters with matching
	// labels. It has no effect on the events of Applications.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
}

// NotificationTest is the result of a test message.
type NotificationTest struct {
	// Request is the value of the annotation flotilla.oam.dev/test-request that asked for the test.
	Request string `json:"request"`

	// Time is when the test was made.
	Time metav1.Time `json:"time"`

	// Delivered is true if the target accepted the message.
	Delivered bool `json:"delivered"`

	// Message explains why the message was not delivered.
	// +optional
	Message string `json:"message,omitempty"`
}

// NotificationTargetStatus says whether messages arrive. It never contains the address or the key.
type NotificationTargetStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions has Ready, which is false if the target cannot be used or the last attempt failed.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Pending is the number of messages that wait to be delivered. It is at most 500.
	// +optional
	Pending int32 `json:"pending"`

	// Delivered counts the messages that the target has accepted, without tests.
	// +optional
	Delivered int64 `json:"delivered"`

	// Refused counts the messages that the target has rejected as invalid. They are not sent again.
	// +optional
	Refused int64 `json:"refused"`

	// Dropped counts the messages that were discarded, oldest first, because too many were pending.
	// +optional
	Dropped int64 `json:"dropped"`

	// LastDeliveredAt is when the target last accepted a message.
	// +optional
	LastDeliveredAt *metav1.Time `json:"lastDeliveredAt,omitempty"`

	// NextAttemptAt is when the wait after a failed attempt ends.
	// +optional
	NextAttemptAt *metav1.Time `json:"nextAttemptAt,omitempty"`

	// LastTest is the result of the latest flotilla notify test.
	// +optional
	LastTest *NotificationTest `json:"lastTest,omitempty"`
}

// A NotificationTarget is a Slack channel, a Microsoft Teams channel or a webhook that is told about rollouts,
// drift and the problems of clusters.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=flotilla
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=`.status.pending`
// +kubebuilder:printcolumn:name="Delivered",type=integer,JSONPath=`.status.delivered`
// +kubebuilder:printcolumn:name="Refused",type=integer,JSONPath=`.status.refused`
// +kubebuilder:printcolumn:name="Dropped",type=integer,JSONPath=`.status.dropped`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NotificationTarget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NotificationTargetSpec `json:"spec"`
	// +optional
	Status NotificationTargetStatus `json:"status,omitempty"`
}

// NotificationTargetList is a list of NotificationTargets.
// +kubebuilder:object:root=true
type NotificationTargetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NotificationTarget `json:"items"`
}
