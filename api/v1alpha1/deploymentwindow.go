package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DeploymentWindowSpec says when the members of some ClusterSets may start to change.
// +kubebuilder:validation:XValidation:rule="(has(self.allow) && size(self.allow) > 0) || (has(self.deny) && size(self.deny) > 0)",message="the window has no period; add one to allow or deny"
type DeploymentWindowSpec struct {
	// ClusterSets names the sets that the window applies to. It applies to each of their members,
	// however an Application selects that cluster.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=set
	ClusterSets []string `json:"clusterSets"`

	// Description says what the window is for. The status of a waiting cluster shows it.
	// +optional
	// +kubebuilder:validation:MaxLength=120
	Description string `json:"description,omitempty"`

	// Allow lists the periods in which the window is open. If it is empty, the window is open
	// at all times that Deny does not list.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	Allow []WindowPeriod `json:"allow,omitempty"`

	// Deny lists the periods in which the window is closed, even if Allow lists them too.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	Deny []WindowPeriod `json:"deny,omitempty"`
}

// A WindowPeriod either repeats, with a schedule and a duration, or happens once, between two dates.
// +kubebuilder:validation:XValidation:rule="has(self.schedule) != (has(self.from) || has(self.to))",message="set either schedule and duration, or from and to"
// +kubebuilder:validation:XValidation:rule="has(self.schedule) == has(self.duration)",message="set schedule and duration together"
type WindowPeriod struct {
	// Schedule is when the period starts, in cron format, such as "0 9 * * mon-fri".
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule,omitempty"`

	// Duration is how long the period lasts after each start, such as 8h or 1h30m. It is counted on the
	// local clock: 8h from 22:00 ends at 06:00, also in a night when summer time starts or ends.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+h|[0-9]+m|[0-9]+h[0-9]+m)(0s)?$')",message="use hours and minutes, such as 8h or 1h30m"
	Duration string `json:"duration,omitempty"`

	// From is the first day of the period, such as 2030-12-20, or the time at which it starts,
	// such as 2030-12-20T18:00. Without it, the period has already started.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2})?$')",message="use a date such as 2030-12-20 or a time such as 2030-12-20T18:00, and put the zone in timeZone"
	From string `json:"from,omitempty"`

	// To is the last day of the period, which is included, or the time at which it ends.
	// Without it, the period never ends.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2})?$')",message="use a date such as 2030-12-20 or a time such as 2030-12-20T18:00, and put the zone in timeZone"
	To string `json:"to,omitempty"`

	// TimeZone is the IANA name of the zone of the schedule or the dates, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// A DeploymentWindow limits when rollouts may start on the members of ClusterSets. A cluster may start only
// while every window of every set that it belongs to is open. Rollbacks and drift repair never wait.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=flotilla
// +kubebuilder:printcolumn:name="Sets",type=string,JSONPath=`.spec.clusterSets`
// +kubebuilder:printcolumn:name="Description",type=string,JSONPath=`.spec.description`
// +kubebuilder:printcolumn:name="Allow",type=string,JSONPath=`.spec.allow`,priority=1
// +kubebuilder:printcolumn:name="Deny",type=string,JSONPath=`.spec.deny`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DeploymentWindow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DeploymentWindowSpec `json:"spec"`
}

// DeploymentWindowList is a list of DeploymentWindows.
// +kubebuilder:object:root=true
type DeploymentWindowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DeploymentWindow `json:"items"`
}
