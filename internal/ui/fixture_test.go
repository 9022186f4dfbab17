package ui

import (
	"context"
	"html"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/details"
	"github.com/flotilla-oam/flotilla/internal/view/live"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

const (
	shopPath = "/applications/default/shop"
	// patience is the timeout of each wait.
	patience = 30 * time.Second
)

// awaitingProd returns shop-v2, which staging-1 has and prod is to be approved for.
func awaitingProd() view.Records {
	r := viewtest.Rollout("ship", "shop-v2", v1alpha1.ReasonAwaitingApproval,
		viewtest.Cluster("staging-1", "staging", v1alpha1.ReasonHealthy, ""),
		viewtest.Cluster("prod-1", "prod", v1alpha1.ReasonAwaitingApproval, ""))
	r.Status.Waves[1].Unapproved = []string{"prod"}
	refused := v1alpha1.Prospect{Refusal: "there is nothing to do"}
	r.Status.Steering = &v1alpha1.SteeringStatus{ApplicationUID: "first", Sequence: 1, Promote: refused, PromoteFull: refused, Retry: refused, Restart: refused}
	return view.Records{
		Applications: []v1beta1.Application{*viewtest.Application("ship")},
		Rollouts:     []v1alpha1.ClusterSetRollout{r},
		Published:    []fleet.Cluster{member("prod-1", "prod"), member("staging-1", "staging")},
	}
}

func member(name, set string) fleet.Cluster {
	return fleet.Cluster{Name: name, Labels: map[string]string{v1alpha1.LabelClusterSet: set}}
}

func snapshotOf(records view.Records) *live.Snapshot {
	return &live.Snapshot{Overview: view.NewOverview(records, time.Now()), Loaded: true}
}

// A fake is all of a server's sources. Its answers are set before it is served.
type fake struct {
	urls        details.URLs
	changes     details.Changes
	explanation details.Explanation
	// logs is called for each read of the logs, if it is set.
	logs    func(ctx context.Context, cluster string) details.Logs
	user    string
	denials map[v1alpha1.Action]*steer.Denial
	preview steer.Preview
	refusal error
	// deniedVerbs are those on previews, by namespace.
	deniedVerbs map[string][]string
	previews    Previews

	mu          sync.Mutex
	snapshot    *live.Snapshot
	subscribers []chan struct{}
	taken       []steer.Choice
	takenAs     steer.Shown
}

func (f *fake) set(s *live.Snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.snapshot = s
	for _, subscriber := range f.subscribers {
		select {
		case subscriber <- struct{}{}:
		default:
		}
	}
}

func (f *fake) Snapshot() *live.Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.snapshot
}

func (f *fake) Subscribe(context.Context) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed := make(chan struct{}, 1)
	f.subscribers = append(f.subscribers, changed)
	return changed
}

func (f *fake) URLs(context.Context, client.ObjectKey, string) details.URLs       { return f.urls }
func (f *fake) Changes(context.Context, client.ObjectKey, string) details.Changes { return f.changes }
func (f *fake) Credentials(context.Context, string) details.Credentials           { return details.Credentials{} }
func (f *fake) User(context.Context) (string, error)                              { return f.user, nil }

func (f *fake) Explain(context.Context, client.ObjectKey, string) details.Explanation {
	return f.explanation
}

func (f *fake) Logs(ctx context.Context, _ client.ObjectKey, cluster string) details.Logs {
	if f.logs == nil {
		return details.Logs{}
	}
	return f.logs(ctx, cluster)
}

func (f *fake) Denials(context.Context, client.ObjectKey) (map[v1alpha1.Action]*steer.Denial, error) {
	return f.denials, nil
}

func (f *fake) DeniedVerbs(_ context.Context, _, namespace string, _ []string) ([]string, error) {
	return f.deniedVerbs[namespace], nil
}

func (f *fake) Preview(context.Context, client.ObjectKey, steer.Choice, steer.Shown) (steer.Preview, error) {
	return f.preview, nil
}

func (f *fake) Take(_ context.Context, _ client.ObjectKey, choice steer.Choice, shown steer.Shown) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.taken, f.takenAs = append(f.taken, choice), shown
	return "it is done", f.refusal
}

func (f *fake) actions() ([]steer.Choice, steer.Shown) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.taken, f.takenAs
}

// A site is a running server, as a browser sees it.
type site struct {
	*Server
	t    *testing.T
	stop context.CancelFunc
}

func serve(t *testing.T, f *fake) site {
	t.Helper()
	server, err := Listen(0, Sources{f, f, f, f.previews})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- server.Serve(ctx) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return site{server, t, stop}
}

// url adds the host to a path, and the token unless the path has that parameter.
func (s site) url(path string) string {
	switch token := tokenParameter + "="; {
	case strings.Contains(path, token):
	case strings.Contains(path, "?"):
		path += "&" + token + s.guard.token
	default:
		path += "?" + token + s.guard.token
	}
	return "http://" + s.listener.Addr().String() + path
}

type response struct {
	status int
	header http.Header
	body   string
	// path is where the redirects ended, with its query.
	path string
}

func (s site) send(method, path string, header http.Header) response {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url(path), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	if header != nil {
		r.Header, r.Host = header, header.Get("Host")
	}
	answer, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = answer.Body.Close() }()
	got := response{status: answer.StatusCode, header: answer.Header, path: answer.Request.URL.RequestURI()}
	if got.status != http.StatusSwitchingProtocols {
		body, err := io.ReadAll(answer.Body)
		if err != nil {
			s.t.Fatal(err)
		}
		got.body = string(body)
	}
	return got
}

func (s site) get(path string) response {
	s.t.Helper()
	return s.send(http.MethodGet, path, nil)
}

// A tab follows a page.
type tab struct {
	*websocket.Conn
	t *testing.T
}

func (s site) open(path string) tab {
	s.t.Helper()
	socket, answer, err := new(websocket.Dialer).DialContext(s.t.Context(), strings.Replace(s.url(path), "http", "ws", 1), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	_ = answer.Body.Close()
	_ = socket.SetReadDeadline(time.Now().Add(patience))
	s.t.Cleanup(func() { _ = socket.Close() })
	return tab{socket, s.t}
}

// until returns the first version of the page that is wanted.
func (b tab) until(wanted func(page string) bool) string {
	b.t.Helper()
	var last string
	for {
		_, message, err := b.ReadMessage()
		if err != nil {
			b.t.Fatalf("%v; the page was:\n%s", err, last)
		}
		if last = string(message); wanted(last) {
			return last
		}
	}
}

func (b tab) await(fragment string) string {
	b.t.Helper()
	return b.until(func(page string) bool { return strings.Contains(page, fragment) })
}

// settled returns the page once its slow parts have been read.
func (b tab) settled() string {
	b.t.Helper()
	return b.until(func(page string) bool { return !strings.Contains(page, `aria-busy="true"`) })
}

// expect checks that a page has each fragment, or lacks one that starts with "!".
func expect(t *testing.T, page string, fragments ...string) {
	t.Helper()
	_, content, _ := strings.Cut(page, `<div id="page">`)
	for _, fragment := range fragments {
		if text, unwanted := strings.CutPrefix(fragment, "!"); strings.Contains(content, text) == unwanted {
			t.Errorf("want %q in:\n%s", fragment, strings.Join(strings.Fields(content), " "))
		}
	}
}

// attribute returns an attribute of the element with an ID.
func attribute(t *testing.T, page, id, name string) string {
	t.Helper()
	match := regexp.MustCompile(`id="` + id + `"[^>]* ` + name + `="([^"]*)"`).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("#%s has no %s in:\n%s", id, name, page)
	}
	return html.UnescapeString(match[1])
}
