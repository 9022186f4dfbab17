package registration

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// parseProxy returns nil for no proxy. Its error does not quote the URL, which may hold a password.
func parseProxy(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return nil, errors.New("its proxy-url is not an http://, https:// or socks5:// address; correct it, or remove it")
	}
	return proxy, nil
}

// withGatewayProxies returns credentials that reach their cluster through the same proxy as KubeVela's gateway.
func (e *external) withGatewayProxies(ctx context.Context, c credentials) (_ credentials, err error) {
	c.gatewayProxies, err = e.proxies.Read(ctx)
	return c, err
}

// effectiveProxy returns the proxy that the gateway uses for the cluster, or nil. The kubeconfig's proxy
// takes precedence over the gateway's variables. If those are unknown, the controller's own variables are
// used.
func (c credentials) effectiveProxy() *url.URL {
	switch {
	case c.proxy != nil:
		return c.proxy
	case c.gatewayProxies != nil:
		return proxyFor(c.gatewayProxies, c.endpoint)
	}
	return proxyFor(httpproxy.FromEnvironment(), c.endpoint)
}

func proxyFor(variables *httpproxy.Config, endpoint *url.URL) *url.URL {
	proxy, _ := variables.ProxyFunc()(endpoint) // It fails only for http:// in a CGI program.
	return proxy
}

// withProxy makes a client use the gateway's proxy, if the controller's own variables would select a different one.
func (c credentials) withProxy(config *rest.Config) *rest.Config {
	via, own := c.effectiveProxy(), proxyFor(httpproxy.FromEnvironment(), c.endpoint)
	if via == own || via != nil && own != nil && via.String() == own.String() {
		return config
	}
	config.Proxy = http.ProxyURL(via)
	// client-go does not reuse a transport that has a proxy set, so each poll would leave a connection open.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		if transport, is := next.(*http.Transport); is {
			transport.DisableKeepAlives = true
		}
		return next
	})
	return config
}

// A connectRefusedError is the status with which a proxy has refused a CONNECT.
type connectRefusedError int

func (r connectRefusedError) Error() string { return fmt.Sprintf("status %d", int(r)) }

// handshakeThrough tests the TLS handshake through a proxy. It sends a request without a token, because
// net/http opens a tunnel only for a request.
func handshakeThrough(ctx context.Context, proxy, endpoint *url.URL, config *tls.Config) error {
	config.ServerName = endpoint.Hostname() // The gateway expects this name of an https:// proxy too.
	transport := &http.Transport{
		Proxy: http.ProxyURL(proxy), TLSClientConfig: config, DisableKeepAlives: true,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return connectRefusedError(response.StatusCode)
			}
			return nil
		},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, endpoint.JoinPath("version").String(), nil)
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// proxyProblem explains why a proxy did not provide a connection. It returns nil for any other error.
func proxyProblem(err error, c credentials) *joinProblem {
	proxy := c.effectiveProxy()
	if proxy == nil {
		return nil
	}
	const stage = v1alpha1.StageTLS
	setting, bypass := "the kubeconfig's proxy-url", ""
	if c.proxy == nil {
		setting, bypass = "HTTPS_PROXY of KubeVela's gateway", fmt.Sprintf("add %s to NO_PROXY of KubeVela's gateway, ", c.endpoint.Hostname())
	}
	refusal, refused := errors.AsType[connectRefusedError](err)
	op, failed := errors.AsType[*net.OpError](err)
	switch {
	case refused && refusal == http.StatusProxyAuthRequired:
		return problemAt(stage, failAtOnce, "the proxy %s requires a valid user and password", proxy.Host).withFix("put them in " + setting)
	case refused || failed && op.Op == "socks connect":
		// Proxies do not agree on a status for a name that does not resolve yet.
		return problemAt(stage, waitForEndpoint, "the proxy %s does not connect to %s (%s)", proxy.Host, addressOf(c.endpoint), stableMessage(err)).
			withFix(bypass + "check the address and the proxy's rules, or raise dnsTimeout")
	case failed && op.Op == "proxyconnect":
		return problemAt(stage, waitForEndpoint, "the proxy %s cannot be reached (%s)", proxy.Host, stableMessage(op.Err)).withFix("check " + setting)
	}
	return nil
}
