package checks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// An Endpoint is a port of a Service or of a pod, which the API server's proxy can reach.
type Endpoint struct {
	// Resource is "services" or "pods".
	Resource        string
	Namespace, Name string
	// Port is a number or, for a Service, also a name.
	Port string
}

func (e Endpoint) String() string {
	kind := "Service"
	if e.Resource == "pods" {
		kind = "pod"
	}
	return fmt.Sprintf("port %s of %s %s/%s", e.Port, kind, e.Namespace, e.Name)
}

// validate returns an error unless each field is safe as a segment of a path.
func (e Endpoint) validate() error {
	for _, segment := range []string{e.Namespace, e.Name, e.Port} {
		if len(validation.IsDNS1123Subdomain(segment)) > 0 {
			return fmt.Errorf("cannot call %s, because %q is not a valid name", e, segment)
		}
	}
	return nil
}

// A Response is a workload's own answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Truncated is true if the body was longer than the limit.
	Truncated bool
}

// These errors say something about the workload. Each completes a sentence that starts with an Endpoint.
var (
	errNoPod    = errors.New("has no ready pod")
	errRefused  = errors.New("refuses connections; check the port that the container listens on")
	errNoAnswer = errors.New("did not answer in time; check its pods, and that no firewall keeps the API server from them")
	// The hub replaces every redirect from another cluster with an error, so its status is lost.
	errRedirected = errors.New("answered with a redirect, which is not followed")
)

// maxErrorBytes is enough for any error of an API server.
const maxErrorBytes = 16 << 10

// Get sends a GET request to an endpoint, and reads at most limit bytes of the answer. The target is a path with an
// optional query. An error means that the workload's answer is not known. Its text has the cause and the fix.
func (c *Cluster) Get(ctx context.Context, to Endpoint, target string, header http.Header, limit int64) (Response, error) {
	within, err := parseTarget(target)
	if err = errors.Join(err, to.validate()); err != nil {
		return Response{}, err
	}
	address := c.url("/api/v1/namespaces/" + to.Namespace + "/" + to.Resource + "/" + to.Name + ":" + to.Port + "/proxy" + within.Path)
	address.RawQuery = within.RawQuery
	response, err := c.send(ctx, address, header, max(limit, maxErrorBytes))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Response{}, fmt.Errorf("%s %w", to, errNoAnswer)
	case err != nil:
		return Response{}, c.explain(err)
	}
	if err := c.proxyError(ctx, to, response); err != nil {
		return Response{}, err
	}
	if int64(len(response.Body)) > limit {
		response.Body, response.Truncated = response.Body[:limit], true
	}
	return response, nil
}

// parseTarget returns a path and a query that cannot leave the prefix that they are appended to.
func parseTarget(target string) (*url.URL, error) {
	target, _, _ = strings.Cut(target, "#")
	parsed, err := url.ParseRequestURI(target)
	if err != nil || !strings.HasPrefix(target, "/") {
		return nil, fmt.Errorf("%q is not a valid path; start it with a slash, and write a percent sign as %%25", target)
	}
	query, err := url.ParseQuery(parsed.RawQuery)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the query of %q is not valid: %w", target, err)
	case query.Has("impersonate"):
		return nil, errors.New("the query has the parameter impersonate, which KubeVela's gateway reads itself; remove it")
	}
	// Each proxy decodes the path and resolves its dots, so that is done here first.
	cleaned := path.Clean(parsed.Path)
	if cleaned != "/" && strings.HasSuffix(parsed.Path, "/") {
		cleaned += "/"
	}
	return &url.URL{Path: cleaned, RawQuery: query.Encode()}, nil
}

// proxies reports whether the API server's proxy can deliver a path unchanged. KubeVela's
// gateway removes a trailing slash, so it cannot deliver "/" at all.
func (c *Cluster) proxies(path string) bool {
	return c.Name == fleet.Hub || !strings.HasSuffix(path, "/")
}

// url returns the URL for an unescaped path of the cluster's API.
func (c *Cluster) url(path string) *url.URL {
	return &url.URL{Scheme: c.server.Scheme, Host: c.server.Host, Path: strings.TrimSuffix(c.server.Path, "/") + path}
}

func (c *Cluster) send(ctx context.Context, address *url.URL, header http.Header, limit int64) (Response, error) {
	response, err := c.transport.RoundTrip(newRequest(ctx, address, header))
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = response.Body.Close() }()
	return readResponse(response, limit)
}

func newRequest(ctx context.Context, address *url.URL, header http.Header) *http.Request {
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"User-Agent": {"flotilla-check"}}}
	for name, values := range header {
		request.Header[name] = values
	}
	return request.WithContext(ctx)
}

func readResponse(response *http.Response, limit int64) (Response, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	size := int64(len(body))
	return Response{Status: response.StatusCode, Header: response.Header, Body: body[:min(size, limit)], Truncated: size > limit}, err
}

// proxyError returns an error if a response is not the workload's, but comes from an API server or from the
// gateway. Their errors differ only in their text.
func (c *Cluster) proxyError(ctx context.Context, to Endpoint, response Response) error {
	if response.Status < http.StatusBadRequest {
		return nil
	}
	var status metav1.Status
	if json.Unmarshal(response.Body, &status) == nil && status.Kind == "Status" && status.APIVersion == "v1" && status.Status == metav1.StatusFailure {
		status.Code = int32(response.Status) //nolint:gosec // It has three digits.
		return c.statusError(to, status)
	}
	text := string(response.Body)
	switch {
	case response.Status == http.StatusBadGateway && strings.HasPrefix(text, "the backend attempted to redirect this request"):
		return fmt.Errorf("%s %w", to, errRedirected)
	case response.Status == http.StatusTooManyRequests && strings.HasPrefix(text, "Too many requests, please try again later."):
		return errors.New("an API server has too many requests, and did not forward this one")
	case response.Status == http.StatusServiceUnavailable && strings.HasPrefix(text, cannotReach):
		return errors.New("the hub cannot reach KubeVela's cluster gateway; run flotilla doctor")
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain"):
		// The proxies' other errors are plain text like a workload's, but they also affect every other path.
		if control, err := c.send(ctx, c.url("/api"), nil, maxErrorBytes); err != nil || control.Status != http.StatusOK {
			return c.explain(fmt.Errorf("the request got status %d, but the cluster's API does not answer either", response.Status))
		}
	}
	return nil
}

// cannotReach starts the error of an API server that could not complete a proxied request.
const cannotReach = "error trying to reach service: "

// statusError never quotes the Status, because a workload can answer with one too.
func (c *Cluster) statusError(to Endpoint, status metav1.Status) error {
	cause, unreachable := strings.CutPrefix(status.Message, cannotReach)
	switch {
	case strings.HasPrefix(status.Message, "no endpoints available for service"):
		return fmt.Errorf("%s %w", to, errNoPod)
	case strings.HasPrefix(status.Message, "no service port"):
		return noSuchPort(to)
	case unreachable && strings.Contains(cause, "connection refused"):
		return fmt.Errorf("%s %w", to, errRefused)
	case unreachable && strings.Contains(cause, "timeout"):
		return fmt.Errorf("%s %w", to, errNoAnswer)
	case unreachable: // The cause may quote what the workload sent.
		return notHTTP(to)
	}
	err := &apierrors.StatusError{ErrStatus: status}
	switch {
	case apierrors.IsForbidden(err):
		err.ErrStatus.Message = fmt.Sprintf("the request to %s is forbidden, as it is if the identity cannot get %s/proxy", to, to.Resource)
	case apierrors.IsNotFound(err):
		err.ErrStatus.Message = fmt.Sprintf("%s was not found, or answered 404 as Kubernetes does; check that it exists, and the path", to)
	default:
		err.ErrStatus.Message = fmt.Sprintf("the request to %s got a Kubernetes error with status %d, from an API server or from the workload", to, status.Code)
	}
	return c.explain(err)
}

func notHTTP(to Endpoint) error {
	return fmt.Errorf("%s gave no complete answer; check that its pods are reachable, and serve plain HTTP on that port", to)
}

func noSuchPort(to Endpoint) error {
	return apierrors.NewBadRequest(to.String() + " does not exist; use a port that the Service has")
}
