package checks

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// requestHistograms are the histograms of queue-proxy that hold requests as users meet them. They include those
// that came through the activator, and leave out probes. The histogram of calls to the user's container would
// leave out the wait in the queue, and count a timeout as a success.
var requestHistograms = []struct {
	name, statusLabel string
	unit              time.Duration
}{
	{"http_server_request_duration_seconds", "http_response_status_code", time.Second},
	{"revision_request_latencies", "response_code", time.Millisecond}, // Before Knative 1.19.
}

// requestCounts counts the requests of one or more pods.
type requestCounts struct {
	total, failed int64
	// within has, for the upper bound of each bucket, how many requests took at most that long.
	within map[time.Duration]int64
}

// parseRequestCounts reads queue-proxy's metrics. They have no histogram until the first request.
func parseRequestCounts(exposition []byte) (requestCounts, error) {
	counts := requestCounts{within: map[time.Duration]int64{}}
	for _, histogram := range requestHistograms {
		families, err := new(expfmt.TextParser).TextToMetricFamilies(linesOfMetric(exposition, histogram.name))
		if err != nil {
			return counts, fmt.Errorf("its metrics are not in Prometheus's format: %w", err)
		}
		for _, series := range families[histogram.name].GetMetric() {
			n := int64(series.GetHistogram().GetSampleCount())
			counts.total += n
			if slices.ContainsFunc(series.GetLabel(), func(l *dto.LabelPair) bool {
				return l.GetName() == histogram.statusLabel && strings.HasPrefix(l.GetValue(), "5")
			}) {
				counts.failed += n
			}
			for _, bucket := range series.GetHistogram().GetBucket() {
				if bound := bucket.GetUpperBound(); !math.IsInf(bound, 1) {
					counts.within[time.Duration(math.Round(bound*float64(histogram.unit)))] += int64(bucket.GetCumulativeCount())
				}
			}
		}
	}
	return counts, nil
}

// linesOfMetric returns one metric of an exposition. Parsing the others would take most of a measurement's time.
func linesOfMetric(exposition []byte, name string) *bytes.Buffer {
	var kept bytes.Buffer
	for line := range bytes.Lines(exposition) {
		if bytes.HasPrefix(bytes.TrimPrefix(line, []byte("# TYPE ")), []byte(name)) {
			kept.Write(line)
		}
	}
	return &kept
}

// plus returns the requests of both.
func (c requestCounts) plus(other requestCounts) requestCounts {
	sum := requestCounts{c.total + other.total, c.failed + other.failed, map[time.Duration]int64{}}
	maps.Copy(sum.within, c.within)
	for bound, n := range other.within {
		sum.within[bound] += n
	}
	return sum
}

// since returns the requests that a pod has served since an earlier reading. If any
// count has fallen, queue-proxy has restarted, and all of its requests are new.
func (c requestCounts) since(earlier requestCounts) requestCounts {
	added := requestCounts{c.total - earlier.total, c.failed - earlier.failed, map[time.Duration]int64{}}
	fallen := added.failed < 0 || added.total < added.failed
	for bound, n := range c.within {
		added.within[bound] = n - earlier.within[bound]
		fallen = fallen || added.within[bound] < 0 || added.total < added.within[bound]
	}
	if fallen {
		return c
	}
	return added
}

// A latencyEstimate is a latency that is known to be in a bucket.
type latencyEstimate struct {
	// value assumes that the bucket's requests are spread evenly, as Prometheus does.
	value time.Duration
	// above and atMost are the bucket's bounds. Beyond the last bucket, only above is set.
	above, atMost time.Duration
}

// p95 estimates the latency that 95% of the requests are within. There must be at least one request.
func (c requestCounts) p95() latencyEstimate {
	rank := float64(c.total) * 95 / 100
	var above time.Duration
	var faster float64
	for _, bound := range slices.Sorted(maps.Keys(c.within)) {
		n := float64(c.within[bound])
		if n >= rank {
			return latencyEstimate{above + time.Duration(float64(bound-above)*(rank-faster)/(n-faster)), above, bound}
		}
		above, faster = bound, n
	}
	return latencyEstimate{above: above}
}
