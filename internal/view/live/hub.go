package live

import (
	"context"
	"net"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// Options say what to watch.
type Options struct {
	// Namespace is the namespace of the Applications. If it is empty, they are watched in all.
	Namespace string
	// FallbackNamespace is watched instead of all, for as long as the caller may not list Applications in all.
	FallbackNamespace string
	// Reload, if set, reads the kubeconfig again after the hub has refused its credentials.
	Reload func() (*rest.Config, error)
}

// timing has the intervals and limits of a Hub. Tests shorten them.
type timing struct {
	// coalesce is the shortest time between two signals.
	coalesce time.Duration
	// refresh is the longest, because drift and expiry depend on the time.
	refresh time.Duration
	// heartbeat is the time between the requests that show that the hub still answers, within answerTimeout.
	heartbeat, answerTimeout time.Duration
	// watchDuration is when the hub ends a watch. One that outlasts it has hung, although other requests may work.
	watchDuration time.Duration
	// headStart is how long the first page has the hub, the network and this machine before background sources are read.
	headStart time.Duration
	// listTimeout is for one page of a list.
	listTimeout time.Duration
	// reconnect is the wait after a lost connection, and recheck the wait after a refusal.
	reconnect, recheck time.Duration
}

var defaultTiming = timing{
	coalesce: 200 * time.Millisecond, refresh: time.Minute, heartbeat: 2 * time.Second, answerTimeout: 5 * time.Second,
	watchDuration: time.Minute, headStart: time.Second, listTimeout: time.Minute, reconnect: time.Second, recheck: 10 * time.Second,
}

// A Hub is a live copy of the hub's objects.
type Hub struct {
	options Options
	timing  timing
	// dialer knows the open connections, so that they can be closed when the hub is lost.
	dialer *connrotation.Dialer
	// api is replaced only between sessions.
	api *rest.RESTClient
	// dirty has a value while the subscribers have not been told of a change.
	dirty chan struct{}

	// mu guards the fields below, and the state of the sources.
	mu          sync.Mutex
	config      *rest.Config
	sources     sources
	namespace   string
	loaded      bool
	lastContact time.Time
	lost        *Outage
	// snapshot is nil after a change, until someone asks for it.
	snapshot    *Snapshot
	subscribers map[chan struct{}]bool
}

// A Snapshot is what is known at one moment. Its readers share it, so they must not change it.
type Snapshot struct {
	*view.Overview
	// Loaded is false until the objects have been read once.
	Loaded bool
	// Lost is set while the objects may be out of date.
	Lost *Outage
	// Namespace is the only namespace whose Applications are shown, or is empty.
	Namespace string
	// Problem is set if no Application can be shown.
	Problem *view.Problem
	// Gaps say which other parts are missing.
	Gaps []view.Problem
	// Previews do not depend on the right to read Applications.
	Previews Previews
}

// New returns a Hub that is empty until Run is called. It sends no request.
func New(config *rest.Config, options Options) (*Hub, error) {
	dial := config.Dial
	if dial == nil {
		dial = (&net.Dialer{}).DialContext
	}
	h := &Hub{
		options: options, timing: defaultTiming, dialer: connrotation.NewDialer(dial), dirty: make(chan struct{}, 1),
		config: config, sources: newSources(), namespace: options.Namespace, lastContact: time.Now(), subscribers: map[chan struct{}]bool{},
	}
	var err error
	h.api, err = h.clientFor(config)
	return h, err
}

// Config returns the configuration with the latest credentials.
func (h *Hub) Config() *rest.Config {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.config
}

// Snapshot returns what is known now. It sends no request.
func (h *Hub) Snapshot() *Snapshot {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.snapshot == nil {
		records, problem, gaps := h.sources.read()
		h.snapshot = &Snapshot{Overview: view.NewOverview(records, time.Now()), Loaded: h.loaded, Lost: h.lost, Namespace: h.namespace, Problem: problem, Gaps: gaps}
		h.snapshot.Previews = h.sources.readPreviews()
	}
	return h.snapshot
}

// Subscribe returns a channel that gets a value after the Snapshot has changed, until the context ends. Changes
// that come close together, or while the subscriber is busy, give one value.
func (h *Hub) Subscribe(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscribers[changed] = true
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.subscribers, changed)
	})
	return changed
}

// update runs a change to the state, which reports whether it has changed anything that readers see.
func (h *Hub) update(change func() bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if change() {
		signal(h.dirty)
	}
}

// publish tells the subscribers of changes, until the context ends. Between two signals they all get the same
// Snapshot, so it is computed once however busy the hub is.
func (h *Hub) publish(ctx context.Context) {
	refresh := time.NewTicker(h.timing.refresh)
	defer refresh.Stop()
	for running := true; running; running = sleep(ctx, h.timing.coalesce) {
		select {
		case <-h.dirty:
		case <-refresh.C:
		case <-ctx.Done():
			return
		}
		h.mu.Lock()
		h.snapshot = nil
		for subscriber := range h.subscribers {
			signal(subscriber)
		}
		h.mu.Unlock()
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep reports false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
