package rollout

import (
	"slices"
	"strconv"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxSamples is the most measurements that the status has of one check on one cluster.
const maxSamples = 20

// seriesOf returns the latest measurements of a check in a stage, or nil if there are none. Those from before the
// controller restarted, or the turn failed, are only in the previous status.
func (f stageFacts) seriesOf(stage Stage, check Check, previous []v1alpha1.CheckStatus) *v1alpha1.CheckSeries {
	samples := slices.Concat(stage.Results[check.Name].Samples, f.Measured[f.checkID(stage, check)].Samples)
	for _, was := range previous {
		if was.Name == check.Name && was.Series != nil {
			samples = append(samples, was.Series.Samples...)
		}
	}
	result := f.resultOf(stage, check)
	samples = slices.DeleteFunc(samples, func(s v1alpha1.CheckSample) bool {
		return s.At.Unix() < stage.ChecksSince.Unix() || stage.FailedCheck != "" && s.At.After(result.JudgedAt)
	})
	if len(samples) == 0 || result.Verdict == Inconclusive {
		return nil
	}
	slices.SortStableFunc(samples, func(a, b v1alpha1.CheckSample) int { return a.At.Compare(b.At.Time) })
	samples = slices.CompactFunc(samples, func(a, b v1alpha1.CheckSample) bool { return a.At.Equal(&b.At) })
	series := &v1alpha1.CheckSeries{Samples: lastN(samples, maxSamples)}
	series.Min, series.Max = check.limits()
	return series
}

// limits returns the lowest and the highest numbers that pass a check.
func (c Check) limits() (lowest, highest v1alpha1.CheckNumbers) {
	if p := c.Prometheus; p != nil && p.Min != nil {
		lowest.Value = Decimal(*p.Min)
	}
	if p := c.Prometheus; p != nil && p.Max != nil {
		highest.Value = Decimal(*p.Max)
	}
	if k := c.Knative; k != nil && k.MinSuccessPercent > 0 {
		lowest.SuccessPercent = Decimal(k.MinSuccessPercent)
	}
	if k := c.Knative; k != nil && k.MaxLatencyP95 > 0 {
		highest.LatencyP95Milliseconds = Milliseconds(k.MaxLatencyP95)
	}
	return lowest, highest
}

// Decimal formats a number for v1alpha1.CheckNumbers.
func Decimal(number float64) string { return strconv.FormatFloat(number, 'g', -1, 64) }

// Milliseconds formats a duration for v1alpha1.CheckNumbers.
func Milliseconds(d time.Duration) string { return Decimal(float64(d) / float64(time.Millisecond)) }
