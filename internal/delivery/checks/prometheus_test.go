package checks

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// vectorOf returns Prometheus's answer with one series for each value.
func vectorOf(values ...string) string {
	var series []string
	for i, value := range values {
		series = append(series, fmt.Sprintf(`{"metric": {"pod": "p%d"}, "value": [1, %q]}`, i, value))
	}
	return `{"status": "success", "data": {"resultType": "vector", "result": [` + strings.Join(series, ",") + `]}}`
}

func prometheusAnswer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}
}

// queryRun returns a run of a check whose value must be from 1 to 10, which began some time ago.
func queryRun(query string, age time.Duration) Run {
	var run Run
	run.Application.Namespace, run.Since = "shop", time.Now().Add(-age)
	run.Prometheus = &rollout.PrometheusCheck{Query: query, Min: new(1.0), Max: new(10.0)}
	return run
}

func measureOnAddOn(t *testing.T, run Run, addOn http.HandlerFunc) rollout.Measurement {
	api := http.NewServeMux()
	api.Handle("GET /api/v1/namespaces/observability/services/prometheus:9090/proxy/api/v1/query", addOn)
	run.Cluster = clusterServedBy(t, api)
	return New(run).Measure(t.Context())
}

func TestPrometheusVerdicts(t *testing.T) {
	passingWith := func(field string) string { return "{" + field + "," + vectorOf("5")[1:] }
	for name, c := range map[string]struct {
		status         int
		body           string
		verdict        rollout.Verdict
		value, message string
	}{
		"NearestToALimitIsShown": {200, vectorOf("5", "9.123456", "3"), rollout.WithinLimit, "9.123", ""},
		"LimitsAreIncluded":      {200, vectorOf("1", "10"), rollout.WithinLimit, "1", ""},
		"WorstSeriesFails":       {200, vectorOf("5", "0", "12345.6"), rollout.OutsideLimit, "12346", `{pod="p2"}`},
		"RoundingHidesNoFailure": {200, vectorOf("0.999999"), rollout.OutsideLimit, "0.999999", ""},
		"Scalar":                 {200, `{"status": "success", "data": {"resultType": "scalar", "result": [1, "2"]}}`, rollout.WithinLimit, "2", ""},
		"NaNHidesNoFailure":      {200, vectorOf("NaN", "11"), rollout.OutsideLimit, "11", ""},
		"HintIsNoWarning":        {200, passingWith(`"warnings": ["PromQL info: metric might not be a counter"]`), rollout.WithinLimit, "5", ""},
		"NaN":                    {status: 200, body: vectorOf("5", "NaN"), message: `gives NaN for {pod="p1"}`},
		"Infinity":               {status: 200, body: vectorOf("+Inf"), message: "gives +Inf"},
		"NoData":                 {status: 200, body: vectorOf(), message: "has no data"},
		"Warning":                {status: 200, body: passingWith(`"warnings": ["a store is down"]`), message: "may be partial; try the query there: a store is down"},
		"Partial":                {status: 200, body: passingWith(`"isPartial": true`), message: "partial result"},
		"TooLarge":               {status: 200, body: vectorOf("5") + strings.Repeat(" ", maxQueryResult), message: "larger than 1 MiB"},
		"NotPrometheus":          {status: 200, body: "<html>", message: "did not answer as Prometheus's query API does"},
		"NullSeries":             {status: 200, body: `{"status": "success", "data": {"resultType": "vector", "result": [null]}}`, message: "did not answer as"},
		"QueryFails":             {status: 422, body: `{"status": "error", "errorType": "execution", "error": "many-to-many"}`, message: "correct it: many-to-many"},
		"Down":                   {status: 503, body: vectorOf("5"), message: "status 503"},
		"Histogram": {status: 200, message: "gives a histogram", body: `{"status": "success", "data": {"resultType": "vector",
			"result": [{"metric": {}, "histogram": [1, {"count": "1", "sum": "1", "buckets": [[0, "1", "2", "1"]]}]}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			expectMeasured(t, measureOnAddOn(t, queryRun("up", time.Hour), prometheusAnswer(c.status, c.body)), c.verdict, c.value, c.message)
		})
	}
}

func TestPrometheusWithoutTheAddOn(t *testing.T) {
	got := measureOnAddOn(t, queryRun("up", time.Hour), func(w http.ResponseWriter, _ *http.Request) {
		answerAsAPIServer(w, apierrors.NewNotFound(schema.GroupResource{Resource: "services"}, "prometheus"))
	})
	expectMeasured(t, got, rollout.Inconclusive, "", "does not have the add-on prometheus")
}

func TestPrometheusReadsNoEarlierSample(t *testing.T) {
	passes := prometheusAnswer(http.StatusOK, vectorOf("5"))
	expectMeasured(t, measureOnAddOn(t, queryRun("rate(a[1h])", time.Minute), passes), rollout.Inconclusive, "", "until the check has run for 1h")
	expectMeasured(t, measureOnAddOn(t, queryRun("rate(a[1h])", time.Hour), passes), rollout.WithinLimit, "5", "")

	withLateSeries := func(late ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			switch query := r.FormValue("query"); {
			case strings.HasPrefix(query, "count(up unless last_over_time(up["):
				prometheusAnswer(http.StatusOK, vectorOf(late...))(w, r)
			case strings.HasPrefix(query, "sum((up and last_over_time(up["):
				passes(w, r)
			default:
				t.Errorf("the query %s is not limited to recent samples", query)
			}
		}
	}
	expectMeasured(t, measureOnAddOn(t, queryRun("sum(up)", time.Second), withLateSeries("1")), rollout.Inconclusive, "", "scrape the query's series again")
	expectMeasured(t, measureOnAddOn(t, queryRun("sum(up)", time.Second), withLateSeries()), rollout.WithinLimit, "5", "")
	expectMeasured(t, measureOnAddOn(t, queryRun("sum(up)", time.Minute), withLateSeries("1")), rollout.WithinLimit, "5", "")
}

// A sourceHub has the MetricSource central and, if secret is not nil, the Secret monitoring/login.
type sourceHub struct {
	client.Reader
	spec   v1alpha1.MetricSourceSpec
	secret map[string]string
}

func (h sourceHub) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if source, ok := into.(*v1alpha1.MetricSource); ok && key.Name == "central" {
		source.Spec = h.spec
		return nil
	}
	if secret, ok := into.(*corev1.Secret); ok && key.String() == "monitoring/login" && h.secret != nil {
		secret.Data = map[string][]byte{}
		for name, value := range h.secret {
			secret.Data[name] = []byte(value)
		}
		return nil
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func TestMetricSource(t *testing.T) {
	const password = "s3cret"
	api := http.NewServeMux()
	api.HandleFunc("GET /{path}/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
		user, given, _ := r.BasicAuth()
		header := r.Header.Get("Authorization")
		switch path := r.PathValue("path"); {
		case header != "Bearer "+password && (user != "flotilla" || given != password):
			http.Error(w, header, http.StatusUnauthorized)
		case path == "moved":
			http.Redirect(w, r, "/good/api/v1/query", http.StatusFound)
		case path == "error":
			prometheusAnswer(http.StatusBadRequest, fmt.Sprintf(`{"status": "error", "errorType": %q, "error": %[1]q}`, header))(w, r)
		case path == "warning":
			prometheusAnswer(http.StatusOK, fmt.Sprintf(`{"warnings": [%q], %s`, header, vectorOf("5")[1:]))(w, r)
		case path == "text":
			prometheusAnswer(http.StatusOK, header)(w, r)
		case path == "large":
			prometheusAnswer(http.StatusOK, vectorOf("5")+strings.Repeat(" ", maxQueryResult))(w, r)
		default:
			prometheusAnswer(http.StatusOK, vectorOf("5"))(w, r)
		}
	})
	server := httptest.NewTLSServer(api)
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	at := func(path string) func(*sourceHub, *Run) {
		return func(h *sourceHub, _ *Run) { h.spec.Address = server.URL + path }
	}
	allowing := func(namespaces ...string) func(*sourceHub, *Run) {
		return func(h *sourceHub, _ *Run) { h.spec.Namespaces = namespaces }
	}
	withSecret := func(data map[string]string) func(*sourceHub, *Run) {
		return func(h *sourceHub, _ *Run) { h.secret = data }
	}
	for name, c := range map[string]struct {
		change func(*sourceHub, *Run)
		// message is empty if the check passes.
		message string
	}{
		"Token":           {at("/good/"), ""},
		"Password":        {withSecret(map[string]string{"username": "flotilla", "password": password, "ca.crt": ca}), ""},
		"AllNamespaces":   {allowing("*"), ""},
		"NoNamespaces":    {allowing(), "does not allow the namespace shop"},
		"OtherNamespace":  {allowing("shop-2"), "does not allow the namespace shop"},
		"Missing":         {func(_ *sourceHub, r *Run) { r.Prometheus.Source = "other" }, "MetricSource other does not exist"},
		"MissingSecret":   {withSecret(nil), "cannot use the Secret monitoring/login"},
		"OtherKeys":       {withSecret(map[string]string{"bearer": password}), "none of the keys"},
		"OnlyPassword":    {withSecret(map[string]string{"password": password}), "only one of the keys"},
		"TwoCredentials":  {withSecret(map[string]string{"token": password, "username": "a", "password": password}), "both a token and a username"},
		"WrongToken":      {withSecret(map[string]string{"token": password + "2", "ca.crt": ca}), "status 401"},
		"TwoLineToken":    {withSecret(map[string]string{"token": password + "\n2", "ca.crt": ca}), "check its address and its Secret"},
		"UnknownCA":       {withSecret(map[string]string{"token": password}), "unknown authority"},
		"BrokenCA":        {withSecret(map[string]string{"ca.crt": password}), "correct ca.crt"},
		"Redirect":        {at("/moved"), "redirect"},
		"TooLarge":        {at("/large"), "larger than 1 MiB"},
		"EchoInAnError":   {at("/error"), "could not run the query"},
		"EchoInAWarning":  {at("/warning"), "may be partial"},
		"EchoInOtherText": {at("/text"), "did not answer as"},
	} {
		t.Run(name, func(t *testing.T) {
			hub := sourceHub{secret: map[string]string{"token": password + "\n", "ca.crt": ca}, spec: v1alpha1.MetricSourceSpec{
				Address: server.URL + "/good", Namespaces: []string{"shop"}, SecretRef: &v1alpha1.SecretReference{Namespace: "monitoring", Name: "login"},
			}}
			run := queryRun("up", time.Hour)
			run.Prometheus.Source = "central"
			c.change(&hub, &run)
			run.Hub = hub
			got := New(run).Measure(t.Context())
			if c.message == "" {
				expectMeasured(t, got, rollout.WithinLimit, "5", "")
			} else {
				expectMeasured(t, got, rollout.Inconclusive, "", c.message)
			}
			if strings.Contains(got.Message, password) {
				t.Errorf("the message has the credentials: %s", got.Message)
			}
		})
	}
}

func TestMetricSourceThatHangs(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	run := queryRun("up", time.Hour)
	run.Prometheus.Source, run.Hub = "central", sourceHub{spec: v1alpha1.MetricSourceSpec{Address: server.URL, Namespaces: []string{"shop"}}}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	expectMeasured(t, New(run).Measure(ctx), rollout.Inconclusive, "", "did not answer in time")
}
