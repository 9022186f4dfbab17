// Package hubtest is a small API server on loopback, for tests. It serves discovery, and gets, lists and watches of the
// objects that a test puts there.
package hubtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
)

// pageSize is small, so that tests see lists of several pages.
const pageSize = 2

var (
	kinds = map[string][]string{
		"v1":                        {"ConfigMap", "Secret", "Service", "Pod"},
		"apps/v1":                   {"Deployment"},
		"core.oam.dev/v1beta1":      {"Application", "ApplicationRevision", "ComponentDefinition", "TraitDefinition", "ResourceTracker"},
		"flotilla.oam.dev/v1alpha1": {"ClusterSetRollout", "ClusterInventory", "ClusterSet", "ClusterRegistration", "VClusterEnvironment", "PreviewEnvironment"},
	}
	clusterScoped = []string{"ResourceTracker", "ClusterSet", "ClusterRegistration", "VClusterEnvironment"}
	types         = sync.OnceValue(scheme.New)
)

// A Request is a request to a Hub. Only HTTP is set unless it is for a resource.
type Request struct {
	// Cluster is set if the request is for the gateway, which leads to the same objects.
	Cluster, Namespace, Resource, Name, Subresource string
	Watch                                           bool
	HTTP                                            *http.Request
}

// A Rule reports whether it has answered a request in place of the Hub.
type Rule func(http.ResponseWriter, Request) bool

// Fail returns a Rule that answers the matching requests with an HTTP status.
func Fail(code int, matches func(Request) bool) Rule {
	return func(w http.ResponseWriter, r Request) bool {
		if !matches(r) {
			return false
		}
		resource := schema.GroupResource{Resource: r.Resource}
		if r.Cluster != "" && r.Resource != "secrets" {
			resource.Resource = "clustergateways"
		}
		fail(w, apierrors.NewGenericServerResponse(code, r.HTTP.Method, resource, r.Name, "the test says so", 0, false))
		return true
	}
}

// Hang returns a Rule that never answers the matching requests.
func Hang(matches func(Request) bool) Rule {
	return func(_ http.ResponseWriter, r Request) bool {
		if !matches(r) {
			return false
		}
		<-r.HTTP.Context().Done()
		return true
	}
}

// For matches the requests for some resources.
func For(resources ...string) func(Request) bool {
	return func(r Request) bool { return slices.Contains(resources, r.Resource) }
}

// All matches every request.
func All(Request) bool { return true }

type event struct {
	Type   watch.EventType `json:"type"`
	Object client.Object   `json:"object"`
}

// A Hub is a running server.
type Hub struct {
	Config *rest.Config
	server *httptest.Server

	mu    sync.Mutex
	rules []Rule
	// events is every change. The resourceVersion of each is its position, from 1.
	events []event
	// changed is closed at each change, and ended when the open watches must end.
	changed, ended chan struct{}
	watches        int
}

// New starts a Hub with some objects, until the test ends.
func New(t testing.TB, objects ...client.Object) *Hub {
	h := &Hub{changed: make(chan struct{}), ended: make(chan struct{})}
	h.Put(objects...)
	h.server = httptest.NewServer(h)
	h.Config = &rest.Config{Host: h.server.URL}
	t.Cleanup(func() {
		h.SetRules(Fail(http.StatusServiceUnavailable, All))
		h.Disconnect()
		h.server.Close()
	})
	return h
}

// SetRules replaces the rules. Open watches go on.
func (h *Hub) SetRules(rules ...Rule) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rules = rules
}

// Put creates or replaces objects.
func (h *Hub) Put(objects ...client.Object) {
	for _, object := range objects {
		h.record(watch.Modified, object)
	}
}

// Delete deletes an object.
func (h *Hub) Delete(object client.Object) { h.record(watch.Deleted, object) }

func (h *Hub) record(change watch.EventType, object client.Object) {
	object = object.DeepCopyObject().(client.Object)
	found, _, _ := types().ObjectKinds(object)
	object.GetObjectKind().SetGroupVersionKind(found[0])
	h.mu.Lock()
	defer h.mu.Unlock()
	object.SetResourceVersion(strconv.Itoa(len(h.events) + 1))
	h.events = append(h.events, event{change, object})
	close(h.changed)
	h.changed = make(chan struct{})
}

// EndWatches ends the open watches, as an API server does after their timeout.
func (h *Hub) EndWatches() {
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.ended)
	h.ended = make(chan struct{})
}

// Disconnect closes every connection.
func (h *Hub) Disconnect() { h.server.CloseClientConnections() }

// Watches returns how many watches have been opened.
func (h *Hub) Watches() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watches
}

func (h *Hub) ServeHTTP(w http.ResponseWriter, raw *http.Request) {
	r, groupVersion := parse(raw)
	h.mu.Lock()
	rules := h.rules
	h.mu.Unlock()
	if slices.ContainsFunc(rules, func(rule Rule) bool { return rule(w, r) }) {
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	i := slices.IndexFunc(kinds[groupVersion], func(kind string) bool { return resourceOf(kind) == r.Resource })
	switch {
	case r.Resource == "":
		reply(w, discovery(raw.URL.Path, groupVersion))
	case i < 0:
		http.NotFound(w, raw)
	case r.Watch:
		h.watch(w, r)
	default:
		h.read(w, r, metav1.TypeMeta{APIVersion: groupVersion, Kind: kinds[groupVersion][i] + "List"})
	}
}

func parse(raw *http.Request) (r Request, groupVersion string) {
	r = Request{HTTP: raw, Watch: raw.URL.Query().Get("watch") == "true"}
	path := raw.URL.Path
	if behind, isGateway := strings.CutPrefix(path, "/apis/cluster.core.oam.dev/v1alpha1/clustergateways/"); isGateway {
		r.Cluster, path, _ = strings.Cut(behind, "/proxy")
	}
	parts := append(strings.Split(path, "/"), make([]string, 8)...)
	if groupVersion, parts = parts[2], parts[3:]; strings.HasPrefix(path, "/apis/") {
		groupVersion, parts = groupVersion+"/"+parts[0], parts[1:]
	}
	if parts[0] == "namespaces" {
		r.Namespace, parts = parts[1], parts[2:]
	}
	r.Resource, r.Name, r.Subresource = parts[0], parts[1], parts[2]
	return r, groupVersion
}

func resourceOf(kind string) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return plural.Resource
}

func discovery(path, groupVersion string) any {
	switch path {
	case "/version":
		return version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.0"}
	case "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case "/apis":
		var list metav1.APIGroupList
		for name := range kinds {
			if group, version, hasGroup := strings.Cut(name, "/"); hasGroup {
				list.Groups = append(list.Groups, metav1.APIGroup{Name: group, Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: name, Version: version}}})
			}
		}
		return list
	}
	list := metav1.APIResourceList{GroupVersion: groupVersion}
	for _, kind := range kinds[groupVersion] {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: resourceOf(kind), Kind: kind, Namespaced: !slices.Contains(clusterScoped, kind)})
	}
	return list
}

func (r Request) selects(object client.Object) bool {
	selector, err := labels.Parse(r.HTTP.URL.Query().Get("labelSelector"))
	return err == nil && selector.Matches(labels.Set(object.GetLabels())) && resourceOf(object.GetObjectKind().GroupVersionKind().Kind) == r.Resource &&
		(r.Namespace == "" || r.Namespace == object.GetNamespace()) && (r.Name == "" || r.Name == object.GetName())
}

func (h *Hub) read(w http.ResponseWriter, r Request, listType metav1.TypeMeta) {
	h.mu.Lock()
	events := h.events
	h.mu.Unlock()
	current := map[string]client.Object{}
	for _, e := range events {
		if key := client.ObjectKeyFromObject(e.Object).String(); r.selects(e.Object) {
			if current[key] = e.Object; e.Type == watch.Deleted {
				delete(current, key)
			}
		}
	}
	list := struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []client.Object `json:"items"`
	}{listType, metav1.ListMeta{ResourceVersion: strconv.Itoa(len(events))}, []client.Object{}}
	query, last := r.HTTP.URL.Query(), ""
	for _, key := range slices.Sorted(maps.Keys(current)) {
		if query.Has("limit") && len(list.Items) == pageSize {
			list.Metadata.Continue = last
		} else if key > query.Get("continue") {
			list.Items, last = append(list.Items, current[key]), key
		}
	}
	switch {
	case r.Name == "":
		reply(w, list)
	case len(list.Items) == 0:
		fail(w, apierrors.NewNotFound(schema.GroupResource{Resource: r.Resource}, r.Name))
	default:
		reply(w, list.Items[0])
	}
}

func (h *Hub) watch(w http.ResponseWriter, r Request) {
	sent, err := strconv.Atoi(r.HTTP.URL.Query().Get("resourceVersion"))
	if err != nil {
		fail(w, apierrors.NewBadRequest(fmt.Sprint("a watch needs a resourceVersion here: ", err)))
		return
	}
	h.mu.Lock()
	h.watches++
	ended := h.ended
	h.mu.Unlock()
	for {
		h.mu.Lock()
		events, changed := h.events, h.changed
		h.mu.Unlock()
		select {
		case <-ended:
			return
		default:
		}
		for ; sent < len(events); sent++ {
			if r.selects(events[sent].Object) {
				reply(w, events[sent])
			}
		}
		_ = http.NewResponseController(w).Flush() // The client may have gone.
		select {
		case <-changed:
		case <-ended:
		case <-r.HTTP.Context().Done():
			return
		}
	}
}

func fail(w http.ResponseWriter, err *apierrors.StatusError) {
	err.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(int(err.ErrStatus.Code))
	reply(w, err.ErrStatus)
}

func reply(w http.ResponseWriter, value any) {
	_ = json.NewEncoder(w).Encode(value) // The client may have gone.
}
