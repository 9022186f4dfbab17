package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Check is one check of a clusterset-checks policy, planned for one cluster: it has its
// defaults, and its placeholders are filled in. Exactly one of its kinds is set.
type Check struct {
	Name string
	// Interval is the time between measurements.
	Interval time.Duration
	// Count is how many measurements must pass, and FailureLimit is how many may fail.
	Count, FailureLimit int
	// Limit describes a passing value for people, such as "at least 99% succeed".
	Limit string

	HTTP       *HTTPCheck
	Knative    *KnativeCheck
	Prometheus *PrometheusCheck
	Job        *JobCheck
}

// A CheckTarget is the Service, or the Knative Service, of a component on a cluster.
type CheckTarget struct {
	Namespace, Name string
	Knative         bool
	// Port is the port of a Service that is not a Knative Service.
	Port int32
}

// An HTTPCheck sends a GET request to a component.
type HTTPCheck struct {
	Target CheckTarget
	// Path starts with a slash, and may have a query.
	Path     string
	Status   int
	Contains string
}

// A KnativeCheck judges the requests that a Knative Service's new revision has served.
type KnativeCheck struct {
	Target CheckTarget
	// MinSuccessPercent and MaxLatencyP95 are zero if there is no such limit.
	MinSuccessPercent float64
	MaxLatencyP95     time.Duration
	// MinRequests is how many requests one measurement needs.
	MinRequests int
}

// A PrometheusCheck compares every series of a query's result with limits.
type PrometheusCheck struct {
	// Source is the name of a MetricSource, or "" for the cluster's own add-on.
	Source   string
	Query    string
	Min, Max *float64
}

// A JobCheck runs a container on the cluster, and passes if it succeeds.
type JobCheck struct {
	Namespace, Image string
	Command, Args    []string
	Env              map[string]string
	// ImagePullSecrets names Secrets in Namespace.
	ImagePullSecrets []string
	// Target is what the container's variable URL leads to. It is nil if the step has nothing to call.
	Target *CheckTarget
}

// needsUsers reports whether the check can have a result only while users reach the new revision.
func (c Check) needsUsers() bool { return c.Knative != nil || c.Prometheus != nil }

// A CheckOrder asks for measurements of a check at its interval, for as long as it is in a cluster's Order.
type CheckOrder struct {
	Check
	// ID identifies this run of the check on its cluster. Each turn and each traffic step has a new one.
	ID string
	// Since is when the run began. No sample from before then may count.
	Since time.Time
	// Result is what the record has of this run. Measuring continues from it after the controller has restarted.
	Result CheckResult
	// Awaited is true if the stage's wait is over, so that a fresh passing measurement could end the stage.
	Awaited bool
}

// A Verdict is the outcome of one measurement.
type Verdict string

// The verdicts. An inconclusive measurement, such as one without data, counts neither for nor against a check.
const (
	Inconclusive Verdict = ""
	WithinLimit  Verdict = "pass"
	OutsideLimit Verdict = "fail"
)

// A Measurement is one attempt at a check. It never contains the value of a Secret.
type Measurement struct {
	Verdict Verdict
	// Value is what was measured, for people. It is empty if the measurement is inconclusive.
	Value string
	// Numbers is Value for a plot.
	Numbers v1alpha1.CheckNumbers
	// Message is why the measurement is inconclusive, or adds detail to a failure.
	Message string
}

// A CheckResult sums up the measurements of one run of a check.
type CheckResult struct {
	Passes   int `json:"passes,omitempty"`
	Failures int `json:"failures,omitempty"`
	// Verdict, Value and JudgedAt are those of the last measurement that was conclusive.
	Verdict  Verdict   `json:"verdict,omitempty"`
	Value    string    `json:"value,omitempty"`
	JudgedAt time.Time `json:"judgedAt,omitzero"`
	// Message and MeasuredAt are those of the last measurement.
	Message    string    `json:"message,omitempty"`
	MeasuredAt time.Time `json:"measuredAt,omitzero"`
	// Samples are the latest conclusive measurements. The status keeps them, so the record has only the one that
	// failed a turn.
	Samples []v1alpha1.CheckSample `json:"samples,omitempty"`
}

// With returns the result after one more measurement.
func (r CheckResult) With(m Measurement, at time.Time) CheckResult {
	r.Message, r.MeasuredAt = Truncate(m.Message, maxCheckMessage), at
	switch m.Verdict {
	case Inconclusive:
		return r
	case WithinLimit:
		r.Passes++
	case OutsideLimit:
		r.Failures++
	}
	r.Verdict, r.Value, r.JudgedAt = m.Verdict, Truncate(m.Value, maxCheckValue), at
	sample := v1alpha1.CheckSample{CheckNumbers: m.Numbers, At: apiTime(at), Failed: m.Verdict == OutsideLimit}
	r.Samples = append(slices.Clip(lastN(r.Samples, maxSamples-1)), sample)
	return r
}

// The record and the status hold these for every check of every cluster in flight.
const maxCheckValue, maxCheckMessage = 100, 300

// Failed reports whether a run of the check has failed. It needs no more measurements then.
func (c Check) Failed(r CheckResult) bool { return r.Failures > c.FailureLimit }

// lacksData reports whether the check's source gave no result when it was last asked. That is not so for a job or
// a knative check, which may need several measurements for each result.
func (c Check) lacksData(r CheckResult) bool {
	return (c.HTTP != nil || c.Prometheus != nil) && r.MeasuredAt.After(r.JudgedAt)
}

// Passed reports whether a run of the check has passed so far. A later measurement can still fail it.
func (c Check) Passed(r CheckResult) bool {
	return !c.Failed(r) && r.Passes >= c.Count && r.Verdict == WithinLimit
}
