package schemas

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const (
	crdPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	// requestTimeout is needed because a cluster may accept a request and never respond.
	requestTimeout = 10 * time.Second
)

// ErrNotServed is returned for a kind that the cluster does not serve.
var ErrNotServed = errors.New("the cluster does not serve that kind")

// A Cluster reads CRDs from one API server.
type Cluster struct{ client rest.Interface }

// Connect returns a Cluster for an API server. It sends no request.
func Connect(config *rest.Config) (Cluster, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = requestTimeout, -1
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Cluster{}, err
	}
	return Cluster{client.RESTClient()}, nil
}

func (c Cluster) get(path ...string) *rest.Request {
	return c.client.Get().AbsPath(path...).SetHeader("Accept", "application/json").MaxRetries(0)
}

func decode(ctx context.Context, request *rest.Request, into any) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	data, _ := result.Raw() // It has no other error.
	return kjson.Unmarshal(data, into)
}

// List returns all of the cluster's CRDs.
func (c Cluster) List(ctx context.Context) ([]Definition, error) {
	var all []Definition
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta  `json:"metadata"`
			Items    []map[string]any `json:"items"`
		}
		if err := decode(ctx, c.get(crdPath).Param("limit", "50").Param("continue", next), &page); err != nil {
			return nil, err
		}
		for _, manifest := range page.Items {
			all = append(all, Compact(manifest))
		}
		if next = page.Metadata.Continue; next == "" {
			return all, nil
		}
	}
}

// Read returns the CRD of a kind, which may be given without a version. It returns nil for a kind of an aggregated API.
func (c Cluster) Read(ctx context.Context, kind schema.GroupVersionKind) (*Definition, error) {
	resource, versions, err := c.discover(ctx, kind)
	if err != nil {
		return nil, err
	}
	var manifest map[string]any
	switch err := decode(ctx, c.get(crdPath, resource.Name+"."+kind.Group), &manifest); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case apierrors.IsForbidden(err):
		return c.readPublished(ctx, Definition{Group: kind.Group, Kind: kind.Kind, ClusterScoped: !resource.Namespaced}, versions, err)
	case err != nil:
		return nil, err
	}
	return new(Compact(manifest)), nil
}

// discover returns a kind's resource, and the versions that have it.
func (c Cluster) discover(ctx context.Context, kind schema.GroupVersionKind) (resource metav1.APIResource, versions []string, err error) {
	// List all groups. For a single group, the gateway's NotFound for a missing cluster would look like
	// the cluster's NotFound for a missing group.
	var all metav1.APIGroupList
	if err := decode(ctx, c.get("/apis"), &all); err != nil {
		return resource, nil, err
	}
	group := slices.IndexFunc(all.Groups, func(g metav1.APIGroup) bool { return g.Name == kind.Group })
	if group < 0 {
		return resource, nil, ErrNotServed
	}
	for _, version := range all.Groups[group].Versions {
		if kind.Version != "" && kind.Version != version.Version {
			continue
		}
		var served metav1.APIResourceList
		if err := decode(ctx, c.get("/apis", version.GroupVersion), &served); err != nil {
			return resource, nil, err
		}
		if i := slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind && !strings.Contains(r.Name, "/") }); i >= 0 {
			resource, versions = served.APIResources[i], append(versions, version.Version)
		}
	}
	if len(versions) == 0 {
		return resource, nil, ErrNotServed
	}
	return resource, versions, nil
}

// readPublished reads a kind's schemas from the cluster's OpenAPI documents. Every user may read those,
// while a user who deploys to a namespace is rarely allowed to read CRDs.
func (c Cluster) readPublished(ctx context.Context, d Definition, versions []string, forbidden error) (*Definition, error) {
	d.Versions = map[string]string{}
	domain := strings.Split(d.Group, ".")
	slices.Reverse(domain)
	for _, version := range versions {
		var document map[string]any
		if err := decode(ctx, c.get("/openapi/v3/apis", d.Group, version), &document); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		published, _, _ := unstructured.NestedMap(document, "components", "schemas", strings.Join(domain, ".")+"."+version+"."+d.Kind)
		if published == nil {
			return nil, fmt.Errorf("the cluster publishes no schema of it, and %w", forbidden)
		}
		d.Versions[version] = compactText(published)
	}
	return &d, nil
}
