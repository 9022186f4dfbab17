package fakeknative

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"time"
)

// requestsPerSecond is the load that each revision's metrics report.
const requestsPerSecond = 50

// histograms has the one that a knative check reads, and others that bring the page to the size of a real one.
var histograms = []string{
	"http_server_request_duration_seconds", "http_server_request_body_size_bytes", "http_server_response_body_size_bytes",
	"http_client_request_duration_seconds", "http_client_request_body_size_bytes", "kn_serving_invocation_duration_seconds",
}

// bucketBounds are in seconds.
var bucketBounds = [...]float64{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, math.Inf(1)}

// served is what a pod has served until some time.
type served struct {
	until    time.Time
	requests int
	seconds  float64
	within   [len(bucketBounds)]int
}

// catchUp adds the requests since the last scrape. Their latency differs from one scrape to the next, but stays under
// 250 ms.
func (s served) catchUp(now time.Time) served {
	typical := 0.03 + 0.05*rand.Float64()
	for range int(min(now.Sub(s.until), time.Minute).Seconds() * requestsPerSecond) {
		latency := min(typical*math.Exp(0.3*rand.NormFloat64()), 0.2)
		s.requests, s.seconds = s.requests+1, s.seconds+latency
		for i, bound := range bucketBounds {
			if latency <= bound {
				s.within[i]++
			}
		}
	}
	s.until = now
	return s
}

const seriesLabels = `http_request_method="GET",http_response_status_code="200",network_protocol_name="http",network_protocol_version="1.1",` +
	`otel_scope_name="go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp",otel_scope_schema_url="",otel_scope_version="0.63.0",` +
	`server_address="web.default.svc.cluster.local",server_port="80",url_scheme="http"`

// serveMetrics answers as queue-proxy does for a revision whose requests are all quick and succeed.
func (p *Pods) serveMetrics(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.counts.Scrapes[r.PathValue("name")]++
	pod := r.PathValue("namespace") + "/" + r.PathValue("name")
	s := p.served[pod].catchUp(time.Now())
	p.served[pod] = s
	p.mu.Unlock()

	var page bytes.Buffer
	for _, name := range histograms {
		fmt.Fprintf(&page, "# TYPE %s histogram\n", name)
		for i, bound := range bucketBounds {
			fmt.Fprintf(&page, "%s_bucket{%s,le=\"%g\"} %d\n", name, seriesLabels, bound, s.within[i])
		}
		fmt.Fprintf(&page, "%[1]s_sum{%[2]s} %[3]g\n%[1]s_count{%[2]s} %[4]d\n", name, seriesLabels, s.seconds, s.requests)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	_, _ = page.WriteTo(w)
}
