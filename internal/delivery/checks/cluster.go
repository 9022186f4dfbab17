package checks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A Cluster sends the requests of checks to one cluster, as an Application's identity.
type Cluster struct {
	Name string
	*delivery.Client

	config *rest.Config
	// server is the URL of the cluster's API. Unlike an http.Client, transport follows no redirect.
	server    *url.URL
	transport http.RoundTripper
}

// Connect returns a Cluster. It sends no request.
func Connect(hub delivery.Hub, name string, as kubevela.Identity) (*Cluster, error) {
	c := &Cluster{Name: name, config: hub.ConfigAs(name, as)}
	var err error
	if c.Client, err = hub.Connect(name, as); err != nil {
		return nil, err
	}
	if c.server, _, err = rest.DefaultServerUrlFor(c.config); err != nil {
		return nil, err
	}
	c.transport, err = rest.TransportFor(c.config)
	return c, err
}

// assignsUsers reports whether the cluster is OpenShift, which gives each pod a user ID and refuses any other.
func (c *Cluster) assignsUsers(ctx context.Context) (bool, error) {
	response, err := c.send(ctx, c.url("/apis/security.openshift.io"), nil, maxErrorBytes)
	if err == nil && response.Status != http.StatusOK && response.Status != http.StatusNotFound {
		err = fmt.Errorf("the cluster's API answered with status %d", response.Status)
	}
	return response.Status == http.StatusOK, c.explain(err)
}

// explain adds the fix to the error of a request to the cluster's API.
func (c *Cluster) explain(err error) error {
	var status apierrors.APIStatus
	switch {
	case err == nil:
		return nil
	case gateway.IsForbiddenByHub(err):
		return fmt.Errorf("the Application's identity may not reach cluster %s; give it the verbs get and create on clustergateways/proxy of that name", c.Name)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; allow that for the Application's identity on cluster %s", err, c.Name)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("cluster %s did not answer in time; check its status with flotilla cluster list", c.Name)
	case errors.As(err, &status) && status.Status().Code < http.StatusInternalServerError && !apierrors.IsUnauthorized(err):
		return err
	}
	return fmt.Errorf("%w; check the status of cluster %s with flotilla cluster list", err, c.Name)
}
