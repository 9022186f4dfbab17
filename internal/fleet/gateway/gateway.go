package gateway

import (
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Timeout limits each request, because a cluster may accept a request and never respond.
const Timeout = 5 * time.Second

// Config returns the hub's configuration, redirected to a cluster.
func Config(hub *rest.Config, cluster string) *rest.Config {
	config := rest.CopyConfig(hub)
	config.Timeout = Timeout
	config.Host = strings.TrimSuffix(hub.Host, "/") + Path(cluster)
	return config
}

// Path returns the path under which the hub serves a cluster's API. It is empty for the hub's own.
func Path(cluster string) string {
	if cluster == fleet.Hub {
		return ""
	}
	return "/apis/cluster.core.oam.dev/v1alpha1/clustergateways/" + cluster + "/proxy"
}

// Client returns a client for a cluster.
func Client(hub *rest.Config, cluster string) (*kubernetes.Clientset, error) {
	return kubernetes.NewForConfig(Config(hub, cluster))
}

// Ping returns nil if a cluster is reachable and accepts the credentials that the hub has for it.
func Ping(ctx context.Context, hub *rest.Config, cluster string) error {
	c, err := discovery.NewDiscoveryClientForConfig(Config(hub, cluster)) // A whole clientset costs more than the request.
	if err != nil {
		return err
	}
	// Unlike /version, /api is closed to anonymous callers.
	return c.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
}

// clusterUID returns the UID of a cluster's namespace kube-system, which lasts as long as the cluster.
func clusterUID(ctx context.Context, hub *rest.Config, cluster string) (string, error) {
	c, err := corev1client.NewForConfig(Config(hub, cluster))
	if err != nil {
		return "", err
	}
	namespace, err := c.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return string(namespace.UID), nil
}
