// Package server is the admission webhook that applies package overcommit's rules. It
// runs on any cluster of the fleet, and needs nothing there but the component's objects.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

const (
	group, resource = "admission.autoscaling.openshift.io", "clusterresourceoverrides"
	// Path is where the webhook is served.
	Path = "/apis/" + group + "/v1/" + resource

	callTimeout = 10 * time.Second
	// drainTime is how long a Service may go on sending requests to a replica that is ending.
	drainTime = 5 * time.Second
)

// Options say where a server runs. It has either a Service or a DaemonSet.
type Options struct {
	Namespace, ConfigMap string
	// Instance must be what the component has put on the registration.
	Instance string
	// With a Service, the server listens on all addresses.
	Service string
	// With a DaemonSet, it listens on 127.0.0.1 and checks its callers.
	DaemonSet           string
	Port                int
	CertificateLifetime time.Duration
}

func (o Options) host() string {
	if o.Service == "" {
		return "localhost"
	}
	return o.Service + "." + o.Namespace + ".svc"
}

func (o Options) endpoint() registrationv1.WebhookClientConfig {
	if o.Service == "" {
		return registrationv1.WebhookClientConfig{URL: new(fmt.Sprintf("https://%s:%d%s", o.host(), o.Port, Path))}
	}
	return registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: o.Namespace, Name: o.Service, Port: new(int32(443)), Path: new(Path)}}
}

// Run serves until the context ends. It leaves the registration in place, so the webhook fails closed.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	address := "127.0.0.1"
	if o.Service != "" {
		address = ""
	}
	// A server that cannot have its port must not touch the registration.
	listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(o.Port)))
	if err != nil {
		return fmt.Errorf("%w; set another port", err)
	}
	defer func() { _ = listener.Close() }()
	k, err := startKeeper(ctx, config, o)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:     routes(k),
		TLSConfig:   &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return k.certificate.Load(), nil }},
		ReadTimeout: callTimeout, WriteTimeout: 2 * callTimeout, MaxHeaderBytes: 64 << 10,
		// Longer than the API server's 90 s, so that it never writes to a connection as we close it.
		IdleTimeout: 2 * time.Minute,
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	if o.Service != "" {
		server.SetKeepAlivesEnabled(false)
		<-time.After(drainTime)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	return server.Shutdown(ctx)
}

func startKeeper(ctx context.Context, config *rest.Config, o Options) (k *keeper, err error) {
	k = &keeper{Options: o}
	if k.api, err = connect(config); err != nil {
		return nil, err
	}
	changed := make(chan struct{}, 1)
	wake := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	var errs [4]error
	k.config, errs[0] = watch(ctx, k.api.core, "configmaps", o.Namespace, o.ConfigMap, &corev1.ConfigMap{}, wake)
	k.registration, errs[1] = watch(ctx, k.api.admission, registrations, "", Registration, &registration{}, wake)
	k.limitRanges, errs[2] = watch(ctx, k.api.core, "limitranges", "", "", &corev1.LimitRange{}, func() {})
	k.identity.serving, errs[3] = issue(o.host(), time.Now(), o.CertificateLifetime)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	k.certificate.Store(k.identity.serving)
	k.settings.Store(&settings{})
	go k.run(ctx, changed)
	return k, nil
}

func routes(k *keeper) http.Handler {
	whenReady := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if k.ready.Load() {
				next.ServeHTTP(w, r)
			} else {
				http.Error(w, "the server is starting; if that lasts, see its log", http.StatusServiceUnavailable)
			}
		})
	}
	ok := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	var review http.Handler = reviewer{
		settings: func() settings { return *k.settings.Load() },
		limits: func(namespace string) (limits []overcommit.Limit) {
			ranges, _ := k.limitRanges.GetIndexer().ByIndex(cache.NamespaceIndex, namespace) // It fails only for an unknown index.
			for _, r := range ranges {
				limits = append(limits, overcommit.LimitsOf(r.(*corev1.LimitRange))...)
			}
			return limits
		},
		largeTurn: make(chan struct{}, 1),
	}
	if k.Service == "" {
		review = authorised(k.api, review)
	}
	mux := http.NewServeMux()
	mux.Handle("POST "+Path, whenReady(review))
	mux.Handle("GET /readyz", whenReady(ok))
	mux.Handle("GET /healthz", ok)
	return mux
}
