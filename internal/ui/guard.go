package ui

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
)

// tokenParameter is the query parameter that carries the token. A cookie would not do, because browsers send cookies
// to every port of a host, including ports that are forwarded to workloads.
const tokenParameter = "token"

// A guard refuses requests that do not come from someone who has the link. The server acts with its user's rights,
// and other users of the machine, and any web site in the user's browser, can reach its port.
type guard struct {
	token string
	// hosts are the accepted values of the Host header. Any other means that a web site's name resolves to this
	// machine.
	hosts []string
}

func loopbackHosts(port int) []string {
	// Browsers leave out the default port.
	if port == 80 {
		return []string{"127.0.0.1", "localhost"}
	}
	return []string{fmt.Sprint("127.0.0.1:", port), fmt.Sprint("localhost:", port)}
}

func (g guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		restrictBrowser(w.Header())
		switch {
		case !slices.Contains(g.hosts, r.Host):
			http.Error(w, "This server answers only at "+g.hosts[0]+". Open the link that flotilla ui printed.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get(tokenParameter)), []byte(g.token)) != 1:
			http.Error(w, "The token is missing or wrong. Open the link that flotilla ui printed; each run has a new one.", http.StatusUnauthorized)
		case !isPlainRead(r) && isCrossOrigin(r):
			http.Error(w, "This request came from another web site. Use the page that flotilla ui serves.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// restrictBrowser sets the headers that keep a page from loading anything else, from being framed or cached, and
// from passing on its URL, which has the token.
func restrictBrowser(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
}

// isPlainRead is false for a WebSocket, because browsers let any web site read from one.
func isPlainRead(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header.Get("Upgrade") == ""
}

// isCrossOrigin reports whether a browser sent the request for a page of another origin. Unlike
// http.CrossOriginProtection, it also judges a GET, which opens a WebSocket.
func isCrossOrigin(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	if site != "" && site != "same-origin" {
		return true
	}
	switch r.Header.Get("Origin") {
	case "", "http://" + r.Host:
		return false
	case "null":
		// Our own forms send this, because of the referrer policy. So does a sandboxed frame of any site.
		return site == ""
	}
	return true
}
