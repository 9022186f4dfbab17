package fakeknative

import (
	"bytes"
	"fmt"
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

var bucketBounds = []string{"0.005", "0.01", "0.025", "0.05", "0.075", "0.1", "0.25", "0.5", "0.75", "1", "2.5", "5", "7.5", "10", "+Inf"}

const seriesLabels = `http_request_method="GET",http_response_status_code="200",network_protocol_name="http",network_protocol_version="1.1",` +
	`otel_scope_name="go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp",otel_scope_schema_url="",otel_scope_version="0.63.0",` +
	`server_address="web.default.svc.cluster.local",server_port="80",url_scheme="http"`

// serveMetrics answers as queue-proxy does for a revision whose requests are all quick and succeed.
func (p *Pods) serveMetrics(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.counts.Scrapes[r.PathValue("name")]++
	p.mu.Unlock()

	requests := int(time.Since(p.started).Seconds() * requestsPerSecond)
	var page bytes.Buffer
	for _, name := range histograms {
		fmt.Fprintf(&page, "# TYPE %s histogram\n", name)
		for _, bound := range bucketBounds {
			fmt.Fprintf(&page, "%s_bucket{%s,le=%q} %d\n", name, seriesLabels, bound, requests)
		}
		fmt.Fprintf(&page, "%[1]s_sum{%[2]s} %[3]g\n%[1]s_count{%[2]s} %[4]d\n", name, seriesLabels, float64(requests)/1000, requests)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	_, _ = page.WriteTo(w)
}
