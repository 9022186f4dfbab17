package checks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// clusterServedBy returns a Cluster whose API is a handler.
func clusterServedBy(t *testing.T, api http.Handler) *Cluster {
	t.Helper()
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	cluster, err := Connect(delivery.Hub{Config: &rest.Config{Host: server.URL}, Mapper: meta.NewDefaultRESTMapper(nil)}, fleet.Hub, kubevela.Identity{})
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func answerAsAPIServer(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

// expectMeasured compares a measurement's verdict and value, and looks for a part of its message.
func expectMeasured(t *testing.T, got rollout.Measurement, verdict rollout.Verdict, value, message string) {
	t.Helper()
	if got.Verdict != verdict || got.Value != value || !strings.Contains(got.Message, message) {
		t.Errorf("got %+v, want %+v", got, rollout.Measurement{Verdict: verdict, Value: value, Message: message})
	}
}

// A queueProxyPod is a pod of a Knative revision, with the histogram that queue-proxy has.
type queueProxyPod struct {
	corev1.Pod
	durations *prometheus.HistogramVec
	metrics   http.Handler
	closed    bool
}

func (p *queueProxyPod) start(at time.Time) {
	p.durations = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "http_server_request_duration_seconds", Buckets: []float64{.005, .01, .025, .05, .075, .1, .25, .5, .75, 1, 2.5, 5, 7.5, 10},
	}, []string{"http_response_status_code", "kn_route_tag"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(p.durations)
	p.metrics = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	p.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "queue-proxy", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(at)}},
	}}
}

func (p *queueProxyPod) serve(requests, status int, took time.Duration) {
	for range requests {
		p.durations.WithLabelValues(fmt.Sprint(status), "kn:disabled").Observe(took.Seconds())
	}
}

// A servingCluster has the Knative Service shop/web. A test changes it only between measurements.
type servingCluster struct {
	t *testing.T
	// mu is held by the test, except while it measures.
	mu       sync.RWMutex
	revision string
	pods     map[string]*queueProxyPod
	run      Run
	measurer Measurer
}

var checkBegan = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func newServingCluster(t *testing.T, check rollout.KnativeCheck) *servingCluster {
	c := &servingCluster{t: t, revision: "web-2", pods: map[string]*queueProxyPod{}}
	c.mu.Lock()
	api := http.NewServeMux()
	api.HandleFunc("GET /apis/serving.knative.dev/v1", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"kind": "APIResourceList", "groupVersion": "serving.knative.dev/v1", "resources": [{"name": "services", "kind": "Service", "namespaced": true}]}`)
	})
	api.HandleFunc("GET /apis/serving.knative.dev/v1/namespaces/shop/services/web", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"apiVersion": "serving.knative.dev/v1", "kind": "Service",
			"status": {"latestCreatedRevisionName": %q, "conditions": [{"type": "ConfigurationsReady", "status": "True"}]}}`, c.revision)
	})
	api.HandleFunc("GET /api/v1/namespaces/shop/pods", func(w http.ResponseWriter, r *http.Request) {
		list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
		for _, p := range c.pods {
			if r.FormValue("labelSelector") == "serving.knative.dev/revision="+p.Labels["serving.knative.dev/revision"] {
				list.Items = append(list.Items, p.Pod)
			}
		}
		_ = json.NewEncoder(w).Encode(list)
	})
	api.HandleFunc("GET /api/v1/namespaces/shop/pods/{pod}/proxy/metrics", func(w http.ResponseWriter, r *http.Request) {
		if p := c.pods[strings.TrimSuffix(r.PathValue("pod"), ":9091")]; p != nil && !p.closed {
			p.metrics.ServeHTTP(w, r)
			return
		}
		answerAsAPIServer(w, apierrors.NewServiceUnavailable("error trying to reach service: dial tcp 10.0.0.1:9091: connect: connection refused"))
	})
	check.Target = rollout.CheckTarget{Namespace: "shop", Name: "web", Knative: true}
	c.run.Knative, c.run.Since = &check, checkBegan
	c.run.Cluster = clusterServedBy(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.RLock()
		defer c.mu.RUnlock()
		w.Header().Set("Content-Type", "application/json")
		api.ServeHTTP(w, r)
	}))
	c.measurer = New(c.run)
	return c
}

// addPod adds a pod of the present revision, which starts the given time after the check began.
func (c *servingCluster) addPod(name string, after time.Duration) *queueProxyPod {
	p := &queueProxyPod{}
	p.Name, p.UID, p.Labels = name, types.UID(name), map[string]string{"serving.knative.dev/revision": c.revision}
	p.start(checkBegan.Add(after))
	c.pods[name] = p
	return p
}

func (c *servingCluster) expect(verdict rollout.Verdict, value, message string) {
	c.t.Helper()
	c.mu.Unlock()
	defer c.mu.Lock()
	expectMeasured(c.t, c.measurer.Measure(c.t.Context()), verdict, value, message)
}

var mostSucceed = rollout.KnativeCheck{MinSuccessPercent: 90, MinRequests: 10}

func TestKnativeJudgesEachNewRequestOnce(t *testing.T) {
	c := newServingCluster(t, mostSucceed)
	c.expect(rollout.Inconclusive, "", "revision web-2 has no running pods")

	old := c.addPod("old", -time.Minute)
	old.serve(50, 500, 0)
	c.expect(rollout.Inconclusive, "", "has served 0 of the 10 new requests")
	old.serve(6, 200, 0)
	c.expect(rollout.Inconclusive, "", "has served 6 of the 10 new requests")

	// The requests of a pod that has gone still count, and a new pod counts from zero.
	delete(c.pods, "old")
	young := c.addPod("young", time.Minute)
	young.serve(3, 404, 0)
	young.serve(1, 503, 0)
	c.expect(rollout.WithinLimit, "90% succeed (10 requests)", "")
	c.expect(rollout.Inconclusive, "", "has served 0 of")

	young.serve(10, 200, 0)
	young.serve(2, 500, 0)
	c.expect(rollout.OutsideLimit, "83.33% succeed (12 requests)", "2 of 12 requests got a 5xx status")
}

func TestKnativeHasNumbersToPlot(t *testing.T) {
	const limit = 250 * time.Millisecond
	check := rollout.KnativeCheck{MinSuccessPercent: 99, MaxLatencyP95: limit}
	for name, c := range map[string]struct {
		withinLimit int64
		want        v1alpha1.CheckNumbers
	}{
		"Fast": {100, v1alpha1.CheckNumbers{SuccessPercent: "100", LatencyP95Milliseconds: "250"}},
		"Slow": {0, v1alpha1.CheckNumbers{SuccessPercent: "100", LatencyP95Milliseconds: "251"}},
	} {
		requests := requestBatches{{total: 100, within: map[time.Duration]int64{limit: c.withinLimit}}}
		if got := judgeRequests(check, requests).Numbers; got != c.want {
			t.Errorf("%s: want %+v, got %+v", name, c.want, got)
		}
	}
}

func TestKnativeCountsFromZeroAfterQueueProxyRestarts(t *testing.T) {
	c := newServingCluster(t, mostSucceed)
	p := c.addPod("a", -time.Minute)
	p.serve(5, 500, 0)
	c.expect(rollout.Inconclusive, "", "has served 0 of")

	// No count has fallen, so only the pod's status shows this restart.
	p.start(checkBegan.Add(time.Minute))
	p.serve(5, 500, 0)
	p.serve(15, 200, 0)
	c.expect(rollout.OutsideLimit, "75% succeed (20 requests)", "")

	// The pod's status does not show this one yet.
	p.start(checkBegan.Add(time.Minute))
	p.serve(30, 200, 0)
	c.expect(rollout.WithinLimit, "100% succeed (30 requests)", "")
}

func TestKnativeDoesNotJudgeRequestsAgainAfterTheControllerRestarts(t *testing.T) {
	c := newServingCluster(t, mostSucceed)
	c.addPod("a", time.Minute).serve(10, 500, 0)
	c.expect(rollout.OutsideLimit, "0% succeed (10 requests)", "")

	c.run.Result.JudgedAt = checkBegan.Add(2 * time.Minute)
	c.measurer = New(c.run)
	c.expect(rollout.Inconclusive, "", "has served 0 of")
}

func TestKnativeJudgesOnlyTheNewRevision(t *testing.T) {
	c := newServingCluster(t, mostSucceed)
	c.addPod("a", time.Minute).serve(9, 500, 0)
	c.expect(rollout.Inconclusive, "", "has served 9 of")
	c.expect(rollout.Inconclusive, "", "has served 9 of")

	c.revision = "web-3"
	c.addPod("b", time.Minute).serve(10, 200, 0)
	c.expect(rollout.WithinLimit, "100% succeed (10 requests)", "")
}

func TestKnativeDoesNotPassWhileAPodCannotBeRead(t *testing.T) {
	c := newServingCluster(t, mostSucceed)
	a, b := c.addPod("a", time.Minute), c.addPod("b", -time.Minute)
	c.expect(rollout.Inconclusive, "", "has served 0 of")

	a.serve(10, 200, 0)
	b.serve(10, 500, 0)
	b.closed = true
	c.expect(rollout.Inconclusive, "", "pod b: its port 9091 is closed; set request-metrics-protocol to prometheus")
	b.closed = false
	c.expect(rollout.OutsideLimit, "50% succeed (20 requests)", "")

	b.closed = true
	a.serve(10, 500, 0)
	c.expect(rollout.OutsideLimit, "0% succeed (10 requests)", "")

	b.DeletionTimestamp = new(metav1.NewTime(checkBegan))
	a.serve(10, 200, 0)
	c.expect(rollout.WithinLimit, "100% succeed (10 requests)", "")
}

func TestKnativeLatency(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		limit, slow    time.Duration
		slowOf100      int
		verdict        rollout.Verdict
		value, message string
	}{
		"FivePercentMayBeSlow":  {300 * ms, time.Minute, 5, rollout.WithinLimit, "p95 1ms to 5ms", ""},
		"SixMayNot":             {300 * ms, 600 * ms, 6, rollout.OutsideLimit, "p95 501ms to 616ms", "6 of 100 requests took longer than 300ms"},
		"LimitAtABucketsEnd":    {500 * ms, 400 * ms, 100, rollout.WithinLimit, "p95 395ms to 500ms", ""},
		"LimitAtABucketsStart":  {250 * ms, 251 * ms, 6, rollout.OutsideLimit, "p95 251ms to 267ms", "took longer than 250ms"},
		"LimitInsideABucket":    {300 * ms, 400 * ms, 100, rollout.OutsideLimit, "p95 395ms to 500ms", "at least 50 of 100"},
		"NearABucketsEnd":       {489 * ms, 490 * ms, 100, rollout.OutsideLimit, "p95 490ms to 500ms", "took longer than 489ms"},
		"NearABucketsStart":     {300 * ms, 252 * ms, 100, rollout.WithinLimit, "p95 251ms to 284ms", ""},
		"EitherSideOfTheLimit":  {300 * ms, 260 * ms, 100, rollout.Inconclusive, "", "p95 is 251ms to 417ms, which may be over the limit; set maxLatencyP95 to 250ms or 500ms"},
		"BeyondTheBuckets":      {10 * time.Second, time.Minute, 100, rollout.OutsideLimit, "p95 10.001s to 14m3.334s", ""},
		"LimitBeyondTheBuckets": {30 * time.Second, time.Minute, 100, rollout.Inconclusive, "", "the most that Knative measures"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newServingCluster(t, rollout.KnativeCheck{MaxLatencyP95: c.limit, MinRequests: 100})
			p := cluster.addPod("a", time.Minute)
			p.serve(100-c.slowOf100, 200, ms)
			p.serve(c.slowOf100, 200, c.slow)
			if c.value != "" {
				c.value += " (100 requests)"
			}
			cluster.expect(c.verdict, c.value, c.message)
		})
	}
}

func TestKnativeLatencyOfFewRequestsAtATime(t *testing.T) {
	c := newServingCluster(t, rollout.KnativeCheck{MaxLatencyP95: 300 * time.Millisecond, MinRequests: 8})
	p := c.addPod("a", time.Minute)
	p.serve(4, 200, 260*time.Millisecond)
	c.expect(rollout.Inconclusive, "", "has served 4 of")
	p.serve(4, 200, 260*time.Millisecond)
	c.expect(rollout.WithinLimit, "p95 260ms to 290ms (8 requests)", "")
}

func TestKnativeLatencyBoundsHoldForAnyRequests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bounds := []time.Duration{100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond}
	for range 5000 {
		draw := func(from, span int) time.Duration { return time.Duration(from+random.IntN(span)) * time.Millisecond }
		limit, from, span := draw(1, 700), 1+random.IntN(600), 1+random.IntN(200)
		counts, slower := requestCounts{within: map[time.Duration]int64{bounds[0]: 0, bounds[1]: 0, bounds[2]: 0}}, int64(0)
		for range 1 + random.IntN(30) {
			took := draw(from, span)
			counts.total, counts.seconds = counts.total+1, counts.seconds+took.Seconds()
			for _, bound := range bounds {
				if took <= bound {
					counts.within[bound]++
				}
			}
			if took > limit {
				slower++
			}
		}
		if least, most := spreadOf(counts).slowerThan(limit); slower < least || most < slower {
			t.Fatalf("%d of %+v took longer than %s, but got %d to %d", slower, counts, limit, least, most)
		}
	}
}

func TestKnativeLeavesOutTheRequestsOfHTTPChecks(t *testing.T) {
	for way, target := range bothWays {
		for _, service := range []string{"shop/web-00002-private", "knative-serving/activator-service"} {
			t.Run(way+"/"+service, func(t *testing.T) {
				c := newServingCluster(t, mostSucceed)
				p := c.addPod("a", time.Minute)
				called := newJoinedCluster(t)
				called.runPod(t, service, func(_ http.ResponseWriter, r *http.Request) {
					p.durations.WithLabelValues("200", cmp.Or(r.Header.Get("Knative-Serving-Tag"), "kn:disabled")).Observe(0)
				})
				m := called.httpCheck(t, rollout.HTTPCheck{Target: c.run.Knative.Target, Path: target, Status: 200})
				for range 10 {
					expectOutcome(t, m.Measure(t.Context()), rollout.WithinLimit, "status 200", "")
				}
				c.expect(rollout.Inconclusive, "", "has served 0 of the 10")
				p.serve(8, 200, 0)
				p.serve(2, 500, 0)
				c.expect(rollout.OutsideLimit, "80% succeed (10 requests)", "")
			})
		}
	}
}

// The file is a part of what a real queue-proxy served after three probes and twenty requests. Four of those
// had the activator's header, one took 400ms, one got 404, two got 500, one lost its connection, and one timed out after 1s.
func TestRequestCountsOfARealQueueProxy(t *testing.T) {
	exposition, err := os.ReadFile("testdata/queue-proxy-1.21.txt")
	if err != nil {
		t.Fatal(err)
	}
	got, err := parseRequestCounts(exposition)
	if err != nil || got.total != 20 || got.failed != 4 || got.within[250*time.Millisecond] != 18 || got.within[time.Second] != 19 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRequestCountsOfOlderKnatives(t *testing.T) {
	got, err := parseRequestCounts([]byte(`# TYPE revision_request_latencies histogram
revision_request_latencies_bucket{response_code="200",le="300"} 7
revision_request_latencies_bucket{response_code="200",le="+Inf"} 8
revision_request_latencies_count{response_code="200"} 8
revision_request_latencies_bucket{response_code="502",le="300"} 2
revision_request_latencies_bucket{response_code="502",le="+Inf"} 2
revision_request_latencies_count{response_code="502"} 2
`))
	if err != nil || got.total != 10 || got.failed != 2 || got.within[300*time.Millisecond] != 9 {
		t.Errorf("got %+v, %v", got, err)
	}
}
