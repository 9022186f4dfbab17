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

// Role is the ClusterRole that has the rights for all that this package does.
const Role = "flotilla-cluster-creator"

// A Hub is reached with the caller's own rights.
type Hub struct {
	client.Client
	// Namespace is that of new Applications, and of objects that name none.
	Namespace string
}

// Clusters lists those that are made from templates, by name.
func (h Hub) Clusters(ctx context.Context) ([]Cluster, error) {
	return h.list(ctx, client.HasLabels{labelCluster})
}

// Find returns nil if no cluster of a name is made from a template.
func (h Hub) Find(ctx context.Context, name string) (*Cluster, error) {
	clusters, err := h.list(ctx, client.MatchingLabels{labelCluster: name})
	switch {
	case err != nil || len(clusters) == 0:
		return nil, err
	case len(clusters) > 1:
		return nil, fmt.Errorf("the Applications %s and %s both claim the cluster %s; delete one", client.ObjectKeyFromObject(clusters[0].holder), client.ObjectKeyFromObject(clusters[1].holder), name)
	}
	return &clusters[0], nil
}

func (h Hub) list(ctx context.Context, selector client.ListOption) ([]Cluster, error) {
	var apps v1beta1.ApplicationList
	if err := h.List(ctx, &apps, selector); err != nil {
		return nil, explain("list Applications on the hub", err)
	}
	argoApps := &unstructured.UnstructuredList{}
	argoApps.SetGroupVersionKind(ArgoKind.GroupVersion().WithKind(ArgoKind.Kind + "List"))
	// Most hubs have no Argo CD, and who may not see its Applications has made none.
	if err := h.List(ctx, argoApps, selector); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) && !apierrors.IsForbidden(err) {
		return nil, explain("list Argo CD's Applications", err)
	}
	var clusters []Cluster
	var errs []error
	add := func(holder client.Object) {
		if c, err := clusterOf(holder); err != nil {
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

func explain(act string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err) && apierrors.HasStatusCause(err, ""):
		return fmt.Errorf("cannot %s: %w", act, err) // A policy's refusal has its own cure.
	case apierrors.IsForbidden(err):
		return fmt.Errorf("cannot %s: %w; ask for that right, or for a ClusterRoleBinding to %s", act, err, Role)
	case meta.IsNoMatchError(err):
		return fmt.Errorf("cannot %s: the hub does not serve that kind; install what does", act)
	}
	return fmt.Errorf("cannot %s: %w", act, err)
}

// Apply writes a cluster's Application. That a change drops objects must have been confirmed.
func (h Hub) Apply(ctx context.Context, c *Change) error {
	return explain("apply the Application of "+c.Name, h.write(ctx, h.Client, c))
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
	app.Namespace, app.Name = h.namespaceOf(cluster), holderName(c.Name)
	if c.holder == nil {
		if err := fill(app, cluster, c.Manifest); err != nil {
			return err
		}
		return hub.Create(ctx, app)
	}
	return rewrite(ctx, hub, c.holder, app, func() error {
		if len(c.dropped()) > 0 {
			app.Annotations = with(app.Annotations, annotationMayDrop, fmt.Sprint(app.Generation))
		}
		return fill(app, cluster, c.Manifest)
	})
}

// rewrite changes an object unless its spec has changed since it was seen. Its status may have.
func rewrite(ctx context.Context, hub client.Client, seen, object client.Object, change func() error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := hub.Get(ctx, client.ObjectKeyFromObject(seen), object); err != nil {
			return err
		}
		// Argo CD's status moves the generation, and its spec is not ours to change.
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
	if err == nil && c.holder == nil {
		err = hub.Create(ctx, app)
	} else if err == nil {
		err = rewrite(ctx, hub, c.holder, app, func() error { return cluster.mark(app) })
	}
	// Argo CD applies the folder and nothing else, so the join is ours to ask for.
	if r := registration(c.Name, c.Manifest, h.namespaceOf(cluster)); err == nil && r != nil {
		return hub.Patch(ctx, r, client.Apply, client.FieldOwner("flotilla"))
	}
	return err
}

// namespaceOf returns that of a cluster's objects that name none.
func (h Hub) namespaceOf(c Cluster) string {
	if app := c.argo(); app != nil {
		namespace, _, _ := unstructured.NestedString(app.Object, "spec", "destination", "namespace")
		return namespace
	} else if c.holder != nil {
		return c.holder.GetNamespace()
	}
	return h.Namespace
}
