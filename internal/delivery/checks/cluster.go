package checks

import (
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A Cluster sends the requests of checks to one cluster, as an Application's identity.
type Cluster struct {
	Name string
	*delivery.Client

	// server is the URL of the cluster's API. transport follows no redirect, as an http.Client would.
	server    *url.URL
	transport http.RoundTripper
}

// Connect returns a Cluster. It sends no request.
func Connect(hub delivery.Hub, name string, as kubevela.Identity) (*Cluster, error) {
	c, config := &Cluster{Name: name}, hub.ConfigAs(name, as)
	var err error
	if c.Client, err = hub.Connect(name, as); err != nil {
		return nil, err
	}
	if c.server, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	c.transport, err = rest.TransportFor(config)
	return c, err
}
