package live

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/scheme"
)

// An Outage is a time in which the hub cannot be read.
type Outage struct {
	// Since is when the hub was last known to answer.
	Since time.Time
	// Message has the cause, and what to do about it.
	Message string
}

var (
	errNoAnswer = errors.New("it has stopped answering")
	// errScopeChanged ends a session, because the caller's rights now lead to other namespaces.
	errScopeChanged = errors.New("the namespaces to watch have changed")
)

// A session is one attempt to read the hub and follow it. Each lists everything again, because a hub that comes back
// may have been restored from a backup, and a watch cannot tell that.
type session struct {
	*Hub
	// scope is the namespace that is watched, or is empty for all.
	scope string
	// ready is closed by markReady once all sources that pages wait for have been tried, or when the session ends.
	ready     <-chan struct{}
	markReady context.CancelFunc
}

// Run follows the hub until the context ends.
func (h *Hub) Run(ctx context.Context) {
	var publishing sync.WaitGroup
	defer publishing.Wait()
	publishing.Go(func() { h.publish(ctx) })
	for {
		err := (&session{Hub: h}).run(ctx)
		// A connection that hangs would otherwise be used again.
		h.dialer.CloseAll()
		if ctx.Err() != nil {
			return
		}
		if !errors.Is(err, errScopeChanged) {
			h.lose(err)
		}
		if !sleep(ctx, h.timing.reconnect) {
			return
		}
		if apierrors.IsUnauthorized(err) {
			h.reload()
		}
	}
}

func (h *Hub) clientFor(config *rest.Config) (*rest.RESTClient, error) {
	config = rest.CopyConfig(config)
	config.Dial, config.Timeout, config.QPS, config.WarningHandler = h.dialer.DialContext, 0, -1, rest.NoWarnings{}
	config.GroupVersion, config.NegotiatedSerializer = &metav1.Unversioned, serializer.NewCodecFactory(scheme.New()).WithoutConversion()
	return rest.RESTClientFor(config)
}

// reload takes up new credentials. It ignores a kubeconfig that is being written, or that now leads to another hub.
func (h *Hub) reload() {
	if h.options.Reload == nil {
		return
	}
	config, err := h.options.Reload()
	// client-go never frees a transport, so a new one is made only for new credentials.
	if old := h.Config(); err != nil || config.Host != old.Host || reflect.DeepEqual(credentialsOf(config), credentialsOf(old)) {
		return
	}
	if api, err := h.clientFor(config); err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.config, h.api = config, api
	}
}

func credentialsOf(c *rest.Config) []any {
	return []any{c.BearerToken, c.BearerTokenFile, c.Username, c.Password, c.CertFile, string(c.CertData), c.ExecProvider, c.AuthProvider}
}

// run returns why the session has ended.
func (s *session) run(ctx context.Context) (err error) {
	if err := s.ping(ctx); err != nil {
		return err
	}
	if s.scope, err = s.chooseScope(ctx); err != nil {
		return err
	}
	s.update(s.begin)
	group, ctx := errgroup.WithContext(ctx)
	ready, markReady := context.WithCancel(ctx)
	defer markReady()
	s.ready, s.markReady = ready.Done(), markReady
	group.Go(func() error { return s.repeat(ctx, s.timing.heartbeat, s.ping) })
	group.Go(func() error { return s.repeat(ctx, s.timing.recheck, s.checkScope) })
	for _, source := range s.sources.all() {
		group.Go(func() error { return s.follow(ctx, source) })
	}
	return group.Wait()
}

// begin notes that every source must be read again. Their objects stay until then, unless they are of another scope.
func (s *session) begin() (changed bool) {
	changed = s.namespace != s.scope
	for _, source := range s.sources.all() {
		if source.settled = false; changed && source.namespaced {
			source.objects.replace(nil)
		}
	}
	s.namespace, s.loaded = s.scope, s.loaded && !changed
	return changed
}

// settle records how reading a source went. The hub is live once all that pages wait for have been tried.
func (s *session) settle(source *source, err error) {
	source.settled, source.problem = true, source.explain(err, s.scope)
	for _, other := range s.sources.all() {
		if !other.settled && !other.background {
			return
		}
	}
	if s.lost != nil {
		s.lastContact = time.Now()
	}
	s.loaded, s.lost = true, nil
	s.markReady()
}

func (s *session) repeat(ctx context.Context, interval time.Duration, check func(context.Context) error) error {
	for sleep(ctx, interval) {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// ping shows that the hub answers and accepts the credentials. An open watch shows neither.
func (s *session) ping(ctx context.Context) error {
	// Unlike /version, /api is closed to anonymous callers.
	err := s.ask(ctx, s.api.Get().AbsPath("/api"))
	if err == nil {
		s.update(func() bool {
			if s.lost == nil {
				s.lastContact = time.Now()
			}
			return false
		})
	}
	return err
}

// ask sends a small request. It returns in time even if a credential plugin, which takes no context, does not.
func (s *session) ask(ctx context.Context, request *rest.Request) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timing.answerTimeout, errNoAnswer)
	defer cancel()
	answer := make(chan error, 1)
	go func() { answer <- request.MaxRetries(0).Do(ctx).Error() }()
	select {
	case err := <-answer:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// chooseScope returns the namespace to watch, or "" for all.
func (s *session) chooseScope(ctx context.Context) (string, error) {
	if s.options.Namespace != "" || s.options.FallbackNamespace == "" {
		return s.options.Namespace, nil
	}
	switch err := s.ask(ctx, s.request(s.sources.applications, metav1.NamespaceAll).Param("limit", "1")); {
	case apierrors.IsForbidden(err):
		return s.options.FallbackNamespace, nil
	case apierrors.IsNotFound(err):
		return metav1.NamespaceAll, nil
	default:
		return metav1.NamespaceAll, err
	}
}

// checkScope notices that the caller has gained or lost the right to all namespaces.
func (s *session) checkScope(ctx context.Context) error {
	s.mu.Lock()
	seesAll := s.scope == metav1.NamespaceAll && s.sources.applications.problem == nil
	s.mu.Unlock()
	if seesAll {
		return nil
	}
	scope, err := s.chooseScope(ctx)
	if err == nil && scope != s.scope {
		return errScopeChanged
	}
	return err
}

func (h *Hub) lose(err error) {
	message := fmt.Sprintf("Cannot read the hub: %v. Check the network and the hub's API server; this page reconnects by itself.", err)
	switch {
	case apierrors.IsUnauthorized(err) && h.options.Reload != nil:
		message = "The hub refuses your credentials, which may have expired. Log in again or renew the kubeconfig; this page reconnects by itself."
	case apierrors.IsUnauthorized(err):
		message = "The hub refuses your credentials, which may have expired. Renew the kubeconfig, and start the command again."
	}
	h.update(func() bool {
		changed := h.lost == nil || h.lost.Message != message
		h.lost = &Outage{Since: h.lastContact, Message: message}
		return changed
	})
}
