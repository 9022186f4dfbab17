package clustertemplate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// Check tries a change on the hub as a dry run. KubeVela and Argo CD may have rights that the caller does
// not, so each object is also tried as the caller's own request.
func (h Hub) Check(ctx context.Context, c *Change) error {
	if err := errors.Join(c.checkNotDeleting(), c.checkLargeIntegers()); err != nil {
		return err
	}
	if c.app == nil {
		if err := h.checkNameIsFree(ctx, c.Name); err != nil {
			return err
		}
	}
	dryRun := client.NewDryRunClient(client.WithFieldValidation(h.Client, metav1.FieldValidationStrict))
	var errs []error
	if c.Manifest != nil {
		objects := slices.Clone(c.Manifest.Objects)
		if r := registration(c.Name, c.Manifest, h.namespaceOf(c.Cluster)); r != nil {
			objects = append(objects, r)
		}
		for _, object := range objects {
			errs = append(errs, wrapHubError(describeAction("apply", object, c), h.try(ctx, dryRun, c, object)))
		}
	}
	for _, object := range c.dropped() {
		errs = append(errs, wrapHubError(describeAction("delete", object, c), client.IgnoreNotFound(dryRun.Delete(ctx, h.withNamespace(c.Cluster, object.DeepCopy())))))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return wrapHubError("apply the Application of "+c.Name, h.write(ctx, dryRun, c))
}

func describeAction(verb string, object client.Object, c *Change) string {
	return fmt.Sprintf("%s %s %s of %s", verb, object.GetObjectKind().GroupVersionKind().Kind, object.GetName(), c.Name)
}

func (h Hub) withNamespace(c Cluster, object *unstructured.Unstructured) *unstructured.Unstructured {
	if namespaced, _ := h.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
		object.SetNamespace(h.namespaceOf(c))
	}
	return object
}

// try applies an object as a dry run. It retries if the object appears meanwhile, because KubeVela may be
// creating it for an earlier command.
func (h Hub) try(ctx context.Context, dryRun client.Client, c *Change, object *unstructured.Unstructured) error {
	return retry.OnError(retry.DefaultRetry, apierrors.IsAlreadyExists, func() error { return h.tryOnce(ctx, dryRun, c, object.DeepCopy()) })
}

func (h Hub) tryOnce(ctx context.Context, dryRun client.Client, c *Change, object *unstructured.Unstructured) error {
	live := h.withNamespace(c.Cluster, object).DeepCopy()
	switch err := h.Get(ctx, client.ObjectKeyFromObject(object), live); {
	case apierrors.IsNotFound(err):
		err := dryRun.Create(ctx, object)
		if apierrors.IsNotFound(err) && slices.ContainsFunc(c.Manifest.Objects, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == "Namespace" && o.GetName() == object.GetNamespace()
		}) {
			return nil // The caller has the right, and the manifest itself creates the namespace.
		}
		return err
	case err != nil:
		return err
	case !isShared(object) && !c.owns(live):
		return errors.New("it already exists, and is not this cluster's; choose another name for the cluster")
	}
	return dryRun.Patch(ctx, object, client.Merge)
}

// owns reports whether a live object belongs to the cluster. With Argo CD it assumes so, because the way
// that Argo CD marks its objects is configurable.
func (c Cluster) owns(live client.Object) bool {
	labels := live.GetLabels()
	return c.app != nil && (c.argo() != nil || labels[oam.LabelAppName] == c.app.GetName() && labels[oam.LabelAppNamespace] == c.app.GetNamespace())
}

// checkNotFromOtherFolder rejects a cluster that was found in git if the hub has a cluster of that name
// from another folder. That may be the same folder under another URL, or someone else's.
func (h Hub) checkNotFromOtherFolder(ctx context.Context, name string) error {
	other, err := h.Find(ctx, name)
	switch {
	case other == nil:
		return err
	case other.Patches == nil:
		return fmt.Errorf("the hub's cluster %s has no folder in git; leave the --patch-repo flags out", name)
	}
	return fmt.Errorf("the hub's cluster %s is from %s on branch %s of %s; give that repository, branch and path, or leave the --patch-repo flags out",
		name, other.Patches.Folder(name), other.Patches.Branch, other.Patches.Repository)
}

func (h Hub) checkNameIsFree(ctx context.Context, name string) error {
	if err := h.checkNotFromOtherFolder(ctx, name); err != nil {
		return err
	}
	records, err := view.ReadClusterRecords(ctx, h)
	switch {
	case errors.Is(err, view.ErrCannotListClusters):
		return nil // If the name is taken, this caller will see that when the join fails.
	case err != nil:
		return err
	case slices.ContainsFunc(records.List().Clusters, func(c view.Cluster) bool { return c.Name == name }):
		return fmt.Errorf("the hub already has a cluster %s, which is not from a template; choose another name", name)
	}
	return nil
}

// checkNotDeleting rejects a cluster that is being deleted.
func (c Cluster) checkNotDeleting() error {
	if c.app != nil && c.app.GetDeletionTimestamp() != nil {
		return fmt.Errorf("%s is being deleted; wait for that with flotilla cluster delete %[1]s", c.Name)
	}
	return nil
}
