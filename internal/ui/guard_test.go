package ui

import (
	"maps"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

type route struct {
	method, path string
	header       http.Header
	// status is the answer to a request that the guard lets pass.
	status int
}

var (
	write  = route{http.MethodPost, shopPath + "/pause", nil, http.StatusOK}
	socket = route{http.MethodGet, "/", http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
	}, http.StatusSwitchingProtocols}
	everyRoute = []route{
		write, socket,
		{http.MethodGet, "/", nil, http.StatusOK},
		{http.MethodHead, "/", nil, http.StatusOK},
		{http.MethodGet, shopPath, nil, http.StatusOK},
		{http.MethodGet, shopPath + "/approve", nil, http.StatusOK},
		{http.MethodGet, "/clusters", nil, http.StatusOK},
		{http.MethodGet, "/clusters/prod-1", nil, http.StatusOK},
		{http.MethodGet, "/assets/flotilla.js", nil, http.StatusOK},
		{http.MethodGet, "/nothing", nil, http.StatusNotFound},
	}
)

// try sends a route's request with a query and more headers. A want of 0 means that the guard must let it pass.
func (s site) try(r route, query string, header http.Header, want int) {
	s.t.Helper()
	all := http.Header{}
	maps.Copy(all, r.header)
	maps.Copy(all, header)
	got := s.send(r.method, r.path+query, all)
	if want == 0 {
		want = r.status
	} else if strings.Contains(got.body, s.guard.token) {
		s.t.Errorf("%s %s: the refusal has the token", r.method, r.path)
	}
	if got.status != want {
		s.t.Errorf("%s %s%s with %v: got the status %d, want %d", r.method, r.path, query, all, got.status, want)
	}
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	f := &fake{snapshot: snapshotOf(awaitingProd())}
	s, other := serve(t, f), serve(t, f)
	for _, r := range everyRoute {
		for _, query := range []string{"?token=", "?token=" + other.guard.token, "?token=" + s.guard.token[:8], "?token=" + s.guard.token + "A", "?no-token=" + s.guard.token} {
			s.try(r, query, nil, http.StatusUnauthorized)
		}
	}
	if taken, _ := f.actions(); len(taken) > 0 {
		t.Errorf("a refused request took the actions %v", taken)
	}
	for _, r := range everyRoute {
		s.try(r, "", nil, 0)
	}
}

func TestEveryRouteNeedsALoopbackHost(t *testing.T) {
	s := serve(t, &fake{snapshot: snapshotOf(awaitingProd())})
	address, port, _ := net.SplitHostPort(s.listener.Addr().String())
	if address != "127.0.0.1" {
		t.Errorf("the server listens on %s", address)
	}
	for _, r := range everyRoute {
		for _, host := range []string{"other.example:" + port, "127.0.0.1.other.example:" + port, "127.0.0.1", "localhost:1"} {
			s.try(r, "", http.Header{"Host": {host}}, http.StatusForbidden)
		}
		s.try(r, "", http.Header{"Host": {"localhost:" + port}}, 0)
	}
}

func TestWritesAndWebSocketsNeedTheSameOrigin(t *testing.T) {
	s := serve(t, &fake{snapshot: snapshotOf(awaitingProd())})
	own := "http://" + s.listener.Addr().String()
	for name, c := range map[string]struct {
		origin, site string
		want         int
	}{
		"OwnPage":                {own, "same-origin", 0},
		"OwnFormWithoutReferrer": {"null", "same-origin", 0},
		"OwnWebSocket":           {own, "", 0},
		"OtherSite":              {"http://other.example", "cross-site", http.StatusForbidden},
		"OtherSitesWebSocket":    {"http://other.example", "", http.StatusForbidden},
		"ForwardedWorkload":      {"http://127.0.0.1:1", "", http.StatusForbidden},
		"WorkloadHidesItsOrigin": {"null", "same-site", http.StatusForbidden},
		"SandboxInAnOldBrowser":  {"null", "", http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			s, header := site{s.Server, t, s.stop}, http.Header{"Origin": {c.origin}, "Sec-Fetch-Site": {c.site}}
			s.try(write, "", header, c.want)
			if c.origin != "null" || c.want != 0 {
				s.try(socket, "", header, c.want)
			}
		})
	}
	// The link may be opened from anywhere, such as a terminal in a browser.
	s.try(route{http.MethodGet, "/", nil, http.StatusOK}, "", http.Header{"Sec-Fetch-Site": {"cross-site"}}, 0)
}

func TestPagesCannotBeFramedAndKeepTheirURL(t *testing.T) {
	s := serve(t, &fake{snapshot: snapshotOf(awaitingProd())})
	for _, path := range []string{"/", shopPath + "/approve", "/nothing", "/?token="} {
		header := s.get(path).header
		for name, want := range map[string]string{
			"Content-Security-Policy": "frame-ancestors 'none'", "X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
		} {
			if !strings.Contains(header.Get(name), want) {
				t.Errorf("%s: %s is %q, want %q", path, name, header.Get(name), want)
			}
		}
	}
}

func TestEveryLinkStaysOnTheServerAndWorks(t *testing.T) {
	s := serve(t, &fake{snapshot: snapshotOf(awaitingProd())})
	links := regexp.MustCompile(`(?:href|src)="([^"#]+)`)
	seen, queue := map[string]bool{}, []string{"/"}
	for ; len(queue) > 0; queue = queue[1:] {
		got := s.get(queue[0])
		if got.status != http.StatusOK {
			t.Errorf("%s has the status %d", queue[0], got.status)
		}
		for _, match := range links.FindAllStringSubmatch(got.body, -1) {
			target := strings.ReplaceAll(match[1], "&amp;", "&")
			if !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || !strings.Contains(target, s.guard.token) {
				t.Errorf("%s refers to %s", queue[0], target)
			} else if !seen[target] {
				seen[target], queue = true, append(queue, target)
			}
		}
	}
	if cluster := s.root.To("clusters", "prod-1").String(); !seen[cluster] {
		t.Errorf("no link leads to %s, only to %v", cluster, seen)
	}
}
