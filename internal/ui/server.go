package ui

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

//go:embed assets
var assets embed.FS

// A Server serves the web view on a loopback port.
type Server struct {
	Sources
	listener  net.Listener
	guard     guard
	root      link
	templates *template.Template
	// user is the last known name of the user, so that a new page need not wait for it.
	user atomic.Pointer[string]
}

// Listen opens a port on 127.0.0.1, or any free one if port is 0, and chooses a token.
func Listen(port int, sources Sources) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	root := rootLink(token)
	return &Server{
		Sources:   sources,
		listener:  listener,
		guard:     guard{token, loopbackHosts(listener.Addr().(*net.TCPAddr).Port)},
		root:      root,
		templates: parseTemplates(root),
	}, nil
}

// Link returns the URL of the first page. Whoever has it can act with the user's rights.
func (s *Server) Link() string { return "http://" + s.guard.hosts[0] + s.root.String() }

// Serve answers requests until the context ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.guard.protect(s.routes()),
		ReadHeaderTimeout: 10 * time.Second,
		// Close does not close WebSockets. They end with their request's context.
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.handle(s.firstPage))
	mux.Handle("GET /applications/{namespace}/{name}", s.handle(needsFleet(s.rolloutPage)))
	mux.Handle("GET /applications/{namespace}/{name}/{action}", s.handle(needsFleet(s.actionPage)))
	mux.HandleFunc("POST /applications/{namespace}/{name}/{action}", s.takeAction)
	mux.Handle("GET /clusters", s.handle(needsFleet(s.clustersPage)))
	mux.Handle("GET /clusters/{name}", s.handle(needsFleet(s.clusterPage)))
	mux.Handle("GET /previews", s.handle(needsPreviews(s.previewsPage)))
	mux.Handle("GET /previews/{namespace}/{name}/{action}", s.handle(needsPreviews(s.previewActionPage)))
	mux.HandleFunc("POST /previews/{namespace}/{name}/{action}", s.takePreviewAction)
	mux.HandleFunc("GET /assets/{file}", serveAsset)
	mux.Handle("GET /", s.handle(func(visit) page {
		return errorPage(http.StatusNotFound, "There is no such page", "Check the address, or start from the fleet.")
	}))
	return mux
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	// The URL has the token, so it cannot outlive this program and its files.
	w.Header().Set("Cache-Control", "private, max-age=86400, immutable")
	http.ServeFileFS(w, r, assets, r.URL.Path)
}
