package fakeknative

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab/fakepods"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// serveInFrontOf registers a member at a server that answers for its pods, and passes every other request on.
// The API server itself cannot proxy to them, because it refuses loopback addresses.
func (p *Pods) serveInFrontOf(ctx context.Context, u *user.User, member string, config *rest.Config, logs http.Handler, fail context.CancelCauseFunc) error {
	server, err := url.Parse(config.Host)
	if err != nil {
		return err
	}
	apiServer := httputil.NewSingleHostReverseProxy(server)
	apiServer.ErrorLog = log.New(io.Discard, "", 0) // It would report each request that its caller gives up.
	if apiServer.Transport, err = rest.TransportFor(config); err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/", apiServer)
	routes.HandleFunc("GET /api/v1/namespaces/{namespace}/services/{name}/proxy"+HealthPath, p.serveHealth)
	routes.HandleFunc("GET /api/v1/namespaces/{namespace}/pods/{name}/proxy/metrics", p.serveMetrics)
	routes.Handle(fakepods.LogRoute, logs)

	authority, err := cert.NewPool(u.Path("pki", "ca.crt"))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(server.Hostname(), "0"))
	if err != nil {
		return err
	}
	front := &http.Server{
		Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: apiServer.ErrorLog,
		TLSConfig: &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authority},
	}
	context.AfterFunc(ctx, func() { _ = front.Close() })
	go func() { fail(front.ServeTLS(listener, u.Path("pki", "serving.crt"), u.Path("pki", "serving.key"))) }()

	var secret corev1.Secret
	if err := u.Hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: member}, &secret); err != nil {
		return err
	}
	secret.Data["endpoint"] = []byte("https://" + listener.Addr().String())
	return u.Hub.Update(ctx, &secret)
}
