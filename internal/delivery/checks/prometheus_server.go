package checks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	queryTimeout = 20 * time.Second
	// maxQueryResult is enough for some thousands of series.
	maxQueryResult = 1 << 20
)

// prometheusAddOn is the Service of a vCluster's add-on.
var prometheusAddOn = Endpoint{Resource: "services", Namespace: "observability", Name: "prometheus", Port: "9090"}

// A prometheusServer is a cluster's add-on or a MetricSource. It is the api.Client of Prometheus's library, whose own
// client reads answers of any size, and sends queries by POST, for which the service proxy asks more rights.
type prometheusServer struct {
	// name is the subject of messages about the server.
	name string
	// get sends a request for a path with a query. Its errors are ready to show.
	get func(ctx context.Context, target string) (Response, error)
	// knowsCredentials keeps the server's own words out of messages, since it might repeat the credentials in any encoding.
	knowsCredentials bool
}

func prometheusServerOf(ctx context.Context, run Run) (prometheusServer, error) {
	if run.Prometheus.Source != "" {
		return metricSourceServer(ctx, run.Hub, run.Prometheus.Source, run.Application.Namespace)
	}
	return prometheusServer{name: "the cluster's Prometheus", get: func(ctx context.Context, target string) (Response, error) {
		response, err := run.Cluster.Get(ctx, prometheusAddOn, target, nil, maxQueryResult)
		switch {
		case apierrors.IsNotFound(err):
			err = fmt.Errorf("cluster %s does not have the add-on prometheus; turn it on, or name a MetricSource as the check's source", run.Cluster.Name)
		case err != nil:
			err = fmt.Errorf("cannot reach the cluster's Prometheus: %w", err)
		}
		return response, err
	}}, nil
}

// query evaluates a query at the server's present time. A scalar is returned as one series without labels.
func (s prometheusServer) query(ctx context.Context, query string) (model.Vector, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	value, warnings, err := promv1.NewAPI(s).Query(ctx, query, time.Time{}, promv1.WithTimeout(queryTimeout))
	var unanswered unansweredError
	var refusal *promv1.Error
	switch {
	case errors.As(err, &unanswered):
		return nil, unanswered.error
	case errors.As(err, &refusal) && refusal.Type != promv1.ErrBadResponse:
		return nil, fmt.Errorf("%s could not run the query; try it there, and correct it%s", s.name, s.quote(refusal.Msg))
	case err != nil:
		return nil, s.notPrometheus()
	}
	// Some versions send hints about style as warnings.
	if i := slices.IndexFunc(warnings, func(w string) bool { return !strings.HasPrefix(w, "PromQL info") }); i >= 0 {
		return nil, fmt.Errorf("%s gave a warning, so the result may be partial; try the query there%s", s.name, s.quote(warnings[i]))
	}
	switch v := value.(type) {
	case *model.Scalar:
		return model.Vector{{Value: v.Value}}, nil
	case model.Vector:
		if !slices.Contains(v, nil) {
			return v, nil
		}
	}
	return nil, s.notPrometheus()
}

func (s prometheusServer) notPrometheus() error {
	return fmt.Errorf("%s did not answer as Prometheus's query API does; check its address", s.name)
}

// quote returns the server's own words for the end of a message, if they are safe to show.
func (s prometheusServer) quote(words string) string {
	if s.knowsCredentials {
		return ""
	}
	return ": " + words
}

// An unansweredError is an error of Do, as opposed to one that the library finds in an answer.
type unansweredError struct{ error }

// URL implements api.Client.
func (prometheusServer) URL(endpoint string, _ map[string]string) *url.URL {
	return &url.URL{Path: endpoint}
}

// Do implements api.Client.
func (s prometheusServer) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	if err := request.ParseForm(); err != nil {
		return nil, nil, err
	}
	response, err := s.get(ctx, request.URL.Path+"?"+request.Form.Encode())
	if err == nil {
		err = s.problemWith(response)
	}
	if err != nil {
		return nil, nil, unansweredError{err}
	}
	return &http.Response{StatusCode: response.Status, Body: http.NoBody}, response.Body, nil
}

// problemWith returns why a response is neither a whole result nor an error about the query.
func (s prometheusServer) problemWith(response Response) error {
	switch status := response.Status; {
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return nil
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%s refused the request with status %d; ask an administrator to check the credentials", s.name, status)
	case status/100 == 3:
		return fmt.Errorf("%s answered with a redirect, which checks do not follow; ask an administrator to check its address and credentials", s.name)
	case status != http.StatusOK:
		return fmt.Errorf("%s answered with status %d; check that it is running, and that its address is right", s.name, status)
	case response.Truncated:
		return fmt.Errorf("the result from %s is larger than %d MiB; aggregate it, for example with max() or sum()", s.name, maxQueryResult>>20)
	}
	// VictoriaMetrics marks a partial result with a field instead of a warning.
	var result struct{ IsPartial bool }
	if json.Unmarshal(response.Body, &result) == nil && result.IsPartial {
		return fmt.Errorf("%s gave a partial result; check that all of its storage is running", s.name)
	}
	return nil
}
