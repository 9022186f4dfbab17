package ui

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/sample"
)

// A form is the URL to which a confirmation page posts. It has the whole choice.
type form string

func (p *page) confirmation() form {
	p.t.Helper()
	p.has("#confirm")
	return evaluate[form](p, `() => document.querySelector("#confirm").form.action`)
}

// post returns the request that a page of the form's own origin sends.
func (f form) post(t *testing.T) *http.Request {
	t.Helper()
	r := newRequest(t, http.MethodPost, string(f))
	r.Header.Set("Origin", "http://"+r.URL.Host)
	return r
}

func newRequest(t *testing.T, method, address string) *http.Request {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func send(t *testing.T, r *http.Request) (status int, body string) {
	t.Helper()
	response, err := (&http.Client{Timeout: limit}).Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func expectRefusal(t *testing.T, what string, r *http.Request, want int) {
	t.Helper()
	if status, body := send(t, r); status != want || strings.Contains(body, admin.Link.Query().Get("token")) {
		t.Errorf("%s %s %s: got the status %d, want %d and no token:\n%s", r.Method, r.URL.Path, what, status, want, body)
	}
}

func TestEveryRequestNeedsTheTokenAndTheHost(t *testing.T) {
	t.Parallel()
	// These are all that the browser asks for: the pages, their files and their WebSockets.
	p := newTab(t, admin)
	for _, path := range []string{"/", rolloutPath(sample.AwaitingApproval), rolloutPath(sample.AwaitingApproval) + "/approve", "/clusters", "/clusters/dev-1"} {
		p.visit(path)
	}
	for _, request := range p.tab.Requests() {
		address, err := url.Parse(request)
		if err != nil || address.Host != admin.Link.Host {
			continue // The tab's own check reports those that leave the view.
		}
		address.Scheme = "http"
		r := newRequest(t, http.MethodGet, address.String())
		r.Host = net.JoinHostPort("other.example", address.Port())
		expectRefusal(t, "for another host", r, http.StatusForbidden)
		address.RawQuery = ""
		expectRefusal(t, "with no token", newRequest(t, http.MethodGet, address.String()), http.StatusUnauthorized)
		address.RawQuery = viewer.Link.RawQuery
		expectRefusal(t, "with another view's token", newRequest(t, http.MethodGet, address.String()), http.StatusUnauthorized)
	}
}

func TestAWriteFromAnotherOriginIsRefused(t *testing.T) {
	a := newApplication(t, "origin")
	a.edit(awaitsApproval, v1alpha1.ReasonAwaitingApproval)
	approval := open(t, operator, a.path()+"/approve").confirmation()
	for _, origin := range []string{"http://other.example", "http://" + viewer.Link.Host, "null"} {
		r := approval.post(t)
		r.Header.Set("Origin", origin)
		expectRefusal(t, "from "+origin, r, http.StatusForbidden)
	}
	expectNothingAccepted(a.Test, a.key)

	if status, body := send(t, approval.post(t)); status != http.StatusOK {
		t.Fatalf("the same form from the view's origin got the status %d:\n%s", status, body)
	}
	a.expectRecord(v1alpha1.ActionApprove)
}
