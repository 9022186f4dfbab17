package checks

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path"
)

// An Endpoint is a port of a Service or of a pod, which the API server's proxy can reach.
type Endpoint struct {
	// Resource is "services" or "pods".
	Resource        string
	Namespace, Name string
	// Port is a number or, for a Service, also a name.
	Port string
}

// A Response is a workload's own answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Truncated is true if the body was longer than the limit.
	Truncated bool
}

// Get sends a GET request to an endpoint, and reads at most limit bytes of the answer. The target is a path with an
// optional query. An error means that the workload did not answer. Its text has the cause and the fix.
func (c *Cluster) Get(ctx context.Context, to Endpoint, target string, header http.Header, limit int64) (Response, error) {
	parsed, err := url.ParseRequestURI(target)
	if err != nil {
		return Response{}, err
	}
	address := c.server.JoinPath("api/v1/namespaces", to.Namespace, to.Resource, to.Name+":"+to.Port, "proxy", path.Clean(parsed.Path))
	address.RawQuery = parsed.RawQuery
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return Response{}, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	return Response{response.StatusCode, response.Header, body[:min(int64(len(body)), limit)], int64(len(body)) > limit}, err
}
