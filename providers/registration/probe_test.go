package registration

import (
	"crypto/tls"
	"io"
	"log"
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

func answering(status int) http.HandlerFunc {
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

func TestProbe(t *testing.T) {
	good, other := selfSigned(t, "127.0.0.1", time.Hour), selfSigned(t, "127.0.0.1", time.Hour)
	found := &version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3"}
	cases := map[string]struct {
		reason  string
		pair    keyPair
		handler http.HandlerFunc
		change  func(*httptest.Server, *credentials)
		// The message of want is a part of the one expected.
		want        *obstacle
		wantVersion *version.Info
	}{
		"Token": {reason: "A cluster that answers tells its version.", pair: good, handler: apiServer, wantVersion: found},
		"ClientCertificate": {
			reason: "A certificate is presented in place of a token.", pair: good, handler: apiServer, wantVersion: found,
			change: func(_ *httptest.Server, c *credentials) { c.token, c.cert, c.key = "", other.cert, other.key },
		},
		"ClosedPort": {
			reason: "The server may be yet to start.", pair: good, handler: apiServer,
			change: func(s *httptest.Server, _ *credentials) { s.Close() },
			want:   &obstacle{v1alpha1.StageTLS, notUp, "accepts no connection"},
		},
		"WrongCA": {
			reason: "Waiting will not change the CA.", pair: good, handler: apiServer,
			change: func(_ *httptest.Server, c *credentials) { c.ca = other.cert },
			want:   &obstacle{v1alpha1.StageTLS, lasting, "is not from the kubeconfig's CA"},
		},
		"NameNotInCertificate": {
			reason: "The message says which names would do.", pair: selfSigned(t, "127.0.0.2", time.Hour), handler: apiServer,
			want: &obstacle{v1alpha1.StageTLS, lasting, "valid for 127.0.0.2, not 127.0.0.1"},
		},
		"Expired": {
			reason: "An expired certificate needs a person.", pair: selfSigned(t, "127.0.0.1", -time.Hour), handler: apiServer,
			want: &obstacle{v1alpha1.StageTLS, lasting, "renew it"},
		},
		"RejectedToken": {
			reason: "An open /version does not prove the credentials.", pair: good, handler: apiServer,
			change: func(_ *httptest.Server, c *credentials) { c.token += "-revoked" },
			want:   &obstacle{v1alpha1.StageAPI, lasting, "rejects the credentials"},
		},
		"Forbidden": {
			reason: "Credentials that count as anonymous are no better.", pair: good, handler: answering(http.StatusForbidden),
			want: &obstacle{v1alpha1.StageAPI, lasting, "rejects the credentials"},
		},
		"Unavailable": {
			reason: "A server that is starting is tried again.", pair: good, handler: answering(http.StatusServiceUnavailable),
			want: &obstacle{v1alpha1.StageAPI, passing, "failed to answer"},
		},
		"NotKubernetes": {
			reason: "Answering 200 to everything is not enough.", pair: good, handler: answering(http.StatusOK),
			want: &obstacle{v1alpha1.StageAPI, passing, "failed to answer"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			server, c := serve(t, tc.pair, tc.handler)
			if tc.change != nil {
				tc.change(server, &c)
			}
			gotVersion, got := probe(t.Context(), c)
			if got != nil && strings.Contains(got.message, secretWord) {
				t.Errorf("the message quotes the token: %s", got.message)
			}
			if got != nil && tc.want != nil && strings.Contains(got.message, tc.want.message) {
				got.message = tc.want.message
			}
			if diff := cmp.Diff(tc.want, got, cmp.AllowUnexported(obstacle{})) + cmp.Diff(tc.wantVersion, gotVersion); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
