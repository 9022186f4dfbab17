package helm

import (
	"cmp"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// maxTraffic limits the total size of all responses for one chart, such as the pages of a list of tags.
const maxTraffic = maxIndexSize + 2*MaxArchiveSize

// dialTimeout is the same as in http.DefaultTransport.
const dialTimeout = 30 * time.Second

// A connection sends the requests for one chart. It sends the credentials only to the server that the Application
// names, even if a request is redirected.
type connection struct {
	server      *url.URL
	credentials credentials
	cache       *cache
	blocked     addressRanges

	toServer, toOthers *http.Transport
	received           atomic.Int64
}

func connect(server *url.URL, c credentials, shared *cache, blocked addressRanges) *connection {
	return &connection{
		server: server, credentials: c, cache: shared, blocked: blocked, toServer: c.transport(blocked), toOthers: c.forOtherHosts().transport(blocked),
	}
}

func (c credentials) transport(blocked addressRanges) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: dialTimeout, Control: blocked.checkDial}).DialContext
	transport.TLSClientConfig = &tls.Config{RootCAs: c.authorities, Certificates: c.certificates, InsecureSkipVerify: c.skipVerify}
	return transport
}

func (c *connection) close() {
	c.toServer.CloseIdleConnections()
	c.toOthers.CloseIdleConnections()
}

// RoundTrip implements http.RoundTripper.
func (c *connection) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := c.blocked.checkHost(request.URL.Hostname()); err != nil {
		return nil, err
	}
	isRegistry := c.server.Scheme == schemeOCI
	// The registry client would fall back to plain HTTP for any private address.
	if isRegistry && request.URL.Scheme == "http" && !c.credentials.plainHTTP && !isLoopback(request.URL.Hostname()) {
		return nil, errPlainHTTP
	}
	transport := c.toOthers
	switch {
	case isRegistry && registryHost(request.URL.Host) == registryHost(c.server.Host):
		transport = c.toServer // The registry client logs in by itself.
	case origin(request.URL) == origin(c.server):
		transport, request = c.toServer, c.credentials.added(request)
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		response.Body = countedBody{response.Body, &c.received}
	}
	return response, err
}

func (c credentials) added(request *http.Request) *http.Request {
	request = request.Clone(request.Context())
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	} else if c.username != "" || c.password != "" {
		request.SetBasicAuth(c.username, c.password)
	}
	return request
}

func (c *connection) cacheKey(address *url.URL, part string) cacheKey {
	return cacheKey{credentials: c.credentials.fingerprint + " " + origin(c.server), url: address.String(), part: part}
}

func origin(address *url.URL) string {
	port := "443"
	if address.Scheme == "http" {
		port = "80"
	}
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

type countedBody struct {
	io.ReadCloser
	total *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.total.Add(int64(n)) > maxTraffic {
		return 0, errTraffic
	}
	return n, err
}
