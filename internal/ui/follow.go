package ui

import (
	"bytes"
	"context"
	"net/http"

	"github.com/gorilla/websocket"
)

// follow sends a page over a WebSocket, and sends it again whenever its HTML changes. Server-sent events would be
// simpler, but each holds one of the six connections that a browser allows to a host, so a seventh tab would hang.
func (s *Server) follow(w http.ResponseWriter, r *http.Request, f pageFunc) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	// This also ends a write to a tab that has stopped reading.
	context.AfterFunc(ctx, func() { _ = socket.Close() })

	reload := make(chan struct{}, 1)
	go func() {
		defer cancel()
		awaitReloads(socket, reload)
	}()

	changed, parts := s.Hub.Subscribe(ctx), newParts(ctx)
	var p page
	var sent []byte
	for {
		v := s.newVisit(r.WithContext(ctx))
		v.parts, v.previous = parts, p.Data
		p = f.orPlaceholder(v)
		html, err := s.render(v, p)
		if err != nil {
			html, _ = s.render(v, errorPage(http.StatusInternalServerError, "Flotilla cannot render this page", "This is a bug: "+err.Error()))
		}
		if !bytes.Equal(html, sent) && socket.WriteMessage(websocket.TextMessage, html) != nil {
			return
		}
		sent = html

		select {
		case <-changed:
		case store := <-parts.finished:
			store()
		case <-reload:
			parts.reload()
		case <-ctx.Done():
			return
		}
	}
}

// awaitReloads returns when the socket is closed. The only message that a page sends asks to read its slow parts again.
func awaitReloads(socket *websocket.Conn, reload chan<- struct{}) {
	socket.SetReadLimit(64)
	for {
		if _, _, err := socket.ReadMessage(); err != nil {
			return
		}
		select {
		case reload <- struct{}{}:
		default:
		}
	}
}
