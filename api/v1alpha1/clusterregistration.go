package v1alpha1

import (
	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KubeconfigSecretRef locates a kubeconfig on the hub.
type KubeconfigSecretRef struct {
	// Namespace of the Secret.
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`

	// Name of the Secret.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Key that holds the kubeconfig.
	// +optional
	// +kubebuilder:default=kubeconfig
	Key string `json:"key,omitempty"`
}

// A CopiedSecret is a Secret of the hub that is kept copied inside a cluster.
type CopiedSecret struct {
	// Namespace of the Secret on the hub.
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`

	// Name of the Secret, and of its copies.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Namespaces of the cluster that get a copy. The default is Namespace.
	// A missing one is created and never deleted.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	Namespaces []string `json:"namespaces,omitempty"`
}

// ClusterRegistrationParameters say how to join a cluster.
type ClusterRegistrationParameters struct {
	// KubeconfigSecretRef locates the cluster's endpoint and credentials.
	// The Secret may appear later.
	KubeconfigSecretRef KubeconfigSecretRef `json:"kubeconfigSecretRef"`

	// ClusterSet is the set that the cluster joins.
	// +optional
	ClusterSet string `json:"clusterSet,omitempty"`

	// Labels to give the cluster.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// DNSTimeout is how long the endpoint may take to resolve and accept connections.
	// +optional
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration, such as 5m"
	DNSTimeout *metav1.Duration `json:"dnsTimeout,omitempty"`

	// Attempts is how often the API server may fail before the join does.
	// +optional
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	Attempts int32 `json:"attempts,omitempty"`

	// Proxied says that a load balancer or an ingress stands before the API server.
	// Until that has the route it may drop connections or show another's
	// certificate, so a failed handshake is waited out for DNSTimeout.
	// +optional
	Proxied bool `json:"proxied,omitempty"`

	// Secrets to keep copied inside the cluster. The registration is ready only
	// once they are there.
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

// ClusterRegistrationSpec is the wanted state of a ClusterRegistration.
type ClusterRegistrationSpec struct {
	ForProvider ClusterRegistrationParameters `json:"forProvider"`
}

// JoinStage is a step on the way to a joined cluster.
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

// ConditionCredentialsExpiring is true from 30 days before a cluster's credentials end.
const ConditionCredentialsExpiring = "CredentialsExpiring"

// ConditionPodsBlocked is on a vCluster's ClusterRegistration, and true, only while it is not
// ready and something on the hub is seen to stop its control plane or its add-ons' pods.
const ConditionPodsBlocked = "PodsBlocked"

// ClusterRegistrationObservation is how far a join has come.
type ClusterRegistrationObservation struct {
	// Stage that the join is at.
	// +optional
	Stage JoinStage `json:"stage,omitempty"`

	// Message says what is awaited or what went wrong.
	// +optional
	Message string `json:"message,omitempty"`

	// Failed is true once the join has given up. It starts again when the
	// spec, the kubeconfig or the annotation flotilla.oam.dev/retry changes.
	// +optional
	Failed bool `json:"failed,omitempty"`

	// Endpoint of the cluster's API server.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// CredentialsExpireAt is when the credentials in use end, if they tell.
	// +optional
	CredentialsExpireAt *metav1.Time `json:"credentialsExpireAt,omitempty"`

	// Try identifies the spec, kubeconfig and retry annotation being tried.
	// +optional
	Try string `json:"try,omitempty"`

	// StartedAt is when this try began. DNSTimeout counts from here.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// FailedAttempts counts the API server's failures in this try.
	// +optional
	FailedAttempts int32 `json:"failedAttempts,omitempty"`

	// NextAttemptAt is when the backoff after a failed attempt ends.
	// +optional
	NextAttemptAt *metav1.Time `json:"nextAttemptAt,omitempty"`

	// PassedChecks names the checks that pass.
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

	// ClusterUID is the UID of the joined cluster's namespace kube-system, or "unknown"
	// if its credentials may not read that. New credentials must lead to the same cluster.
	// +optional
	ClusterUID string `json:"clusterUID,omitempty"`

	// +optional
	AtProvider ClusterRegistrationObservation `json:"atProvider,omitempty"`
}

// A ClusterRegistration joins a cluster to KubeVela, under its own name, for
// as long as it exists.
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
