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
	"github.com/flotilla-oam/flotilla/internal/servingcert"
)

const (
	group, resource = "admission.autoscaling.openshift.io", "clusterresourceoverrides"
	// Path is where the webhook is served.
	Path = "/apis/" + group + "/v1/" + resource

	callTimeout = 10 * time.Second
	// drainTime is how long a Service may continue to send requests to a replica that is terminating.
	drainTime = 5 * time.Second
)

// Options configure a server. Exactly one of Service and DaemonSet must be set.
type Options struct {
	Namespace, ConfigMap string
	// Instance identifies this set of servers. They register only while the registration's annotation has the same
	// value.
	Instance string
	// Service is the name of the Service that the API server calls. The server then listens on all addresses.
	Service string
	// DaemonSet is the name of the server's DaemonSet. The server then listens on 127.0.0.1, and authorizes its
	// callers.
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
	// Listen first, so that a server whose port is taken never changes the registration.
	listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(o.Port)))
	if err != nil {
		return fmt.Errorf("%w; set another port", err)
	}
	defer func() { _ = listener.Close() }()
	rc, err := startReconciler(ctx, config, o)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:     routes(rc),
		TLSConfig:   &tls.Config{GetCertificate: rc.certificates.GetCertificate},
		ReadTimeout: callTimeout, WriteTimeout: 2 * callTimeout, MaxHeaderBytes: 64 << 10,
		// This is longer than the API server's idle timeout of 90 s, so that it never writes to a connection that is being
		// closed.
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

func startReconciler(ctx context.Context, config *rest.Config, o Options) (rc *reconciler, err error) {
	rc = &reconciler{Options: o, certificates: &servingcert.Keeper{SwitchAfter: o.CertificateLifetime / 8}}
	if rc.clients, err = newClients(config); err != nil {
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
	rc.config, errs[0] = watch(ctx, rc.clients.core, "configmaps", o.Namespace, o.ConfigMap, &corev1.ConfigMap{}, wake)
	rc.registration, errs[1] = watch(ctx, rc.clients.admission, registrations, "", RegistrationName, &registration{}, wake)
	rc.limitRanges, errs[2] = watch(ctx, rc.clients.core, "limitranges", "", "", &corev1.LimitRange{}, func() {})
	errs[3] = rc.issueCertificate(time.Now())
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	rc.settings.Store(&settings{})
	go rc.run(ctx, changed)
	return rc, nil
}

func routes(rc *reconciler) http.Handler {
	whenReady := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if rc.ready.Load() {
				next.ServeHTTP(w, r)
			} else {
				http.Error(w, "the server is starting; if that lasts, see its log", http.StatusServiceUnavailable)
			}
		})
	}
	ok := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	var review http.Handler = reviewer{
		settings: func() settings { return *rc.settings.Load() },
		limits: func(namespace string) (limits []overcommit.LimitRangeItem) {
			ranges, _ := rc.limitRanges.GetIndexer().ByIndex(cache.NamespaceIndex, namespace) // It fails only for an unknown index.
			for _, r := range ranges {
				limits = append(limits, overcommit.LimitsOf(r.(*corev1.LimitRange))...)
			}
			return limits
		},
		largeSlot: make(chan struct{}, 1),
	}
	if rc.Service == "" {
		review = requireAuthorization(rc.clients, review)
	}
	mux := http.NewServeMux()
	mux.Handle("POST "+Path, whenReady(review))
	mux.Handle("GET /readyz", whenReady(ok))
	mux.Handle("GET /healthz", ok)
	return mux
}
