package access

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	hubfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func grantedTo(user, name string, role v1alpha1.AccessRole, age time.Duration) *v1alpha1.ClusterAccess {
	return &v1alpha1.ClusterAccess{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: "1", CreationTimestamp: metav1.NewTime(time.Now().Add(-age))},
		Spec:       v1alpha1.ClusterAccessSpec{Cluster: "staging", Namespace: "shop", Role: role, User: user, TTL: metav1.Duration{Duration: time.Hour}},
		Status:     v1alpha1.ClusterAccessStatus{Phase: v1alpha1.AccessGranted, ServiceAccount: &v1alpha1.ServiceAccountRef{Namespace: "hub", Name: name}},
	}
}

// newTestProxy returns a proxy that trusts any caller's headers, in front of a cluster whose endpoint has a path
// prefix.
func newTestProxy(t *testing.T, cluster http.HandlerFunc, accesses ...client.Object) (proxy, client.Client) {
	server := httptest.NewUnstartedServer(cluster)
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	ca, err := cert.EncodeCertificates(server.Certificate())
	must(t, err)
	hub := hubfake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(accesses...).WithObjects(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SecretNamespace, Name: "staging", Labels: map[string]string{fleet.LabelCredentialType: "ServiceAccountToken"}},
		Data:       map[string][]byte{"endpoint": []byte(server.URL + "/staging"), "ca.crt": ca, "token": []byte("own")},
	}).Build()
	anyone, err := headerrequest.New([]string{"X-Remote-User"}, nil, nil)
	must(t, err)
	return proxy{hub: hub, clusters: connector{hub, &gateway.Proxies{Hub: hub}}, callers: anyone}, hub
}

func TestTheProxyActsOnlyAsTheAccess(t *testing.T) {
	live, expired, pending := grantedTo("dev", "live", "view", 0), grantedTo("dev", "expired", "view", time.Hour), grantedTo("dev", "pending", "view", 0)
	pending.Status.Phase = v1alpha1.AccessPending
	p, _ := newTestProxy(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.URL, " ", r.Header["Authorization"], r.Header["Impersonate-User"], r.Header["Impersonate-Group"], r.Header["X-Remote-Group"])
	}, live, expired, pending)
	const passed = " [Bearer own] [flotilla-access-1:dev] [] []"
	for name, c := range map[string]struct {
		user, path, want string
	}{
		"TheUser":    {"dev", Path(live) + "/api/v1/pods?watch=1", "/staging/api/v1/pods?watch=1" + passed},
		"TheAccount": {"system:serviceaccount:hub:live", Path(live) + "/api", "/staging/api" + passed},
		"DotSegment": {"dev", Path(live) + "/%2e%2e/prod/api", "/staging/prod/api" + passed},
		"Another":    {"admin", Path(live) + "/api", "it was not granted to admin"},
		"Nobody":     {"", Path(live) + "/api", `"code": 401`},
		"Expired":    {"dev", Path(expired) + "/api", "it has expired or been revoked"},
		"Pending":    {"dev", Path(pending) + "/api", `"code": 403`},
		"Unknown":    {"dev", Path(grantedTo("dev", "gone", "view", 0)) + "/api", `"code": 403`},
	} {
		t.Run(name, func(t *testing.T) {
			request, response := httptest.NewRequest(http.MethodGet, c.path, nil), httptest.NewRecorder()
			request.Header = http.Header{
				"X-Remote-User": {c.user}, "X-Remote-Group": {"system:masters"}, "Authorization": {"Bearer theirs"},
				"Impersonate-User": {"admin"}, "Impersonate-Group": {"system:masters"},
			}
			p.handler().ServeHTTP(response, request)
			if got := response.Body.String(); !strings.Contains(got, c.want) {
				t.Errorf("want %q, got %q", c.want, got)
			}
		})
	}
}

func TestOnlyTheHubMayAssertAUserName(t *testing.T) {
	a := grantedTo("dev", "live", "view", 0)
	p, _ := newTestProxy(t, func(http.ResponseWriter, *http.Request) { t.Error("the request was passed on") }, a)
	var err error
	p.callers, err = newFrontProxyAuthenticator(fake.NewSimpleClientset())
	must(t, err)
	request, response := httptest.NewRequest(http.MethodGet, "https://hub"+Path(a)+"/api", nil), httptest.NewRecorder()
	request.Header.Set("X-Remote-User", "dev")
	if p.handler().ServeHTTP(response, request); response.Code != http.StatusUnauthorized {
		t.Errorf("want 401, got %d", response.Code)
	}
}

func TestAShellWorksUntilItsAccessIsRevoked(t *testing.T) {
	a := grantedTo("dev", "live", "edit", 0)
	p, hub := newTestProxy(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n")
		_, _ = io.Copy(conn, conn)
		_ = conn.Close()
	}, a)
	front := httptest.NewServer(p.handler())
	defer front.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, front.URL+Path(a)+"/api/v1/namespaces/shop/pods/web/exec", nil)
	must(t, err)
	request.Header = http.Header{"X-Remote-User": {"dev"}, "Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}}
	response, err := front.Client().Do(request)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	shell, upgraded := response.Body.(io.ReadWriter)
	if !upgraded {
		t.Fatalf("the answer is %s", response.Status)
	}
	_, err = io.WriteString(shell, "ls\n")
	must(t, err)
	output := bufio.NewReader(shell)
	if echo, _ := output.ReadString('\n'); echo != "ls\n" {
		t.Fatalf("the echo is %q", echo)
	}
	must(t, hub.Delete(t.Context(), a))
	if _, err := output.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("want the end of the connection, got %v", err)
	}
}
