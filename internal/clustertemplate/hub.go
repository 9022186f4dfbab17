package clustertemplate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Role is the ClusterRole that grants all the rights that this package needs.
const Role = "flotilla-cluster-creator"

// A Hub reads and writes the hub with the caller's own rights.
type Hub struct {
	client.Client
	// Namespace is the namespace of new Applications, and of objects that do not set one.
	Namespace string
}

// Clusters lists the clusters that are built from templates, sorted by name.
func (h Hub) Clusters(ctx context.Context) ([]Cluster, error) {
	return h.list(ctx, client.HasLabels{labelCluster})
}

// Find returns the cluster with a name, or nil if there is no such cluster from a template.
func (h Hub) Find(ctx context.Context, name string) (*Cluster, error) {
	clusters, err := h.list(ctx, client.MatchingLabels{labelCluster: name})
	switch {
	case err != nil || len(clusters) == 0:
		return nil, err
	case len(clusters) > 1:
		return nil, fmt.Errorf("the Applications %s and %s both claim the cluster %s; delete one", client.ObjectKeyFromObject(clusters[0].app), client.ObjectKeyFromObject(clusters[1].app), name)
	}
	return &clusters[0], nil
}

func (h Hub) list(ctx context.Context, selector client.ListOption) ([]Cluster, error) {
	var apps v1beta1.ApplicationList
	if err := h.List(ctx, &apps, selector); err != nil {
		return nil, wrapHubError("list Applications on the hub", err)
	}
	argoApps := &unstructured.UnstructuredList{}
	argoApps.SetGroupVersionKind(ArgoKind.GroupVersion().WithKind(ArgoKind.Kind + "List"))
	// Most hubs have no Argo CD, and a caller who may not list its Applications cannot have created one.
	if err := h.List(ctx, argoApps, selector); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) && !apierrors.IsForbidden(err) {
		return nil, wrapHubError("list Argo CD's Applications", err)
	}
	var clusters []Cluster
	var errs []error
	add := func(app client.Object) {
		if c, err := clusterOf(app); err != nil {
			errs = append(errs, err)
		} else {
			clusters = append(clusters, c)
		}
	}
	for i := range apps.Items {
		add(&apps.Items[i])
	}
	for i := range argoApps.Items {
		add(&argoApps.Items[i])
	}
	slices.SortFunc(clusters, func(a, b Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return clusters, errors.Join(errs...)
}

func wrapHubError(action string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err) && apierrors.HasStatusCause(err, ""):
		return fmt.Errorf("cannot %s: %w", action, err) // An admission policy's message already has the fix.
	case apierrors.IsForbidden(err):
		return fmt.Errorf("cannot %s: %w; ask for that right, or for a ClusterRoleBinding to %s", action, err, Role)
	case meta.IsNoMatchError(err):
		return fmt.Errorf("cannot %s: the hub does not serve that kind; install its CRD", action)
	}
	return fmt.Errorf("cannot %s: %w", action, err)
}

// Apply writes a cluster's Application. If the change drops objects, the caller must have had that confirmed.
func (h Hub) Apply(ctx context.Context, c *Change) error {
	return wrapHubError("apply the Application of "+c.Name, h.write(ctx, h.Client, c))
}

func (h Hub) write(ctx context.Context, hub client.Client, c *Change) error {
	cluster := c.Cluster
	if c.Manifest != nil {
		cluster.Sources = c.Manifest.Sources
	}
	if c.usesArgo() {
		return h.writeArgo(ctx, hub, cluster, c)
	}
	app := &v1beta1.Application{}
	app.Namespace, app.Name = h.namespaceOf(cluster), applicationName(c.Name)
	if c.app == nil {
		if err := setManifest(app, cluster, c.Manifest); err != nil {
			return err
		}
		return hub.Create(ctx, app)
	}
	return updateIfUnchanged(ctx, hub, c.app, app, func() error {
		if len(c.dropped()) > 0 {
			app.Annotations = with(app.Annotations, annotationMayDrop, fmt.Sprint(app.Generation))
		}
		return setManifest(app, cluster, c.Manifest)
	})
}

// updateIfUnchanged updates an object, unless its spec has changed since it was seen. A change of its
// status does not matter.
func updateIfUnchanged(ctx context.Context, hub client.Client, seen, object client.Object, change func() error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := hub.Get(ctx, client.ObjectKeyFromObject(seen), object); err != nil {
			return err
		}
		// An Argo CD Application's generation also changes with its status, and we never change its spec,
		// so it is not compared.
		_, isArgo := object.(*unstructured.Unstructured)
		if object.GetUID() != seen.GetUID() || !isArgo && object.GetGeneration() != seen.GetGeneration() {
			return errors.New("someone else has just changed it")
		}
		if err := change(); err != nil {
			return err
		}
		return hub.Update(ctx, object)
	})
}

func (h Hub) writeArgo(ctx context.Context, hub client.Client, cluster Cluster, c *Change) error {
	app, err := argoApplication(cluster, c.argoNamespace, h.Namespace)
	if err == nil && c.app == nil {
		err = hub.Create(ctx, app)
	} else if err == nil {
		err = updateIfUnchanged(ctx, hub, c.app, app, func() error { return cluster.writeRecord(app) })
	}
	// Argo CD applies only the folder, so we create the registration ourselves.
	if r := registration(c.Name, c.Manifest, h.namespaceOf(cluster)); err == nil && r != nil {
		return hub.Patch(ctx, r, client.Apply, client.FieldOwner("flotilla"))
	}
	return err
}

// namespaceOf returns the namespace for a cluster's objects that do not set one.
func (h Hub) namespaceOf(c Cluster) string {
	if app := c.argo(); app != nil {
		namespace, _, _ := unstructured.NestedString(app.Object, "spec", "destination", "namespace")
		return namespace
	} else if c.app != nil {
		return c.app.GetNamespace()
	}
	return h.Namespace
}
