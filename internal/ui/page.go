package ui

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/gorilla/websocket"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/view/live"
)

// A visit is what one rendering of a page is made from.
type visit struct {
	*http.Request
	here link
	hub  *live.Snapshot
	// parts is nil unless the page is being followed.
	parts *parts
	// previous is the data of the followed page's last rendering.
	previous any
}

func (s *Server) newVisit(r *http.Request) visit {
	return visit{Request: r, here: link{r.URL.Path, r.URL.Query()}, hub: s.Hub.Snapshot()}
}

func (v visit) application() client.ObjectKey {
	return client.ObjectKey{Namespace: v.PathValue("namespace"), Name: v.PathValue("name")}
}

// version joins the values whose change makes a part out of date. The hub's return always does, because reads
// failed while it was lost.
func (v visit) version(values ...any) string { return fmt.Sprintf("%v %v", v.hub.Lost == nil, values) }

// A page is a template with its data.
type page struct {
	// Template is the name of a file in templates, without its extension.
	Template string
	Title    string
	Data     any
	// Final is true if the page is the answer to a POST, and must not be replaced by updates.
	Final bool

	// status is 200 if it is not set.
	status int
	// address is set if the page should be shown under another URL.
	address *link
}

// A pageFunc makes a page from a snapshot that has data.
type pageFunc func(visit) page

func (f pageFunc) orPlaceholder(v visit) page {
	if !v.hub.Loaded {
		return page{Template: "loading", Title: "Connecting to the hub"}
	}
	return f(v)
}

// needsFleet shows why the Applications cannot be read, in place of a page that is not true without them.
func needsFleet(f pageFunc) pageFunc {
	return func(v visit) page {
		if problem := v.hub.Problem; problem != nil {
			return errorPage(http.StatusOK, "Flotilla cannot show this hub", problem.Message)
		}
		return f(v)
	}
}

// firstPage is that of the printed link. It is not a redirect, because the rights may be known only once it is open.
func (s *Server) firstPage(v visit) page {
	if v.hub.HasOnlyPreviews() {
		return s.previewsPage(v)
	}
	return needsFleet(s.fleetPage)(v)
}

func errorPage(status int, title, message string) page {
	return page{Template: "error", Title: title, Data: message, status: status}
}

func (s *Server) handle(f pageFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if websocket.IsWebSocketUpgrade(r) {
			s.follow(w, r, f)
			return
		}
		v := s.newVisit(r)
		s.respond(w, v, f.orPlaceholder(v))
	})
}

func (s *Server) respond(w http.ResponseWriter, v visit, p page) {
	if p.address != nil {
		http.Redirect(w, v.Request, p.address.String(), http.StatusSeeOther)
		return
	}
	html, err := s.render(v, p)
	if err != nil {
		http.Error(w, "Flotilla cannot render this page, which is a bug: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(html)))
	w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	_, _ = w.Write(html) // The browser has gone.
}

// A frame is the data of the layout that surrounds every page.
type frame struct {
	page
	Hub  *live.Snapshot
	User string
}

func (s *Server) render(v visit, p page) ([]byte, error) {
	var html bytes.Buffer
	if err := s.templates.ExecuteTemplate(&html, p.Template+".html", frame{p, v.hub, s.userName(v)}); err != nil {
		return nil, err
	}
	// Logs can have any bytes, and a browser closes a WebSocket whose text is not UTF-8.
	return bytes.ToValidUTF8(html.Bytes(), []byte("\uFFFD")), nil
}

// userName returns an empty string until the hub has said who the user is.
func (s *Server) userName(v visit) string {
	load(v.parts, "user", "", v.version(), func(ctx context.Context) error {
		name, err := s.Steering.User(ctx)
		if err == nil {
			s.user.Store(&name)
		}
		return err
	})
	if name := s.user.Load(); name != nil {
		return *name
	}
	return ""
}
