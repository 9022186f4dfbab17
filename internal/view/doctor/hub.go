package doctor

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const requestTimeout = 15 * time.Second

// A fact is the result of one read: a value, or the error that prevented it.
type fact[T any] struct {
	value T
	err   error
}

func (f fact[T]) notFound() bool { return apierrors.IsNotFound(f.err) }

// A hub sends requests by path. It does not use API discovery, which fails while the cluster gateway is down.
type hub struct {
	config *rest.Config
	api    rest.Interface
	clock  *clock
}

func connect(config *rest.Config) (hub, error) {
	h := hub{config: rest.CopyConfig(config), clock: &clock{}}
	h.config.QPS, h.config.WarningHandler = -1, rest.NoWarnings{}
	own := rest.CopyConfig(h.config)
	if own.Timeout == 0 {
		own.Timeout = requestTimeout
	}
	own.Wrap(func(next http.RoundTripper) http.RoundTripper {
		h.clock.next = next
		return h.clock
	})
	server, err := discovery.NewDiscoveryClientForConfig(own)
	if err == nil {
		h.api = server.RESTClient()
	}
	return h, err
}

// A clock follows the Date header of the hub's responses. A Lease lasts 15 s, and the caller's own clock
// may be wrong by more than that.
type clock struct {
	next  http.RoundTripper
	ahead atomic.Int64
}

func (c *clock) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.ahead.Store(int64(time.Until(date)))
	}
	return response, nil
}

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// A ref identifies an object or, if it has no name, all objects of a kind.
type ref struct{ apiVersion, kind, namespace, name string }

func (r ref) gvk() schema.GroupVersionKind { return schema.FromAPIVersionAndKind(r.apiVersion, r.kind) }

func (r ref) String() string { return r.kind + " " + path.Join(r.namespace, r.name) }

func (r ref) path() string {
	prefix := path.Join("/apis", r.apiVersion)
	if r.gvk().Group == "" {
		prefix = path.Join("/api", r.apiVersion)
	}
	if r.namespace != "" {
		prefix = path.Join(prefix, "namespaces", r.namespace)
	}
	plural, _ := meta.UnsafeGuessKindToResource(r.gvk())
	return path.Join(prefix, plural.Resource, r.name)
}

func fetch[T any](ctx context.Context, request *rest.Request) (f fact[T]) {
	result := request.MaxRetries(1).Do(ctx)
	if f.err = result.Error(); f.err == nil {
		body, _ := result.Raw()
		f.err = json.Unmarshal(body, &f.value)
	}
	return f
}

func get[T any](ctx context.Context, h hub, r ref) fact[T] {
	return fetch[T](ctx, h.api.Get().AbsPath(r.path()))
}

func list[T any](ctx context.Context, h hub, r ref, selector string) fact[[]T] {
	all := fetch[struct{ Items []T }](ctx, h.api.Get().AbsPath(r.path()).Param("labelSelector", selector))
	return fact[[]T]{all.value.Items, all.err}
}

// listWhere is like list, with a field selector.
func listWhere[T any](ctx context.Context, h hub, r ref, fields string) fact[[]T] {
	all := fetch[struct{ Items []T }](ctx, h.api.Get().AbsPath(r.path()).Param("fieldSelector", fields))
	return fact[[]T]{all.value.Items, all.err}
}

// listMetadata is like list, for objects whose content is large or secret.
func listMetadata(ctx context.Context, h hub, r ref, selector string) fact[[]metav1.PartialObjectMetadata] {
	all := fetch[metav1.PartialObjectMetadataList](ctx, h.api.Get().AbsPath(r.path()).Param("labelSelector", selector).
		SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"))
	return fact[[]metav1.PartialObjectMetadata]{all.value.Items, all.err}
}

// An object has the fields that most checks need, for any kind.
type object struct {
	metav1.PartialObjectMetadata
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// firstUnmet describes the first of the conditions that is not true. It returns "" if all are true.
func firstUnmet(conditions []metav1.Condition, types ...string) string {
	for _, name := range types {
		switch c := meta.FindStatusCondition(conditions, name); {
		case c != nil && c.Status == metav1.ConditionTrue:
		case c != nil && c.Message != "":
			return "not " + name + ": " + c.Message
		default:
			return "not " + name
		}
	}
	return ""
}
