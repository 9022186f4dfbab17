package checks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/httpstream/spdy"
	"k8s.io/apimachinery/pkg/util/proxy"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A joinedCluster is a cluster behind the gateway. It proxies with the API server's own handler. Each of its
// Services has one pod of the same name.
type joinedCluster struct {
	*Cluster
	api *http.ServeMux
	// pods has the address behind each Service, by NAMESPACE/NAME. A Service that is missing has no pod.
	pods    sync.Map
	tunnels atomic.Int32
}

var serviceProxyPath = regexp.MustCompile(`^/api/v1/namespaces/([^/]+)/services/([^/]+):80/proxy(.*)$`)

func newJoinedCluster(t *testing.T) *joinedCluster {
	c := &joinedCluster{api: http.NewServeMux()}
	c.serveJSON("/api", `{}`)
	c.serveJSON("/api/v1/namespaces/{namespace}/services/{name}", `{"spec": {"ports": [{"name": "admin", "port": 81}, {"name": "http", "port": 80}]}}`)
	c.serveJSON("/apis/serving.knative.dev/v1", `{"resources": [{"name": "services", "kind": "Service", "namespaced": true}]}`)
	c.serveJSON("/apis/serving.knative.dev/v1/namespaces/shop/services/web", `{"apiVersion": "serving.knative.dev/v1", "kind": "Service",
		"metadata": {"namespace": "shop", "name": "web"}, "status": {"address": {"url": "http://web.shop.svc.example.test"},
		"latestCreatedRevisionName": "web-00002", "latestReadyRevisionName": "web-00002", "conditions": [{"type": "ConfigurationsReady", "status": "True"}]}}`)
	c.api.HandleFunc("/api/v1/namespaces/{namespace}/endpoints/{name}", c.serveEndpoints)
	c.api.HandleFunc("POST /api/v1/namespaces/{namespace}/pods/{name}/portforward", c.servePortForward)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path, r.URL.RawPath = path.Clean(strings.TrimPrefix(r.URL.Path, gateway.Path("a"))), "" // As the gateway does.
		if match := serviceProxyPath.FindStringSubmatch(r.URL.Path); match != nil {
			c.serveProxy(w, r, match[1]+"/"+match[2], match[3])
		} else {
			c.api.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(hub.Close)
	var err error
	if c.Cluster, err = Connect(delivery.Hub{Config: &rest.Config{Host: hub.URL}}, "a", kubevela.Identity{}); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *joinedCluster) serveJSON(pattern, body string) {
	c.api.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	})
}

func (c *joinedCluster) runPod(t *testing.T, service string, handler http.HandlerFunc) *httptest.Server {
	pod := httptest.NewServer(handler)
	t.Cleanup(pod.Close)
	c.pods.Store(service, pod.Listener.Addr().String())
	return pod
}

type statusResponder struct{}

func (statusResponder) Error(w http.ResponseWriter, _ *http.Request, err error) {
	refusal, _ := errors.AsType[*apierrors.StatusError](err)
	status := refusal.Status()
	status.Kind, status.APIVersion = "Status", "v1"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

func (c *joinedCluster) serveProxy(w http.ResponseWriter, r *http.Request, service, within string) {
	address, has := c.pods.Load(service)
	if !has {
		statusResponder{}.Error(w, r, apierrors.NewServiceUnavailable(fmt.Sprintf("no endpoints available for service %q", service)))
		return
	}
	handler := proxy.NewUpgradeAwareHandler(&url.URL{Host: address.(string), Path: within}, &http.Transport{DisableKeepAlives: true}, true, false, statusResponder{})
	handler.RejectForwardingRedirects = true // As the hub does.
	handler.ServeHTTP(w, r)
}

func (c *joinedCluster) serveEndpoints(w http.ResponseWriter, r *http.Request) {
	var endpoints corev1.Endpoints
	pod := &corev1.ObjectReference{Kind: "Pod", Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	if _, has := c.pods.Load(pod.Namespace + "/" + pod.Name); has {
		endpoints.Subsets = []corev1.EndpointSubset{{
			Addresses: []corev1.EndpointAddress{{TargetRef: pod}}, Ports: []corev1.EndpointPort{{Name: "admin", Port: 9090}, {Name: "http", Port: 8080}},
		}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(endpoints)
}

// servePortForward acts as the kubelet of a pod that listens only on port 8080.
func (c *joinedCluster) servePortForward(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	c.tunnels.Add(1)
	address, _ := c.pods.Load(r.PathValue("namespace") + "/" + r.PathValue("name"))
	var failures httpstream.Stream
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeError {
			failures = stream
			return nil
		}
		go func(failures httpstream.Stream) {
			<-replied
			defer func() { _, _ = stream.Close(), failures.Close() }()
			pod, err := net.Dial("tcp", address.(string))
			if err != nil || stream.Headers().Get(corev1.PortHeader) != "8080" {
				_, _ = io.WriteString(failures, "error forwarding port: connect: connection refused")
				return
			}
			go func() { _, _ = io.Copy(pod, stream); _ = pod.Close() }()
			_, _ = io.Copy(stream, pod)
		}(failures)
		return nil
	})
	<-connection.CloseChan()
}

var webService = rollout.CheckTarget{Namespace: "shop", Name: "web", Port: 80}

func (c *joinedCluster) httpCheck(t *testing.T, check rollout.HTTPCheck) Measurer {
	m := New(Run{CheckOrder: rollout.CheckOrder{Check: rollout.Check{HTTP: &check}}, Cluster: c.Cluster})
	t.Cleanup(func() { _ = m.Cleanup(context.Background()) })
	return m
}

// expectOutcome compares the verdict and the value, and expects the message to contain a text.
func expectOutcome(t *testing.T, got rollout.Measurement, verdict rollout.Verdict, value, saying string) {
	t.Helper()
	if got.Verdict != verdict || got.Value != value || !strings.Contains(got.Message, saying) || strings.Contains(got.Message, "private data") {
		t.Errorf("want the verdict %q, the value %q and a message with %q, got %+v", verdict, value, saying, got)
	}
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

// bothWays has a path that goes through the proxy, and one that needs a tunnel.
var bothWays = map[string]string{"Proxy": "/healthz", "Tunnel": "/"}

func TestAnHTTPCheckJudgesTheWorkloadsAnswer(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	}
	notHTTP := func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := w.(http.Hijacker).Hijack()
		_, _ = io.WriteString(connection, "private data\r\n\r\n")
		_ = connection.Close()
	}
	for name, c := range map[string]struct {
		pod           http.HandlerFunc
		stopped       bool
		verdict       rollout.Verdict
		value, saying string
	}{
		"Good":        {pod: answering(200, "hello"), verdict: rollout.WithinLimit, value: "status 200"},
		"Error":       {pod: answering(503, "hello private data"), verdict: rollout.OutsideLimit, value: "status 503"},
		"OtherText":   {pod: answering(200, "private data"), verdict: rollout.OutsideLimit, value: "status 200, without the expected text"},
		"EndlessBody": {pod: endless, verdict: rollout.OutsideLimit, value: "status 200, without the expected text", saying: "first 1 MiB"},
		"Refused":     {pod: answering(200, "hello"), stopped: true, verdict: rollout.OutsideLimit, value: "connection refused", saying: "port 80 of Service shop/web"},
		"NotHTTP":     {pod: notHTTP, saying: "plain HTTP"},
		"NoPod":       {saying: "has no ready pod"},
	} {
		for way, target := range bothWays {
			t.Run(name+way, func(t *testing.T) {
				cluster := newJoinedCluster(t)
				if c.pod != nil {
					if pod := cluster.runPod(t, "shop/web", c.pod); c.stopped {
						pod.Close()
					}
				}
				m := cluster.httpCheck(t, rollout.HTTPCheck{Target: webService, Path: target, Status: 200, Contains: "hello"})
				expectOutcome(t, m.Measure(t.Context()), c.verdict, c.value, c.saying)
			})
		}
	}
}

func TestAWorkloadThatHangsNeverPasses(t *testing.T) {
	for way, target := range bothWays {
		t.Run(way, func(t *testing.T) {
			cluster := newJoinedCluster(t)
			cluster.runPod(t, "shop/web", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			m := cluster.httpCheck(t, rollout.HTTPCheck{Target: webService, Path: target, Status: 200})
			expectOutcome(t, m.Measure(ctx), rollout.Inconclusive, "", "did not answer in time")
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	cluster := newJoinedCluster(t)
	elsewhere := cluster.runPod(t, "shop/other", func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	cluster.runPod(t, "shop/web", http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP)
	for target, value := range map[string]string{"/old": "a redirect", "/": "status 302"} {
		for status, verdict := range map[int]rollout.Verdict{200: rollout.OutsideLimit, 302: rollout.WithinLimit} {
			m := cluster.httpCheck(t, rollout.HTTPCheck{Target: webService, Path: target, Status: status})
			expectOutcome(t, m.Measure(t.Context()), verdict, value, "")
		}
	}
}

func TestEveryPathStaysWithTheWorkload(t *testing.T) {
	cluster := newJoinedCluster(t)
	cluster.runPod(t, "shop/web", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "<"+r.RequestURI+">") })
	for target, want := range map[string]string{
		"/":                         "/",
		"/docs/?q=a b#top":          "/docs/?q=a+b",
		"/search?q=a%26b":           "/search?q=a%26b",
		"/../../../secrets":         "/secrets",
		"/%2e%2e/%2E%2E%2fsecrets":  "/secrets",
		"/%252e%252e/secrets":       "/%252e%252e/secrets",
		"/a/..":                     "/",
		"//example.test/../secrets": "/secrets",
	} {
		m := cluster.httpCheck(t, rollout.HTTPCheck{Target: webService, Path: target, Status: 200, Contains: "<" + want + ">"})
		if got := m.Measure(t.Context()); got.Verdict != rollout.WithinLimit {
			t.Errorf("%s did not reach the workload as %s: %+v", target, want, got)
		}
	}
	for target, saying := range map[string]string{"http://example.test/": "not a valid path", "/%zz": "not a valid path", "/a?impersonate=true": "remove it"} {
		m := cluster.httpCheck(t, rollout.HTTPCheck{Target: webService, Path: target, Status: 200})
		expectOutcome(t, m.Measure(t.Context()), rollout.Inconclusive, "", saying)
	}
	m := cluster.httpCheck(t, rollout.HTTPCheck{Target: rollout.CheckTarget{Namespace: "shop", Name: "../secrets/web", Port: 80}, Path: "/a", Status: 200})
	expectOutcome(t, m.Measure(t.Context()), rollout.Inconclusive, "", "not a valid name")
}

func TestAFaultOnTheWayIsNoVerdict(t *testing.T) {
	const status = `{"kind": "Status", "apiVersion": "v1", "status": "Failure", `
	for name, c := range map[string]struct {
		code         int
		body, saying string
	}{
		"NoRight":        {403, status + `"code": 403, "reason": "Forbidden", "message": "cannot get services/proxy"}`, "cannot get services/proxy; allow that"},
		"NoGatewayRight": {403, status + `"code": 403, "reason": "Forbidden", "details": {"kind": "clustergateways"}}`, "clustergateways/proxy"},
		"ClusterDown":    {500, status + `"code": 500, "message": "dial tcp: connection refused"}`, "flotilla cluster list"},
		"GatewayDown":    {503, "error trying to reach service: connection refused", "flotilla doctor"},
		"GatewayGone":    {404, "404 page not found", "does not answer either"},
		"Busy":           {429, "Too many requests, please try again later.", "too many requests"},
	} {
		t.Run(name, func(t *testing.T) {
			hub := httptest.NewServer(answering(c.code, c.body))
			defer hub.Close()
			cluster, err := Connect(delivery.Hub{Config: &rest.Config{Host: hub.URL}}, "a", kubevela.Identity{})
			if err != nil {
				t.Fatal(err)
			}
			// The check expects this very status, so taking it for the workload's would pass.
			m := (&joinedCluster{Cluster: cluster}).httpCheck(t, rollout.HTTPCheck{Target: webService, Path: "/healthz", Status: c.code})
			expectOutcome(t, m.Measure(t.Context()), rollout.Inconclusive, "", c.saying)
		})
	}
}

func TestAWorkloadsKubernetesStatusIsNotQuoted(t *testing.T) {
	for code, saying := range map[int]string{400: "status 400", 403: "forbidden", 404: "not found", 500: "status 500"} {
		cluster := newJoinedCluster(t)
		cluster.runPod(t, "shop/web", answering(code, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": "private data", "reason": "private data"}`))
		m := cluster.httpCheck(t, rollout.HTTPCheck{Target: webService, Path: "/healthz", Status: 200})
		expectOutcome(t, m.Measure(t.Context()), rollout.Inconclusive, "", saying)
	}
}

func TestTheNewKnativeRevisionIsCalledFromZeroReplicas(t *testing.T) {
	for way, target := range bothWays {
		t.Run(way, func(t *testing.T) {
			cluster := newJoinedCluster(t)
			m := cluster.httpCheck(t, rollout.HTTPCheck{Target: rollout.CheckTarget{Namespace: "shop", Name: "web", Knative: true}, Path: target, Status: 200})
			cluster.runPod(t, "knative-serving/activator-service", answering(200, "")).Close()
			expectOutcome(t, m.Measure(t.Context()), rollout.Inconclusive, "", "activator")

			cluster.runPod(t, "knative-serving/activator-service", func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Knative-Serving-Namespace") != "shop" || r.Header.Get("Knative-Serving-Revision") != "web-00002" {
					w.WriteHeader(http.StatusNotFound)
				}
			})
			expectOutcome(t, m.Measure(t.Context()), rollout.WithinLimit, "status 200", "")

			cluster.runPod(t, "shop/web-00002-private", answering(500, ""))
			expectOutcome(t, m.Measure(t.Context()), rollout.OutsideLimit, "status 500", "")
		})
	}
}

func TestMeasurementsShareATunnel(t *testing.T) {
	cluster := newJoinedCluster(t)
	cluster.runPod(t, "shop/web", answering(200, ""))
	m := cluster.httpCheck(t, rollout.HTTPCheck{Target: webService, Path: "/", Status: 200})
	for range 3 {
		ctx, cancel := context.WithCancel(t.Context())
		expectOutcome(t, m.Measure(ctx), rollout.WithinLimit, "status 200", "")
		cancel()
	}
	if got := cluster.tunnels.Load(); got != 1 {
		t.Errorf("%d tunnels were opened, want 1", got)
	}
}
