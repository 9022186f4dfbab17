package v1alpha1

import (
	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KubeconfigSecretRef refers to a kubeconfig in a Secret on the hub.
type KubeconfigSecretRef struct {
	// Namespace of the Secret.
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`

	// Name of the Secret.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Key of the Secret that contains the kubeconfig.
	// +optional
	// +kubebuilder:default=kubeconfig
	Key string `json:"key,omitempty"`
}

// A CopiedSecret is a Secret on the hub that Flotilla copies into a cluster and keeps up to date there.
type CopiedSecret struct {
	// Namespace of the Secret on the hub.
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`

	// Name of the Secret, and of its copies.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Namespaces of the cluster that get a copy. The default is the Secret's own namespace. A missing
	// namespace is created, and is never deleted.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	Namespaces []string `json:"namespaces,omitempty"`
}

// ClusterRegistrationParameters describe how to join a cluster.
type ClusterRegistrationParameters struct {
	// KubeconfigSecretRef refers to the kubeconfig with the cluster's endpoint and credentials. The Secret
	// may be created after the registration.
	KubeconfigSecretRef KubeconfigSecretRef `json:"kubeconfigSecretRef"`

	// ClusterSet is the set that the cluster joins.
	// +optional
	ClusterSet string `json:"clusterSet,omitempty"`

	// Labels to set on the cluster.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// DNSTimeout is how long the endpoint may take to resolve and accept connections.
	// +optional
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration, such as 5m"
	DNSTimeout *metav1.Duration `json:"dnsTimeout,omitempty"`

	// Attempts is the number of failed attempts to reach the API server after which the join fails.
	// +optional
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	Attempts int32 `json:"attempts,omitempty"`

	// Proxied is true if a load balancer or an ingress is in front of the API server. Until its route is
	// ready, such a proxy may drop connections or present a different certificate, so failed TLS
	// handshakes are retried until dnsTimeout.
	// +optional
	Proxied bool `json:"proxied,omitempty"`

	// Secrets to copy into the cluster and keep up to date. The registration is not ready until they have been copied.
	// +optional
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	Secrets []CopiedSecret `json:"secrets,omitempty"`

	// Checks must all pass before the registration is ready.
	// +optional
	// +listType=map
	// +listMapKey=name
	Checks []ReadinessCheck `json:"checks,omitempty"`
}

// ClusterRegistrationSpec is the desired state of a ClusterRegistration.
type ClusterRegistrationSpec struct {
	ForProvider ClusterRegistrationParameters `json:"forProvider"`
}

// JoinStage is a stage of joining a cluster.
// +kubebuilder:validation:Enum=Credentials;DNS;TLS;API;Joined
type JoinStage string

// The stages of a join, in order.
const (
	StageCredentials JoinStage = "Credentials"
	StageDNS         JoinStage = "DNS"
	StageTLS         JoinStage = "TLS"
	StageAPI         JoinStage = "API"
	StageJoined      JoinStage = "Joined"
)

// ConditionCredentialsExpiring is true from 30 days before a cluster's credentials expire.
const ConditionCredentialsExpiring = "CredentialsExpiring"

// ConditionPodsBlocked is set, and true, only while a vCluster's registration is not ready and a problem
// on the hub is known to block the pods of its control plane or add-ons.
const ConditionPodsBlocked = "PodsBlocked"

// ClusterRegistrationObservation is the progress of a join.
type ClusterRegistrationObservation struct {
	// Stage is the current stage of the join.
	// +optional
	Stage JoinStage `json:"stage,omitempty"`

	// Message explains what the join is waiting for, or what went wrong.
	// +optional
	Message string `json:"message,omitempty"`

	// Failed is true once the join has given up. It starts again when the
	// spec, the kubeconfig or the annotation flotilla.oam.dev/retry changes.
	// +optional
	Failed bool `json:"failed,omitempty"`

	// Endpoint of the cluster's API server.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// CredentialsExpireAt is when the credentials in use expire. It is not set if they have no known expiry.
	// +optional
	CredentialsExpireAt *metav1.Time `json:"credentialsExpireAt,omitempty"`

	// Try is a digest of the spec, kubeconfig and retry annotation that the join is using. The join starts
	// again when it changes.
	// +optional
	Try string `json:"try,omitempty"`

	// StartedAt is when the current try started. The dnsTimeout is counted from this time.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// FailedAttempts is the number of failed attempts to reach the API server in the current try.
	// +optional
	FailedAttempts int32 `json:"failedAttempts,omitempty"`

	// NextAttemptAt is when the backoff after a failed attempt ends.
	// +optional
	NextAttemptAt *metav1.Time `json:"nextAttemptAt,omitempty"`

	// PassedChecks lists the checks that currently pass.
	// +optional
	// +listType=set
	PassedChecks []string `json:"passedChecks,omitempty"`
}

// ClusterRegistrationStatus is the observed state of a ClusterRegistration.
type ClusterRegistrationStatus struct {
	xpv1.ConditionedStatus `json:",inline"`

	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// ClusterUID is the UID of the joined cluster's kube-system namespace, or "unknown" if the credentials
	// are not allowed to read it. New credentials must be for the same cluster.
	// +optional
	ClusterUID string `json:"clusterUID,omitempty"`

	// +optional
	AtProvider ClusterRegistrationObservation `json:"atProvider,omitempty"`
}

// A ClusterRegistration joins a cluster to KubeVela. The cluster has the registration's name, and stays
// joined for as long as the registration exists.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={flotilla,crossplane,managed}
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'local'",message="the name local is reserved for the hub; choose another"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="a cluster's name has at most 63 characters"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Stage",type=string,JSONPath=`.status.atProvider.stage`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.atProvider.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterRegistration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterRegistrationSpec `json:"spec"`
	// +optional
	Status ClusterRegistrationStatus `json:"status,omitempty"`
}

// ClusterRegistrationList is a list of ClusterRegistrations.
// +kubebuilder:object:root=true
type ClusterRegistrationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterRegistration `json:"items"`
}
