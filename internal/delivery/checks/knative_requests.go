package checks

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// requestHistograms are the histograms of queue-proxy that hold requests as users meet them. They include those
// that came through the activator, and leave out probes. The histogram of calls to the user's container would
// leave out the wait in the queue, and count a timeout as a success.
var requestHistograms = []struct {
	name, statusLabel, tagLabel string
	unit                        time.Duration
}{
	{"http_server_request_duration_seconds", "http_response_status_code", "kn_route_tag", time.Second},
	{"revision_request_latencies", "response_code", "route_tag", time.Millisecond}, // Before Knative 1.19.
}

// requestCounts counts the requests of one or more pods.
type requestCounts struct {
	total, failed int64
	// within has, for the upper bound of each bucket, how many requests took at most that long.
	within map[time.Duration]int64
	// seconds is how long they took together.
	seconds float64
}

// parseRequestCounts reads queue-proxy's metrics, without the requests of http checks. They have no histogram until the first request.
func parseRequestCounts(exposition []byte) (requestCounts, error) {
	counts := requestCounts{within: map[time.Duration]int64{}}
	for _, histogram := range requestHistograms {
		families, err := new(expfmt.TextParser).TextToMetricFamilies(linesOfMetric(exposition, histogram.name))
		if err != nil {
			return counts, fmt.Errorf("its metrics are not in Prometheus's format: %w", err)
		}
		for _, series := range families[histogram.name].GetMetric() {
			if labelValue(series, histogram.tagLabel) == checkRouteTag {
				continue
			}
			n := int64(series.GetHistogram().GetSampleCount())
			counts.total += n
			counts.seconds += series.GetHistogram().GetSampleSum() * histogram.unit.Seconds()
			if strings.HasPrefix(labelValue(series, histogram.statusLabel), "5") {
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

func labelValue(series *dto.Metric, name string) string {
	for _, label := range series.GetLabel() {
		if label.GetName() == name {
			return label.GetValue()
		}
	}
	return ""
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

// requestBatches has an entry for each reading of a pod that found new requests. They are
// not added up, because the fewer requests share a total time, the more it says about each.
type requestBatches []requestCounts

func (batches requestBatches) counts() (total, failed int64) {
	for _, batch := range batches {
		total, failed = total+batch.total, failed+batch.failed
	}
	return total, failed
}

// since returns the requests that a pod has served since an earlier reading. If any
// count has fallen, queue-proxy has restarted, and all of its requests are new.
func (c requestCounts) since(earlier requestCounts) requestCounts {
	added := requestCounts{c.total - earlier.total, c.failed - earlier.failed, map[time.Duration]int64{}, c.seconds - earlier.seconds}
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
