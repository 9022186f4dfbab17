package workloads

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A Ref identifies an object in a cluster.
type Ref struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

func (r Ref) String() string { return r.Kind.Kind + " " + r.Namespace + "/" + r.Name }

// A Footprint has an Application's objects, sorted, for each cluster. It includes only kinds that have URLs or
// pods.
type Footprint map[string][]Ref

// Clusters returns the clusters' names, sorted.
func (f Footprint) Clusters() []string { return slices.Sorted(maps.Keys(f)) }

// Find reads an Application's footprint from the hub.
func Find(ctx context.Context, hub client.Reader, parent *v1beta1.Application) (Footprint, error) {
	var inventories v1alpha1.ClusterInventoryList
	if err := hub.List(ctx, &inventories, client.InNamespace(parent.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: parent.Name}); err != nil {
		return nil, fmt.Errorf("cannot list the Application's ClusterInventories: %w", err)
	}
	var delegates v1beta1.ApplicationList
	if err := hub.List(ctx, &delegates, client.InNamespace(parent.Namespace), client.MatchingLabels{v1alpha1.LabelParent: parent.Name}); err != nil {
		return nil, fmt.Errorf("cannot list the Applications with delegated components: %w", err)
	}
	applied := delivered(inventories.Items)
	var unfinished []string
	for _, app := range append(delegates.Items, *parent) {
		if _, _, delegated := v1alpha1.DelegatedBy(&app); !delegated && app.Name != parent.Name {
			continue
		}
		applied = append(applied, app.Status.AppliedResources...)
		if !kubevela.WorkflowSucceeded(&app) {
			unfinished = append(unfinished, app.Name)
		}
	}
	earlier, err := tracked(ctx, hub, parent.Namespace, unfinished)
	return footprintOf(append(applied, earlier...)), err
}

// delivered returns the objects that Flotilla has applied or is about to apply. It includes dropped objects,
// because they run until they are deleted.
func delivered(inventories []v1alpha1.ClusterInventory) []common.ClusterObjectReference {
	var objects []common.ClusterObjectReference
	for _, inventory := range inventories {
		for _, component := range slices.Concat(inventory.Spec.Components, inventory.Spec.Dropped) {
			for _, o := range component.Objects {
				object := common.ClusterObjectReference{ObjectReference: corev1.ObjectReference{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}}
				if !o.OnHub {
					object.Cluster = inventory.Spec.Cluster
				}
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// tracked returns the objects in the ResourceTrackers of some Applications. Until an Application's workflow has
// succeeded, its status leaves out the objects of earlier revisions, although they still run.
func tracked(ctx context.Context, hub client.Reader, namespace string, apps []string) ([]common.ClusterObjectReference, error) {
	if len(apps) == 0 {
		return nil, nil
	}
	named, err := labels.NewRequirement(oam.LabelAppName, selection.In, apps)
	if err != nil {
		return nil, err
	}
	selector := labels.SelectorFromSet(labels.Set{oam.LabelAppNamespace: namespace}).Add(*named)
	var trackers v1beta1.ResourceTrackerList
	// ResourceTrackers are cluster-scoped, so many users may not list them. Those users get only the objects in
	// the status.
	if err := hub.List(ctx, &trackers, client.MatchingLabelsSelector{Selector: selector}); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("cannot list the Application's ResourceTrackers: %w", err)
	}
	var owned []common.ClusterObjectReference
	for _, tracker := range trackers.Items {
		for _, object := range tracker.Spec.ManagedResources {
			if !object.Deleted {
				owned = append(owned, object.ClusterObjectReference)
			}
		}
	}
	return owned, nil
}

func footprintOf(applied []common.ClusterObjectReference) Footprint {
	f := Footprint{}
	for _, object := range applied {
		ref := Ref{object.GroupVersionKind().GroupKind(), object.Namespace, object.Name}
		if _, known := kinds[ref.Kind]; known {
			cluster := cmp.Or(object.Cluster, fleet.Hub)
			f[cluster] = append(f[cluster], ref)
		}
	}
	for cluster, refs := range f {
		slices.SortFunc(refs, func(a, b Ref) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind.String(), b.Kind.String()))
		})
		f[cluster] = slices.Compact(refs)
	}
	return f
}

// WithURLs returns the part of the footprint that can have URLs.
func (f Footprint) WithURLs() Footprint { return f.only(func(k kind) bool { return k.urls != nil }) }

// WithPods returns the part of the footprint that runs pods.
func (f Footprint) WithPods() Footprint { return f.only(func(k kind) bool { return k.pods != nil }) }

func (f Footprint) only(wanted func(kind) bool) Footprint {
	part := Footprint{}
	for cluster, refs := range f {
		for _, ref := range refs {
			if wanted(kinds[ref.Kind]) {
				part[cluster] = append(part[cluster], ref)
			}
		}
	}
	return part
}
