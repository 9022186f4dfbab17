package live

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/hubtest"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

const patience = time.Minute

func application(namespace, name string) *v1beta1.Application {
	app := viewtest.Application("deploy")
	app.Namespace, app.Name = namespace, name
	return app
}

// shopHub has default/shop on the cluster eu, which is in the set prod by a selector.
func shopHub(t *testing.T) *hubtest.Hub {
	t.Parallel()
	rollout := viewtest.Rollout("deploy", "shop-v2", v1alpha1.ReasonHealthy, viewtest.Cluster("eu", "all", v1alpha1.ReasonHealthy, ""))
	prod := v1alpha1.ClusterSetSpec{ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "prod"}}}
	return hubtest.New(t, application("default", "shop"), &rollout, inventory("first"),
		&v1alpha1.ClusterSet{ObjectMeta: metav1.ObjectMeta{Name: "prod"}, Spec: prod},
		hubtest.PublishedFleet(t, `{clusters: [{name: eu, labels: {tier: prod}}], clusterSets: [{name: prod, spec: {clusterSelector: {matchLabels: {tier: prod}}}}]}`))
}

func inventory(content string) *v1alpha1.ClusterInventory {
	return &v1alpha1.ClusterInventory{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop-eu"},
		Spec: v1alpha1.ClusterInventorySpec{Application: "shop", Cluster: "eu", Sets: []string{"recorded"}, Components: []v1alpha1.InventoryComponent{
			{Name: "web", Content: []byte(content), Objects: []v1alpha1.InventoryObject{{Images: []string{"web:2"}}}},
		}},
	}
}

// start runs a Hub that retries at once. No limit ends a request unless the test shortens it.
func start(t *testing.T, config *rest.Config, options Options, adjust ...func(*timing)) *Hub {
	t.Helper()
	h, err := New(config, options)
	if err != nil {
		t.Fatal(err)
	}
	const soon = 10 * time.Millisecond
	h.timing.coalesce, h.timing.heartbeat, h.timing.reconnect, h.timing.recheck = soon, soon, soon, soon
	h.timing.answerTimeout, h.timing.refresh, h.timing.headStart = patience, time.Hour, soon
	for _, change := range adjust {
		change(&h.timing)
	}
	var running sync.WaitGroup
	running.Go(func() { h.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return h
}

// await looks only when it is told of a change, as a tab does.
func await(t *testing.T, h *Hub, what string, holds func(*Snapshot) bool) *Snapshot {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	changed := h.Subscribe(ctx)
	for {
		s := h.Snapshot()
		if holds(s) {
			return s
		}
		select {
		case <-changed:
		case <-ctx.Done():
			t.Fatalf("want %s, got %+v with outage %+v, problem %+v and Applications %v", what, s, s.Lost, s.Problem, names(s))
		}
	}
}

func names(s *Snapshot) (all []string) {
	for _, row := range s.Fleet().Rows {
		all = append(all, row.Namespace+"/"+row.Name)
	}
	return all
}

func showing(want ...string) func(*Snapshot) bool {
	return func(s *Snapshot) bool { return s.Loaded && s.Lost == nil && slices.Equal(names(s), want) }
}

func hasImages(s *Snapshot) bool { return len(s.Fleet().Rows) > 0 && len(s.Fleet().Rows[0].Images) > 0 }

func isLost(s *Snapshot) bool { return s.Lost != nil }

func TestTheFirstPageWaitsNeitherForTheIntervalOfSignalsNorForInventories(t *testing.T) {
	server := shopHub(t)
	h := start(t, server.Config, Options{}, func(timing *timing) { timing.coalesce, timing.headStart = time.Hour, time.Hour })
	if s := await(t, h, "the Applications", showing("default/shop")); hasImages(s) {
		t.Error("the inventories were read during the head start")
	}
}

func TestTabsShareWatchesAndSeeEveryChange(t *testing.T) {
	server := shopHub(t)
	server.Put(application("a", "one"), application("a", "two"))
	h := start(t, server.Config, Options{})
	await(t, h, "every page of the list", showing("a/one", "a/two", "default/shop"))
	await(t, h, "the inventories", func(s *Snapshot) bool { return len(s.Fleet().Rows[2].Images) > 0 })
	var tabs []<-chan struct{}
	for range 10 {
		tabs = append(tabs, h.Subscribe(t.Context()))
	}

	server.Put(application("a", "three"))
	server.Delete(application("a", "one"))
	await(t, h, "the changes", showing("a/three", "a/two", "default/shop"))
	for i, tab := range tabs {
		select {
		case <-tab:
		case <-time.After(patience):
			t.Fatalf("tab %d was not told", i)
		}
	}
	if got, want := server.Watches(), len(h.sources.all()); got != want {
		t.Errorf("want %d watches, got %d", want, got)
	}
}

func TestNoSecretIsAskedForOrKept(t *testing.T) {
	server := shopHub(t)
	server.SetRules(func(_ http.ResponseWriter, r hubtest.Request) bool {
		if r.Resource == "secrets" || r.HTTP.Method != http.MethodGet {
			t.Errorf("unexpected request: %s %s", r.HTTP.Method, r.HTTP.URL)
		}
		return false
	})
	h := start(t, server.Config, Options{})
	await(t, h, "everything", func(s *Snapshot) bool { return s.Loaded && hasImages(s) })

	h.mu.Lock()
	defer h.mu.Unlock()
	if kept := itemsOf[v1alpha1.ClusterInventory](&h.sources.inventories.objects); kept[0].Spec.Components[0].Content != nil {
		t.Errorf("the content of an inventory was kept: %+v", kept)
	}
	if h.sources.inventories.objects.put(trimmed(inventory("second"))) {
		t.Error("a change that no page shows would wake every tab")
	}
}

func TestPagesDoNotWaitForInventories(t *testing.T) {
	server := shopHub(t)
	server.SetRules(hubtest.Hang(hubtest.For("clusterinventories")))
	await(t, start(t, server.Config, Options{}), "the Application", showing("default/shop"))
}

func TestAWatchThatEndsMissesNothing(t *testing.T) {
	server := shopHub(t)
	h := start(t, server.Config, Options{})
	await(t, h, "the Application", showing("default/shop"))
	server.SetRules(hubtest.Fail(http.StatusInternalServerError, func(r hubtest.Request) bool { return r.Resource == "applications" && !r.Watch }))
	server.EndWatches()
	server.Put(application("default", "blog"))
	await(t, h, "the change, without another list", showing("default/blog", "default/shop"))
}

func TestAnExpiredWatchListsAgain(t *testing.T) {
	server := shopHub(t)
	h := start(t, server.Config, Options{})
	await(t, h, "the Application", showing("default/shop"))
	var expired atomic.Bool
	server.SetRules(hubtest.Fail(http.StatusGone, func(r hubtest.Request) bool { return r.Resource == "applications" && r.Watch && !expired.Swap(true) }))
	server.EndWatches()
	server.Delete(application("default", "shop"))
	await(t, h, "the deletion", func(s *Snapshot) bool {
		if s.Lost != nil {
			t.Fatalf("the hub is not lost, but got %+v", s.Lost)
		}
		return showing()(s)
	})
}

func TestALostHubIsReportedAndRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		reason string
		rule   hubtest.Rule
		adjust func(*timing)
		want   string
	}{
		"Down":    {"The API server fails.", hubtest.Fail(http.StatusServiceUnavailable, hubtest.All), func(*timing) {}, "Cannot read the hub"},
		"Expired": {"Open watches outlive their credentials.", hubtest.Fail(http.StatusUnauthorized, hubtest.All), func(*timing) {}, "refuses your credentials"},
		"Hanging": {"Nothing fails, and nothing arrives.", hubtest.Hang(hubtest.All), func(t *timing) { t.answerTimeout = time.Second }, "stopped answering"},
		"HangingWatch": {
			"Only the watches' connections are dead.", hubtest.Hang(func(r hubtest.Request) bool { return r.Watch }),
			func(t *timing) { t.watchDuration, t.answerTimeout = time.Second, time.Second }, "stopped answering",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := shopHub(t)
			h := start(t, server.Config, Options{}, c.adjust)
			began := time.Now()
			await(t, h, "the Application", showing("default/shop"))

			server.SetRules(c.rule)
			s := await(t, h, "an outage", isLost)
			if !strings.Contains(s.Lost.Message, c.want) || s.Lost.Since.Before(began.Add(-patience)) || s.Lost.Since.After(time.Now()) {
				t.Errorf("%s\nwant %q and a recent time, got %+v", c.reason, c.want, s.Lost)
			}
			if !slices.Equal(names(s), []string{"default/shop"}) || len(s.Clusters()) != 1 {
				t.Errorf("want what was last known, got %v on %v", names(s), s.Clusters())
			}

			server.Delete(application("default", "shop"))
			server.Put(application("default", "blog"))
			server.SetRules()
			await(t, h, "what changed meanwhile", showing("default/blog"))
		})
	}
}

func TestAnOutageLastsUntilTheObjectsAreReadAgain(t *testing.T) {
	server := shopHub(t)
	h := start(t, server.Config, Options{})
	await(t, h, "the Application", showing("default/shop"))
	server.SetRules(hubtest.Fail(http.StatusServiceUnavailable, hubtest.All))
	first := await(t, h, "an outage", isLost)

	server.SetRules(hubtest.Fail(http.StatusInternalServerError, hubtest.For("clustersetrollouts")))
	later := await(t, h, "the new cause", func(s *Snapshot) bool {
		return s.Lost == nil || strings.Contains(s.Lost.Message, "clustersetrollouts: an error")
	})
	if later.Lost == nil || !later.Lost.Since.Equal(first.Lost.Since) {
		t.Errorf("want the outage %+v to go on, got %+v", first.Lost, later.Lost)
	}
}

func TestNewCredentialsAreTakenUp(t *testing.T) {
	server := shopHub(t)
	server.SetRules(hubtest.Fail(http.StatusUnauthorized, func(r hubtest.Request) bool { return r.HTTP.Header.Get("Authorization") != "Bearer new" }))
	other := hubtest.New(t, application("other", "hub"))
	var kubeconfig atomic.Pointer[rest.Config]
	var reloads atomic.Int32
	kubeconfig.Store(&rest.Config{Host: other.Config.Host, BearerToken: "new"})
	h := start(t, &rest.Config{Host: server.Config.Host, BearerToken: "old"}, Options{Reload: func() (*rest.Config, error) {
		if reloads.Add(1) == 3 {
			kubeconfig.Store(&rest.Config{Host: server.Config.Host, BearerToken: "new"})
		}
		return kubeconfig.Load(), nil
	}})
	await(t, h, "this hub's Application, and never the other's", showing("default/shop"))
	if got := h.Config().BearerToken; got != "new" {
		t.Errorf("want the new token, got %q", got)
	}
}

func TestRightsInOneNamespace(t *testing.T) {
	server := shopHub(t)
	server.Put(application("other", "blog"))
	server.SetRules(hubtest.Fail(http.StatusForbidden, func(r hubtest.Request) bool {
		return r.Resource != "" && r.Namespace != "default" && r.Resource != "configmaps"
	}))
	h := start(t, server.Config, Options{FallbackNamespace: "default"})
	s := await(t, h, "the one namespace", showing("default/shop"))
	if s.Namespace != "default" || s.Problem != nil || !slices.Equal(s.Fleet().Sets, []string{"prod"}) {
		t.Errorf("want the namespace with the published sets, got %+v and %q", s, s.Fleet().Sets)
	}
	if got := fmt.Sprint(s.Gaps); len(s.Gaps) != 2 || !strings.Contains(got, "list and watch on clusterregistrations.flotilla.oam.dev, cluster-wide") {
		t.Errorf("want the rights to registrations and environments, got %s", got)
	}

	server.SetRules()
	s = await(t, h, "all namespaces, once that is allowed", showing("default/shop", "other/blog"))
	if s.Namespace != "" || len(s.Gaps) > 0 {
		t.Errorf("want nothing missing, got %+v", s)
	}
}

func TestAnApproverGetsSetsFromInventories(t *testing.T) {
	server := shopHub(t)
	server.SetRules(hubtest.Fail(http.StatusForbidden, hubtest.For("configmaps", "clustersets", "clusterregistrations", "vclusterenvironments")))
	s := await(t, start(t, server.Config, Options{Namespace: "default"}), "everything", func(s *Snapshot) bool { return s.Loaded && hasImages(s) })
	if !slices.Equal(s.Fleet().Sets, []string{"recorded"}) {
		t.Errorf("want the recorded sets, got %q", s.Fleet().Sets)
	}
}

func TestAProblemSaysWhatToDoAndEndsByItself(t *testing.T) {
	for name, c := range map[string]struct {
		rule   hubtest.Rule
		reason view.ProblemReason
		want   string
	}{
		"NoKubeVela": {hubtest.Fail(http.StatusNotFound, hubtest.For("applications", "clustersetrollouts")), view.ProblemNotInstalled, "install KubeVela"},
		"NoFlotilla": {hubtest.Fail(http.StatusNotFound, hubtest.For("clustersetrollouts", "clustersets")), view.ProblemNotInstalled, "vela addon enable"},
		"NoRollouts": {hubtest.Fail(http.StatusForbidden, hubtest.For("clustersetrollouts")), view.ProblemForbidden, "flotilla-viewer"},
		"NoWatch": {
			hubtest.Fail(http.StatusForbidden, func(r hubtest.Request) bool { return r.Watch }), view.ProblemForbidden,
			"list and watch on applications.core.oam.dev",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := shopHub(t)
			server.SetRules(c.rule)
			h := start(t, server.Config, Options{FallbackNamespace: "default"})
			s := await(t, h, "an answer", showing())
			if s.Problem == nil || s.Problem.Reason != c.reason || !strings.Contains(s.Problem.Message, c.want) {
				t.Errorf("want %s with %q, got %+v", c.reason, c.want, s.Problem)
			}
			server.SetRules()
			await(t, h, "the Application", showing("default/shop"))
		})
	}
}

func TestAnOptionalSourceFailsAlone(t *testing.T) {
	server := shopHub(t)
	server.SetRules(hubtest.Fail(http.StatusInternalServerError, hubtest.For("clusterregistrations")), hubtest.Fail(http.StatusNotFound, hubtest.For("vclusterenvironments")))
	s := await(t, start(t, server.Config, Options{}), "the Application", showing("default/shop"))
	if len(s.Gaps) != 1 || s.Gaps[0].Reason != view.ProblemUnavailable {
		t.Errorf("want one gap, because a hub need not have vClusters, got %+v", s.Gaps)
	}
}
