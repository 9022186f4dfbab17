package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// requestTimeout is longer than the timeout of an admission webhook. The reachability
// probe detects a hanging cluster sooner.
const requestTimeout = 35 * time.Second

// A Hub connects to the hub, and through its gateway to every other cluster.
type Hub struct {
	Config *rest.Config
	// Mapper is the hub's RESTMapper. It is used for built-in kinds, which are the same on
	// every cluster. Other kinds are discovered on the cluster itself.
	Mapper meta.RESTMapper
	// Trackers reads and writes KubeVela's ResourceTrackers. It must not be a cache. A preflight does not use it.
	Trackers interface {
		client.Reader
		client.Writer
	}
}

// A Client sends requests to one cluster as one identity.
type Client struct {
	hub     Hub
	config  *rest.Config
	http    *http.Client
	objects dynamic.Interface
	// Typed returns a clientset. It is built on first use, because building one costs more than a request.
	Typed func() kubernetes.Interface

	// discovering guards kinds, so that objects of the same kind share one discovery request.
	discovering sync.Mutex
	kinds       map[schema.GroupVersionKind]apiResource
}

// An apiResource is the resource under which a cluster serves a kind.
type apiResource struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

// ConfigAs returns the REST config for acting as an identity on a cluster or on the hub.
func (h Hub) ConfigAs(cluster string, as kubevela.Identity) *rest.Config {
	config := gateway.Config(h.Config, cluster)
	config.Timeout, config.QPS, config.WarningHandler = 0, -1, rest.NoWarnings{}
	if as.User != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: as.User, Groups: as.GroupList()}
	}
	if as.Own && cluster != fleet.Hub {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return impersonatingTransport{next} })
	}
	return config
}

// impersonatingTransport makes the gateway impersonate its caller on the cluster. By
// default the gateway uses the credentials that the cluster was joined with.
type impersonatingTransport struct{ next http.RoundTripper }

func (p impersonatingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	query := request.URL.Query()
	query.Set("impersonate", "true")
	request.URL.RawQuery = query.Encode()
	return p.next.RoundTrip(request)
}

// Connect returns a Client for a cluster and an identity. It sends no request.
func (h Hub) Connect(cluster string, as kubevela.Identity) (*Client, error) {
	c := &Client{hub: h, config: h.ConfigAs(cluster, as), kinds: map[schema.GroupVersionKind]apiResource{}}
	var err error
	if c.http, err = rest.HTTPClientFor(c.config); err != nil {
		return nil, err
	}
	c.http.Timeout = requestTimeout
	if c.objects, err = dynamic.NewForConfigAndClient(c.config, c.http); err != nil {
		return nil, err
	}
	c.Typed = sync.OnceValue(func() kubernetes.Interface {
		typed, _ := kubernetes.NewForConfigAndClient(c.config, c.http) // It cannot fail, since the same arguments just built a client.
		return typed
	})
	return c, nil
}

// ErrNoSuchKind is the error for an object of a kind that its cluster does not serve.
var ErrNoSuchKind = errors.New("the cluster does not serve this kind")

func noSuchKind(ref v1alpha1.ObjectReference) error {
	return fmt.Errorf("%w, %s of %s; install its CustomResourceDefinition there first", ErrNoSuchKind, ref.Kind, ref.APIVersion)
}

// Locate returns the resource client for an object, its reference, and the plural name of its
// kind. The returned reference has no namespace if the kind is cluster-scoped.
func (c *Client) Locate(ctx context.Context, ref v1alpha1.ObjectReference) (dynamic.ResourceInterface, v1alpha1.ObjectReference, string, error) {
	k, err := c.kindOf(ctx, ref)
	if err != nil {
		return nil, ref, "", err
	}
	if !k.namespaced {
		ref.Namespace = ""
	}
	return c.objects.Resource(k.resource).Namespace(ref.Namespace), ref, k.resource.Resource, nil
}

func (c *Client) kindOf(ctx context.Context, ref v1alpha1.ObjectReference) (apiResource, error) {
	gvk := ref.GroupVersionKind()
	if scheme.Scheme.Recognizes(gvk) {
		if mapping, err := c.hub.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version); err == nil {
			return apiResource{mapping.Resource, mapping.Scope.Name() == meta.RESTScopeNameNamespace}, nil
		}
	}
	c.discovering.Lock()
	defer c.discovering.Unlock()
	if _, known := c.kinds[gvk]; !known {
		if err := c.discover(ctx, gvk.GroupVersion()); err != nil && !apierrors.IsNotFound(err) {
			return apiResource{}, err
		}
	}
	if k, known := c.kinds[gvk]; known {
		return k, nil
	}
	return apiResource{}, noSuchKind(ref)
}

func (c *Client) discover(ctx context.Context, version schema.GroupVersion) error {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http)
	if err != nil {
		return err
	}
	var served metav1.APIResourceList
	root := "/apis"
	if version.Group == "" {
		root = "/api"
	}
	if err := server.RESTClient().Get().AbsPath(root, version.String()).Do(ctx).Into(&served); err != nil {
		return err
	}
	for _, r := range served.APIResources {
		if !strings.Contains(r.Name, "/") {
			c.kinds[version.WithKind(r.Kind)] = apiResource{version.WithResource(r.Name), r.Namespaced}
		}
	}
	return nil
}
