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

	// Series has the latest measurements at the current traffic step. It is left out of the history, and of
	// some clusters if many are being checked.
	// +optional
	Series *CheckSeries `json:"series,omitempty"`
}

// CheckSeries is a check's latest measurements, with the limits of their numbers.
type CheckSeries struct {
	// Min has the lowest numbers that pass.
	// +optional
	Min CheckNumbers `json:"min,omitzero"`

	// Max has the highest numbers that pass.
	// +optional
	Max CheckNumbers `json:"max,omitzero"`

	// Samples are the last twenty measurements that had a result, oldest first.
	// +listType=atomic
	Samples []CheckSample `json:"samples"`
}

// CheckSample is one measurement that had a result.
type CheckSample struct {
	CheckNumbers `json:",inline"`

	// At is when the measurement ended.
	At metav1.Time `json:"at"`

	// Failed is true if the measurement was outside a limit.
	// +optional
	Failed bool `json:"failed,omitempty"`
}

// CheckNumbers are the decimal numbers that a check measures. An http or job check has none.
type CheckNumbers struct {
	// Value is the result of a prometheus check's query.
	// +optional
	Value string `json:"value,omitempty"`

	// SuccessPercent is the share of requests that succeeded, in a knative check.
	// +optional
	SuccessPercent string `json:"successPercent,omitempty"`

	// LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
	// of that range which is nearer to the limit.
	// +optional
	LatencyP95Milliseconds string `json:"latencyP95Milliseconds,omitempty"`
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
