package workloads

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"
)

// serveHTTP proxies requests to a Knative Service. It sets the Host header that the cluster's ingress routes by,
// because a browser sends the local address.
func (f Forwarder) serveHTTP(ctx context.Context, port Port) error {
	remote := &url.URL{Scheme: "http", Host: port.Host}
	transport := &http.Transport{
		DisableCompression: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			// Use the server's context, because a connection is reused after the request that opened it.
			tunnel, err := f.connect(ctx, port.Via)
			if err != nil {
				return nil, err
			}
			near, far := net.Pipe()
			go func() { f.logError(ctx, port, copyStreams(ctx, far, tunnel)) }()
			return near, nil
		},
	}
	proxy := httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0), // It would only log clients that disconnect.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(remote)
			r.Out.URL.RawQuery = r.In.URL.RawQuery // ReverseProxy drops what Go cannot parse.
			if r.In.Header.Get("Origin") == "http://"+r.In.Host {
				r.Out.Header.Set("Origin", remote.String())
			}
		},
		ModifyResponse: func(response *http.Response) error {
			// Rewrite a redirect to the Service's own host, so that the client stays on the local port.
			if to, err := url.Parse(response.Header.Get("Location")); err == nil && to.Scheme == remote.Scheme && to.Host == remote.Host {
				to.Host = port.listener.Addr().String()
				response.Header.Set("Location", to.String())
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			f.logError(r.Context(), port, err)
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	server := &http.Server{
		Handler: onlyLocal(&proxy), ReadHeaderTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer func() { _ = server.Close() }()
	return server.Serve(port.listener)
}

// onlyLocal refuses requests for other host names. This stops a web page whose name resolves to loopback (DNS
// rebinding). The Service cannot do this itself, because it never sees the original Host.
func onlyLocal(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != loopback && host != "localhost" {
			http.Error(w, "ask for 127.0.0.1 or localhost; flotilla port-forward sets the service's own Host", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}
