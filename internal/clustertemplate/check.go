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

// Check tries a change on the hub as a dry run. KubeVela and Argo CD may have rights
// that the caller lacks, so each object is tried as the caller's own request.
func (h Hub) Check(ctx context.Context, c *Change) error {
	if err := errors.Join(c.staying(), c.checkDigits()); err != nil {
		return err
	}
	if c.holder == nil {
		if err := h.nameIsFree(ctx, c.Name); err != nil {
			return err
		}
	}
	trial := client.NewDryRunClient(client.WithFieldValidation(h.Client, metav1.FieldValidationStrict))
	var errs []error
	if c.Manifest != nil {
		objects := slices.Clone(c.Manifest.Objects)
		if r := registration(c.Name, c.Manifest, h.namespaceOf(c.Cluster)); r != nil {
			objects = append(objects, r)
		}
		for _, object := range objects {
			errs = append(errs, explain(describe("apply", object, c), h.try(ctx, trial, c, object)))
		}
	}
	for _, object := range c.dropped() {
		errs = append(errs, explain(describe("delete", object, c), client.IgnoreNotFound(trial.Delete(ctx, h.placed(c.Cluster, object.DeepCopy())))))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return explain("apply the Application of "+c.Name, h.write(ctx, trial, c))
}

func describe(verb string, object client.Object, c *Change) string {
	return fmt.Sprintf("%s %s %s of %s", verb, object.GetObjectKind().GroupVersionKind().Kind, object.GetName(), c.Name)
}

func (h Hub) placed(c Cluster, object *unstructured.Unstructured) *unstructured.Unstructured {
	if namespaced, _ := h.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
		object.SetNamespace(h.namespaceOf(c))
	}
	return object
}

// try applies an object as a dry run. KubeVela may be creating it just now, for an earlier command.
func (h Hub) try(ctx context.Context, trial client.Client, c *Change, object *unstructured.Unstructured) error {
	return retry.OnError(retry.DefaultRetry, apierrors.IsAlreadyExists, func() error { return h.tryOnce(ctx, trial, c, object.DeepCopy()) })
}

func (h Hub) tryOnce(ctx context.Context, trial client.Client, c *Change, object *unstructured.Unstructured) error {
	live := h.placed(c.Cluster, object).DeepCopy()
	switch err := h.Get(ctx, client.ObjectKeyFromObject(object), live); {
	case apierrors.IsNotFound(err):
		err := trial.Create(ctx, object)
		if apierrors.IsNotFound(err) && slices.ContainsFunc(c.Manifest.Objects, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == "Namespace" && o.GetName() == object.GetNamespace()
		}) {
			return nil // The caller has the right, and the namespace is yet to come.
		}
		return err
	case err != nil:
		return err
	case !isShared(object) && !c.owns(live):
		return errors.New("it already exists, and is not this cluster's; choose another name for the cluster")
	}
	return trial.Patch(ctx, object, client.Merge)
}

// owns takes Argo CD's word: how it marks its objects is a setting of its own.
func (c Cluster) owns(live client.Object) bool {
	labels := live.GetLabels()
	return c.holder != nil && (c.argo() != nil || labels[oam.LabelAppName] == c.holder.GetName() && labels[oam.LabelAppNamespace] == c.holder.GetNamespace())
}

// notFromElsewhere refuses a cluster that was found in git, if the hub knows it by another
// folder. That may be the same one under another URL, or a stranger's.
func (h Hub) notFromElsewhere(ctx context.Context, name string) error {
	other, err := h.Find(ctx, name)
	switch {
	case other == nil:
		return err
	case other.Patches == nil:
		return fmt.Errorf("the hub's cluster %s has no folder in git; leave the --patch-repo flags out", name)
	}
	return fmt.Errorf("the hub's cluster %s is from %s on branch %s of %s; name that place, or leave the --patch-repo flags out",
		name, other.Patches.Folder(name), other.Patches.Branch, other.Patches.Repository)
}

func (h Hub) nameIsFree(ctx context.Context, name string) error {
	if err := h.notFromElsewhere(ctx, name); err != nil {
		return err
	}
	records, err := view.ReadClusterRecords(ctx, h)
	switch {
	case errors.Is(err, view.ErrCannotListClusters):
		return nil // Such a caller learns of a taken name from the join.
	case err != nil:
		return err
	case slices.ContainsFunc(records.Roster().Clusters, func(c view.Cluster) bool { return c.Name == name }):
		return fmt.Errorf("the hub already has a cluster %s, which is not from a template; choose another name", name)
	}
	return nil
}

// staying refuses a cluster that is on its way out.
func (c Cluster) staying() error {
	if c.holder != nil && c.holder.GetDeletionTimestamp() != nil {
		return fmt.Errorf("%s is being deleted; wait for that with flotilla cluster delete %[1]s", c.Name)
	}
	return nil
}
