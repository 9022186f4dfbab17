package registration

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/version"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// apiServer answers like Kubernetes, which shows its version to anyone.
func apiServer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Path == "/version":
		_, _ = io.WriteString(w, `{"major": "1", "minor": "34", "gitVersion": "v1.34.3"}`)
	case r.Header.Get("Authorization") != "Bearer "+secretWord && len(r.TLS.PeerCertificates) == 0:
		w.WriteHeader(http.StatusUnauthorized)
	default:
		_, _ = io.WriteString(w, `{"versions": ["v1"]}`)
	}
}

func respondWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// serve starts a server on loopback, and returns credentials that trust it.
func serve(t *testing.T, pair keyPair, handler http.HandlerFunc) (*httptest.Server, credentials) {
	t.Helper()
	certificate, err := tls.X509KeyPair(pair.cert, pair.key)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, credentials{endpoint: &url.URL{Scheme: "https", Host: server.Listener.Addr().String()}, ca: pair.cert, token: secretWord}
}

// closeConnections points credentials at a port that closes each connection at once.
func closeConnections(t *testing.T) func(*httptest.Server, *credentials) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return func(_ *httptest.Server, c *credentials) { c.endpoint.Host = listener.Addr().String() }
}

func TestDNSErrorWhileConnectingUsesNoAttempt(t *testing.T) {
	err := &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}}
	if got := connectionProblem(err, &url.URL{Host: "late.test"}, false); got.stage != v1alpha1.StageDNS || got.retry != waitForEndpoint {
		t.Errorf("want to wait at DNS, got %+v", got)
	}
}

func TestStableMessage(t *testing.T) {
	for text, want := range map[string]string{
		"read tcp 127.0.0.1:50412->127.0.0.1:443: read: connection reset":          "read tcp 127.0.0.1:443: read: connection reset",
		"expired: current time 2026-01-02T00:00:07Z is after 2026-01-01T00:00:00Z": "expired: after 2026-01-01T00:00:00Z",
	} {
		if got := stableMessage(errors.New(text)); got != want {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

func TestProbe(t *testing.T) {
	good, other := selfSigned(t, "127.0.0.1", time.Hour), selfSigned(t, "127.0.0.1", time.Hour)
	found := &version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3"}
	cases := map[string]struct {
		reason  string
		pair    keyPair
		handler http.HandlerFunc
		change  func(*httptest.Server, *credentials)
		proxied bool
		// The message of want is a part of the message and fix expected.
		want        *joinProblem
		wantVersion *version.Info
	}{
		"Token": {reason: "A reachable cluster reports its version.", pair: good, handler: apiServer, wantVersion: found},
		"ClientCertificate": {
			reason: "A certificate is presented in place of a token.", pair: good, handler: apiServer, wantVersion: found,
			change: func(_ *httptest.Server, c *credentials) { c.token, c.cert, c.key = "", other.cert, other.key },
		},
		"ClosedPort": {
			reason: "The server may be yet to start.", pair: good, handler: apiServer,
			change: func(s *httptest.Server, _ *credentials) { s.Close() },
			want:   problemAt(v1alpha1.StageTLS, waitForEndpoint, "does not accept connections"),
		},
		"WrongCA": {
			reason: "Waiting will not change the CA.", pair: good, handler: apiServer,
			change: func(_ *httptest.Server, c *credentials) { c.ca = other.cert },
			want:   problemAt(v1alpha1.StageTLS, failAtOnce, "is not from the kubeconfig's CA"),
		},
		"NameNotInCertificate": {
			reason: "The message says which names would do.", pair: selfSigned(t, "127.0.0.2", time.Hour), handler: apiServer,
			want: problemAt(v1alpha1.StageTLS, failAtOnce, "valid for 127.0.0.2, not 127.0.0.1"),
		},
		"Expired": {
			reason: "An expired certificate needs a person.", pair: selfSigned(t, "127.0.0.1", -time.Hour), handler: apiServer,
			want: problemAt(v1alpha1.StageTLS, failAtOnce, "renew it"),
		},
		"RejectedToken": {
			reason: "An open /version does not prove the credentials.", pair: good, handler: apiServer,
			change: func(_ *httptest.Server, c *credentials) { c.token += "-revoked" },
			want:   problemAt(v1alpha1.StageAPI, failAtOnce, "rejects the credentials"),
		},
		"Forbidden": {
			reason: "Credentials that count as anonymous are no better.", pair: good, handler: respondWith(http.StatusForbidden),
			want: problemAt(v1alpha1.StageAPI, failAtOnce, "rejects the credentials"),
		},
		"Unavailable": {
			reason: "A server that is starting is tried again.", pair: good, handler: respondWith(http.StatusServiceUnavailable),
			want: problemAt(v1alpha1.StageAPI, retryWithBackoff, "failed to respond"),
		},
		"ExpiredToken": {
			reason: "The message shows when rejected credentials expired.", pair: good, handler: apiServer,
			change: func(_ *httptest.Server, c *credentials) { c.token = jwt(`{"exp": 1000000000}`) },
			want:   problemAt(v1alpha1.StageAPI, failAtOnce, "which expired at 2001-09-09T01:46:40Z"),
		},
		"Dropped": {
			reason: "An API server that hangs up spends an attempt.", pair: good, handler: apiServer, change: closeConnections(t),
			want: problemAt(v1alpha1.StageTLS, retryWithBackoff, "the handshake with"),
		},
		"ProxyDrops": {
			reason: "A proxy hangs up until it has the route.", pair: good, handler: apiServer, change: closeConnections(t), proxied: true,
			want: problemAt(v1alpha1.StageTLS, waitForEndpoint, "does not complete the TLS handshake; have the load balancer or ingress pass TLS through"),
		},
		"ProxysOwnName": {
			reason: "A proxy without the route may present its default certificate.", pair: selfSigned(t, "127.0.0.2", time.Hour), handler: apiServer, proxied: true,
			want: problemAt(v1alpha1.StageTLS, waitForEndpoint, "does not cover 127.0.0.1"),
		},
		"ProxysOwnCA": {
			reason: "A proxy's default certificate may cover the name.", pair: good, handler: apiServer, proxied: true,
			change: func(_ *httptest.Server, c *credentials) { c.ca = other.cert },
			want:   problemAt(v1alpha1.StageTLS, waitForEndpoint, "is not from the kubeconfig's CA"),
		},
		"RejectedBehindProxy": {
			reason: "After a verified handshake, the answer is the API server's own.", pair: good, handler: respondWith(http.StatusUnauthorized), proxied: true,
			want: problemAt(v1alpha1.StageAPI, failAtOnce, "rejects the credentials"),
		},
		"NotKubernetes": {
			reason: "Answering 200 to everything is not enough.", pair: good, handler: respondWith(http.StatusOK),
			want: problemAt(v1alpha1.StageAPI, retryWithBackoff, "failed to respond"),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			server, c := serve(t, tc.pair, tc.handler)
			if tc.change != nil {
				tc.change(server, &c)
			}
			gotVersion, got := probe(t.Context(), c, tc.proxied)
			if got != nil && strings.Contains(got.message, secretWord) {
				t.Errorf("the message quotes the token: %s", got.message)
			}
			if got != nil && tc.want != nil && strings.Contains(got.message+"; "+got.fix, tc.want.message) {
				got.message, got.fix = tc.want.message, ""
			}
			if diff := cmp.Diff(tc.want, got, cmp.AllowUnexported(joinProblem{})) + cmp.Diff(tc.wantVersion, gotVersion); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
