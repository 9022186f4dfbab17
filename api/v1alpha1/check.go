package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CheckState is the verdict of a check on one cluster.
// +kubebuilder:validation:Enum=Waiting;Running;Passed;Failed
type CheckState string

// The states of a check.
const (
	// CheckWaiting means that the check has no result, for example because its source has no data.
	CheckWaiting CheckState = "Waiting"
	// CheckRunning means that the check has a result, but needs more passing measurements.
	CheckRunning CheckState = "Running"
	CheckPassed  CheckState = "Passed"
	CheckFailed  CheckState = "Failed"
)

// CheckStatus is the state of one check of a clusterset-checks policy on one cluster.
type CheckStatus struct {
	// Name of the check.
	Name string `json:"name"`

	// State of the check.
	State CheckState `json:"state"`

	// Value is the last value that was measured, such as "status 500".
	// +optional
	Value string `json:"value,omitempty"`

	// Limit is what the value must be, such as "status 200".
	Limit string `json:"limit"`

	// Message explains why the check has no result, or adds detail to a failure.
	// +optional
	Message string `json:"message,omitempty"`

	// Passes counts the measurements that were within the limit, at the current traffic step.
	// +optional
	Passes int32 `json:"passes,omitempty"`

	// Failures counts those that were not.
	// +optional
	Failures int32 `json:"failures,omitempty"`
}

// TrafficStatus shows how a cluster splits the requests to its Knative Services.
type TrafficStatus struct {
	// Percent is the share of requests that the new revision gets.
	Percent int32 `json:"percent"`

	// NextStepAt is the earliest time at which the share rises, if the checks pass.
	// +optional
	NextStepAt *metav1.Time `json:"nextStepAt,omitempty"`
}

// CheckRecord is the result of one check for a revision, on the cluster where it did worst.
type CheckRecord struct {
	CheckStatus `json:",inline"`

	// Step is the name of the workflow step.
	Step string `json:"step"`

	// Cluster is the cluster that the result is from.
	Cluster string `json:"cluster"`

	// TrafficPercent is the traffic step that the result is from, if the rollout has traffic steps.
	// +optional
	TrafficPercent *int32 `json:"trafficPercent,omitempty"`
}
