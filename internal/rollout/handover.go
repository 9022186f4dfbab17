package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/gateway"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// readInherited returns, by cluster, what a parent itself applied at earlier revisions, as with a deploy step.
func readInherited(ctx context.Context, hub client.Reader, parent *v1beta1.Application) (map[string][]v1beta1.ManagedResource, error) {
	var trackers v1beta1.ResourceTrackerList
	if err := hub.List(ctx, &trackers, client.MatchingLabels{oam.LabelAppNamespace: parent.Namespace, oam.LabelAppName: parent.Name}); err != nil {
		return nil, fmt.Errorf("cannot read what the Application has applied: %w", err)
	}
	inherited := map[string][]v1beta1.ManagedResource{}
	for _, tracker := range trackers.Items {
		if tracker.Labels[oam.LabelAppRevision] == workflow.Revision(parent) {
			continue
		}
		for _, object := range tracker.Spec.ManagedResources {
			if !object.Deleted && object.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
				cluster := cmp.Or(object.Cluster, clusterset.Hub)
				object.Data = nil
				inherited[cluster] = append(inherited[cluster], object)
			}
		}
	}
	return inherited, nil
}

// handovers returns the inherited objects that a cluster's child will apply once it has some parts.
func (w world) handovers(cluster string, parts []child.Part) []corev1.ObjectReference {
	inherited := w.latest.inherited[cluster]
	if len(inherited) == 0 {
		return nil
	}
	var refs []corev1.ObjectReference
	for _, part := range parts {
		if slices.Contains(carried(w.children[cluster]), part.Component.Name) {
			continue
		}
		objects, attached, _ := part.Objects() // They were encoded by this process.
		for _, old := range inherited {
			if !attached && old.Component == part.Component.Name || slices.ContainsFunc(objects, func(o map[string]any) bool { return isSame(o, old) }) {
				refs = append(refs, old.ObjectReference)
			}
		}
	}
	return refs
}

func isSame(object map[string]any, old v1beta1.ManagedResource) bool {
	o := unstructured.Unstructured{Object: object}
	return o.GroupVersionKind().GroupKind() == old.GroupVersionKind().GroupKind() && o.GetName() == old.Name &&
		(o.GetNamespace() == old.Namespace || o.GetNamespace() == "" || old.Namespace == "")
}

// handOver makes a child the owner of its parent's live objects. It could not
// apply them otherwise, and the parent would collect them as its workflow ends.
func handOver(ctx context.Context, hub *rest.Config, cluster, parent, heir string, refs []corev1.ObjectReference) error {
	if len(refs) == 0 {
		return nil
	}
	member, err := client.New(gateway.Config(hub, cluster), client.Options{})
	if err != nil {
		return err
	}
	for _, ref := range refs {
		live := &metav1.PartialObjectMetadata{}
		live.SetGroupVersionKind(ref.GroupVersionKind())
		err := member.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, live)
		if err == nil && live.Labels[oam.LabelAppName] == parent {
			handed := live.DeepCopy()
			handed.Labels[oam.LabelAppName] = heir
			err = member.Patch(ctx, handed, client.MergeFrom(live))
		}
		// Without the right, as on the hub, the child fails to apply the object until someone relabels it.
		if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("cannot hand %s %s over to %s: %w", ref.Kind, ref.Name, heir, err)
		}
	}
	return nil
}
