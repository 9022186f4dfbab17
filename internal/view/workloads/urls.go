package workloads

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// clustersAtOnce bounds the load on the hub's gateway.
const clustersAtOnce = 32

// notPublished starts the note of a URL that cannot be reached from anywhere.
const notPublished = "not published: "

// A URL is one address of an object. If the object has no address yet, the field URL is empty and Note says why.
type URL struct {
	Cluster   string `json:"cluster"`
	Component string `json:"component,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	URL       string `json:"url,omitempty"`
	// Tag is that of a Knative traffic target.
	Tag string `json:"tag,omitempty"`
	// Published is true if the URL should be reachable from outside the cluster.
	Published bool `json:"published"`
	// PortForward is the command that reaches the object if it is not published.
	PortForward string `json:"portForward,omitempty"`
	// Internal is true if the URL works only inside the cluster.
	Internal     bool   `json:"internal,omitempty"`
	ScaledToZero bool   `json:"scaledToZero,omitempty"`
	Note         string `json:"note,omitempty"`
}

// URLs reads the URLs from all clusters in parallel. If some clusters fail, it returns their errors and the URLs
// of the others.
func (f Footprint) URLs(ctx context.Context, hub *rest.Config) ([]URL, error) {
	f = f.WithURLs()
	found, errs := make([][]URL, len(f)), make([]error, len(f))
	var group errgroup.Group
	group.SetLimit(clustersAtOnce)
	for i, name := range f.Clusters() {
		group.Go(func() error {
			c, err := Connect(hub, name)
			if err == nil {
				found[i], err = c.urls(ctx, f[name])
			}
			errs[i] = gateway.ExplainError(name, err)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return slices.Concat(found...), errors.Join(errs...)
}

func (c Cluster) urls(ctx context.Context, refs []Ref) ([]URL, error) {
	var all []URL
	for _, ref := range refs {
		urls, component := []URL{{Note: ref.String() + " does not exist"}}, ""
		live, err := c.get(ctx, ref)
		if err == nil && live != nil {
			urls, err = kinds[ref.Kind].urls(ctx, c, live)
			component = live.GetLabels()[oam.LabelAppComponent]
		}
		if err != nil {
			return all, err
		}
		for _, u := range urls {
			u.Cluster, u.Component, u.Kind, u.Namespace, u.Name = c.Name, component, ref.Kind.String(), ref.Namespace, ref.Name
			all = append(all, u)
		}
	}
	return all, nil
}

// NeedsForwarding reports whether the URL is not published, and can be reached by forwarding a port.
func (u URL) NeedsForwarding() bool {
	scheme, _, _ := strings.Cut(u.URL, "://")
	return !u.Published && slices.Contains([]string{"http", "https", "tcp"}, scheme)
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
