package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An AccessRole is the level of access that a ClusterAccess grants in its namespace. To request a role, a
// user needs the verb create and the verb of the same name as the role on clusteraccesses.
// +kubebuilder:validation:Enum=view;edit
type AccessRole string

// The roles.
const (
	AccessView AccessRole = "view"
	AccessEdit AccessRole = "edit"
)

// MaxAccessTTL is the longest lifetime of a ClusterAccess. EKS does not issue tokens that last longer.
const MaxAccessTTL = 24 * time.Hour

// LabelAccessTo has the cluster's name. It is set on the Role and RoleBinding that a ClusterAccess creates
// in that cluster.
const LabelAccessTo = "flotilla.oam.dev/access-to"

// ClusterAccessSpec describes who gets which access, to which namespace, and for how long.
type ClusterAccessSpec struct {
	// Cluster is the name of a joined cluster.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Cluster string `json:"cluster"`

	// Namespace is the namespace of that cluster to grant access to.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// Role is the level of access: view or edit.
	Role AccessRole `json:"role"`

	// TTL is how long the access lasts, counted from its creation. The maximum is 24h.
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s') && duration(self) <= duration('24h')",message="must be a positive duration of at most 24h"
	TTL metav1.Duration `json:"ttl"`

	// User is the user who requests the access. The API server rejects any name except the caller's own.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	User string `json:"user"`
}

// AccessPhase shows whether a ClusterAccess can be used.
// +kubebuilder:validation:Enum=Pending;Granted;Refused
type AccessPhase string

// The phases. Refused is final, and may follow Granted.
const (
	AccessPending AccessPhase = "Pending"
	AccessGranted AccessPhase = "Granted"
	AccessRefused AccessPhase = "Refused"
)

// A ServiceAccountRef refers to a service account on the hub.
type ServiceAccountRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// ClusterAccessStatus is the observed state of a ClusterAccess. It contains no credentials.
type ClusterAccessStatus struct {
	// +optional
	Phase AccessPhase `json:"phase,omitempty"`

	// Message explains what the access is waiting for, or why it was refused.
	// +optional
	Message string `json:"message,omitempty"`

	// ExpiresAt is when the access expires. This object is then deleted.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// ServiceAccount is a service account that can use this access and has no other rights. The user may
	// request its tokens from the hub.
	// +optional
	ServiceAccount *ServiceAccountRef `json:"serviceAccount,omitempty"`
}

// A ClusterAccess gives a user access to one namespace of one cluster, through the hub, for a limited
// time. Delete it to revoke the access.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=flotilla
// +kubebuilder:printcolumn:name="User",type=string,JSONPath=`.spec.user`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name="Role",type=string,JSONPath=`.spec.role`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.expiresAt`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.message`
type ClusterAccess struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="an access cannot change; ask for another"
	Spec ClusterAccessSpec `json:"spec"`
	// +optional
	Status ClusterAccessStatus `json:"status,omitempty"`
}

// Expiry returns when the access expires.
func (a *ClusterAccess) Expiry() time.Time { return a.CreationTimestamp.Add(a.Spec.TTL.Duration) }

// HasEnded reports whether the access has expired or been revoked.
func (a *ClusterAccess) HasEnded(now time.Time) bool {
	return a.DeletionTimestamp != nil || !now.Before(a.Expiry())
}

// Usable reports whether the access is granted, and has neither expired nor been revoked.
func (a *ClusterAccess) Usable(now time.Time) bool {
	return a.Status.Phase == AccessGranted && a.Status.ServiceAccount != nil && !a.HasEnded(now)
}

// ClusterAccessList is a list of ClusterAccesses.
// +kubebuilder:object:root=true
type ClusterAccessList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterAccess `json:"items"`
}
