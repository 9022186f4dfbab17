// Package gateway reaches registered clusters the way that KubeVela does,
// through the hub's cluster gateway.
package gateway

import (
	"context"
	"strings"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
)

// Timeout bounds each request, for a cluster may accept one and never answer.
const Timeout = 5 * time.Second

// Config returns the hub's configuration, redirected to a cluster.
func Config(hub *rest.Config, cluster string) *rest.Config {
	config := rest.CopyConfig(hub)
	config.Timeout = Timeout
	if cluster != clusterset.Hub {
		config.Host = strings.TrimSuffix(hub.Host, "/") + "/apis/cluster.core.oam.dev/v1alpha1/clustergateways/" + cluster + "/proxy"
	}
	return config
}

// Client returns a client for a cluster.
func Client(hub *rest.Config, cluster string) (*kubernetes.Clientset, error) {
	return kubernetes.NewForConfig(Config(hub, cluster))
}

// Ping returns nil if a cluster answers, and accepts the hub's credentials for it.
func Ping(ctx context.Context, hub *rest.Config, cluster string) error {
	c, err := discovery.NewDiscoveryClientForConfig(Config(hub, cluster)) // A whole clientset costs more than the request.
	if err != nil {
		return err
	}
	// Unlike /version, /api is closed to anonymous callers.
	return c.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
}
