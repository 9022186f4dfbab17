package registration

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/flotilla-oam/flotilla/e2e/forwardtest"
)

func TestProbeThroughAProxy(t *testing.T) {
	// Nothing listens there. Only the proxy knows where the server is.
	const hidden = "127.0.0.9:6443"
	pair := selfSigned(t, "127.0.0.9", time.Hour)
	server, direct := serve(t, pair, apiServer)
	knowing := forwardtest.Proxy{hidden: server.Listener.Addr().String()}
	for name, c := range map[string]struct {
		proxy   http.Handler
		otherCA bool
		retry   retryPolicy
		want    string
	}{
		"Joins":    {proxy: knowing},
		"Refuses":  {proxy: forwardtest.Proxy{}, retry: waitForEndpoint, want: "does not connect to 127.0.0.9:6443 (status 403); check the address and the proxy's rules"},
		"Password": {proxy: respondWith(http.StatusProxyAuthRequired), retry: failAtOnce, want: "requires a valid user and password; put them in the kubeconfig's proxy-url"},
		"Down":     {retry: waitForEndpoint, want: "cannot be reached"},
		"WrongCA":  {proxy: knowing, otherCA: true, retry: failAtOnce, want: "is not from the kubeconfig's CA"},
	} {
		t.Run(name, func(t *testing.T) {
			through := direct
			through.endpoint = &url.URL{Scheme: "https", Host: hidden}
			through.proxy = &url.URL{Scheme: "http", Host: "127.0.0.1:0", User: url.UserPassword("me", secretWord)}
			if c.proxy != nil {
				proxy := httptest.NewServer(c.proxy)
				defer proxy.Close()
				through.proxy.Host = proxy.Listener.Addr().String()
			}
			if c.otherCA {
				through.ca = selfSigned(t, "127.0.0.9", time.Hour).cert
			}
			info, o := probe(t.Context(), through, false)
			if c.want == "" {
				if o != nil || info.Minor != "34" {
					t.Fatalf("got %v and %+v, want the version", info, o)
				}
			} else if o == nil || o.retry != c.retry || !strings.Contains(o.message+"; "+o.fix, c.want) || strings.Contains(o.message, secretWord) {
				t.Errorf("got %+v, want %q and no password", o, c.want)
			}
		})
	}
}

func TestTheProxyIsTheOneThatTheGatewayUses(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://controllers.test")
	t.Setenv("NO_PROXY", "other.test")
	gateways := &httpproxy.Config{HTTPSProxy: "http://gateways.test", NoProxy: ".svc,10.0.0.0/8"}
	for name, c := range map[string]struct {
		host       string
		kubeconfig *url.URL
		variables  *httpproxy.Config
		want       string
	}{
		"Gateways":       {"edge.test", nil, gateways, "gateways.test"},
		"Kubeconfigs":    {"shop.vcluster-shop.svc", &url.URL{Scheme: "http", Host: "kubeconfigs.test"}, gateways, "kubeconfigs.test"},
		"ExemptName":     {"shop.vcluster-shop.svc", nil, gateways, ""},
		"ExemptRange":    {"10.1.2.3:6443", nil, gateways, ""},
		"GatewayHasNone": {"edge.test", nil, &httpproxy.Config{}, ""},
	} {
		config := credentials{endpoint: &url.URL{Scheme: "https", Host: c.host}, proxy: c.kubeconfig, gatewayProxies: c.variables}.restConfig()
		if config.Proxy == nil {
			t.Fatalf("%s: the controller's own proxy would be used", name)
		}
		got := ""
		if proxy, _ := config.Proxy(nil); proxy != nil {
			got = proxy.Host
		}
		if got != c.want {
			t.Errorf("%s: got the proxy %q, want %q", name, got, c.want)
		}
	}
}
