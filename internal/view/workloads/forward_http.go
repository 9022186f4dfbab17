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

// serveHTTP gives each request the Host that the cluster's ingress routes by, which no browser would send.
func (f Forwarder) serveHTTP(ctx context.Context, port Port) error {
	remote := &url.URL{Scheme: "http", Host: port.Host}
	transport := &http.Transport{
		DisableCompression: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			// A connection outlasts the request that it was made for.
			tunnel, err := f.connect(ctx, port.Via)
			if err != nil {
				return nil, err
			}
			near, far := net.Pipe()
			go func() { f.tell(ctx, port, carry(ctx, far, tunnel)) }()
			return near, nil
		},
	}
	proxy := httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0), // It tells only of callers that have left.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(remote)
			r.Out.URL.RawQuery = r.In.URL.RawQuery // ReverseProxy drops what Go cannot parse.
			if r.In.Header.Get("Origin") == "http://"+r.In.Host {
				r.Out.Header.Set("Origin", remote.String())
			}
		},
		ModifyResponse: func(response *http.Response) error {
			// A redirect to the service's own host would lead away from the port.
			if to, err := url.Parse(response.Header.Get("Location")); err == nil && to.Scheme == remote.Scheme && to.Host == remote.Host {
				to.Host = port.listener.Addr().String()
				response.Header.Set("Location", to.String())
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			f.tell(r.Context(), port, err)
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

// onlyLocal keeps out a web page whose own name has been pointed at loopback. The service cannot, as it never sees that name.
func onlyLocal(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != loopback && host != "localhost" {
			http.Error(w, "ask for 127.0.0.1 or localhost; flotilla port-forward sets the service's own Host", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}
