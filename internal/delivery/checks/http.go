package checks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"knative.dev/pkg/kmeta"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// httpTimeout allows for a Knative revision that starts from zero replicas.
	httpTimeout = 25 * time.Second
	// maxBodyMiB is how much of a body is searched.
	maxBodyMiB = 1
	// queue-proxy labels its metrics with the value of routeTagHeader. That lets a knative check tell an http check's requests from those of users.
	routeTagHeader, checkRouteTag = "Knative-Serving-Tag", "flotilla-check"
)

// activator holds the requests for a Knative revision that has no pod, and starts one.
var activator = Endpoint{Resource: "services", Namespace: "knative-serving", Name: "activator-service", Port: "80"}

// An httpMeasurer measures an http check.
type httpMeasurer struct {
	rollout.HTTPCheck
	cluster *Cluster
	tunnel  tunnel
	// revision is the Knative revision to call. It is looked up again only after an error.
	revision string
}

func newHTTP(run Run) Measurer {
	return &httpMeasurer{HTTPCheck: *run.HTTP, cluster: run.Cluster, tunnel: tunnel{cluster: run.Cluster, portNames: map[Endpoint]string{}}}
}

func (m *httpMeasurer) Measure(ctx context.Context) rollout.Measurement {
	ctx, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	response, err := m.call(ctx)
	if err != nil {
		m.revision = ""
	}
	return judgeResponse(m.HTTPCheck, response, err)
}

func (m *httpMeasurer) Cleanup(context.Context) error {
	m.tunnel.close()
	return nil
}

func (m *httpMeasurer) call(ctx context.Context) (Response, error) {
	target, err := parseTarget(m.Path)
	switch {
	case err != nil:
		return Response{}, err
	case m.Target.Knative:
		return m.callRevision(ctx, target)
	}
	return m.get(ctx, Endpoint{Resource: "services", Namespace: m.Target.Namespace, Name: m.Target.Name, Port: strconv.Itoa(int(m.Target.Port))}, target, nil)
}

// callRevision calls the new revision's own pods, or else the activator. The revision's public Service leads to
// either, but the API server does not proxy to the activator's pods from a Service in another namespace.
func (m *httpMeasurer) callRevision(ctx context.Context, target *url.URL) (Response, error) {
	if m.revision == "" {
		revision, err := m.cluster.newRevision(ctx, m.Target)
		if err != nil {
			return Response{}, err
		}
		m.revision = revision.name
	}
	pods := Endpoint{Resource: "services", Namespace: m.Target.Namespace, Name: kmeta.ChildName(m.revision, "-private"), Port: "80"}
	if response, err := m.get(ctx, pods, target, http.Header{routeTagHeader: {checkRouteTag}}); !errors.Is(err, errNoPod) {
		return response, err
	}
	response, err := m.get(ctx, activator, target, http.Header{
		"Knative-Serving-Namespace": {m.Target.Namespace}, "Knative-Serving-Revision": {m.revision}, routeTagHeader: {checkRouteTag},
	})
	switch {
	case errors.Is(err, errRedirected):
		return response, err
	case err != nil: // It is not wrapped, because a fault of the activator is no verdict on the revision.
		return response, fmt.Errorf("revision %s has no pod, and Knative's activator did not start one: %s", m.revision, err.Error())
	case response.Status >= http.StatusBadRequest && bytes.HasPrefix(response.Body, []byte("Error getting active endpoint: ")):
		return response, fmt.Errorf("revision %s has no pod, and Knative's activator does not know it yet", m.revision)
	}
	return response, nil
}

func (m *httpMeasurer) get(ctx context.Context, to Endpoint, target *url.URL, header http.Header) (Response, error) {
	if m.cluster.proxies(target.Path) {
		return m.cluster.Get(ctx, to, target.RequestURI(), header, maxBodyMiB<<20)
	}
	return m.tunnel.get(ctx, to, target, header, maxBodyMiB<<20)
}

// judgeResponse returns the measurement for the outcome of a request. It never quotes the body, which more people
// could read in a status than from the workload.
func judgeResponse(check rollout.HTTPCheck, response Response, err error) rollout.Measurement {
	status := "status " + strconv.Itoa(response.Status)
	switch wantsRedirect := check.Status/100 == 3; {
	case errors.Is(err, errRedirected) && wantsRedirect && check.Contains != "":
		return inconclusive("the hub does not pass on the body of a redirect; remove contains from the check")
	case errors.Is(err, errRedirected) && wantsRedirect:
		return rollout.Measurement{Verdict: rollout.WithinLimit, Value: "a redirect"}
	case errors.Is(err, errRedirected):
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: "a redirect", Message: err.Error()}
	case errors.Is(err, errRefused):
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: "connection refused", Message: err.Error()}
	case err != nil:
		return inconclusive("%v", err)
	case response.Status != check.Status:
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: status}
	case bytes.Contains(response.Body, []byte(check.Contains)):
		return rollout.Measurement{Verdict: rollout.WithinLimit, Value: status}
	}
	missing := rollout.Measurement{Verdict: rollout.OutsideLimit, Value: status + ", without the expected text"}
	if response.Truncated {
		missing.Message = fmt.Sprintf("only the first %d MiB of the body is searched", maxBodyMiB)
	}
	return missing
}
