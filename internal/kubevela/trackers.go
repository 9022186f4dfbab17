package kubevela

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Tracked object is one that KubeVela applied for an Application. If it is from an earlier revision,
// KubeVela deletes it once the workflow has succeeded, unless it is untracked first.
type Tracked struct {
	v1alpha1.ObjectReference
	Cluster, Component, Trait string
	// Revision is empty for an object that a garbage-collect rule keeps across revisions.
	Revision string
	// Keep is the strategy of that garbage-collect rule.
	Keep string
}

// Trackers are an Application's ResourceTrackers.
type Trackers struct {
	revision string
	items    []v1beta1.ResourceTracker
}

// ReadTrackers reads an Application's ResourceTrackers, oldest first.
func ReadTrackers(ctx context.Context, hub client.Reader, app *v1beta1.Application) (Trackers, error) {
	var list v1beta1.ResourceTrackerList
	if err := hub.List(ctx, &list, client.MatchingLabels{oam.LabelAppNamespace: app.Namespace, oam.LabelAppName: app.Name}); err != nil {
		return Trackers{}, fmt.Errorf("cannot read what KubeVela has applied for the Application: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b v1beta1.ResourceTracker) int {
		return cmp.Compare(a.Spec.ApplicationGeneration, b.Spec.ApplicationGeneration)
	})
	return Trackers{LatestRevision(app), list.Items}, nil
}

// Earlier returns the objects that the latest revision has not applied again.
func (t Trackers) Earlier() []Tracked {
	current := map[string]bool{}
	for _, tracker := range t.items {
		for _, object := range tracker.Spec.ManagedResources {
			current[object.ResourceKey()] = current[object.ResourceKey()] || t.isCurrent(tracker)
		}
	}
	var earlier []Tracked
	for _, tracker := range t.items {
		for _, object := range tracker.Spec.ManagedResources {
			if !object.Deleted && !current[object.ResourceKey()] {
				earlier = append(earlier, trackedOf(tracker, object))
			}
		}
	}
	return earlier
}

// Current returns the objects that the latest revision has applied.
func (t Trackers) Current() []Tracked {
	return slices.DeleteFunc(t.All(), func(o Tracked) bool { return o.Revision != t.revision })
}

// All returns every object, once for each tracker that lists it.
func (t Trackers) All() []Tracked {
	var all []Tracked
	for _, tracker := range t.items {
		for _, object := range tracker.Spec.ManagedResources {
			if !object.Deleted {
				all = append(all, trackedOf(tracker, object))
			}
		}
	}
	return all
}

// FirstTracked returns the creation time of the oldest tracker that lists an object. An object that is
// older than that was not created by KubeVela.
func (t Trackers) FirstTracked(wanted Tracked) time.Time {
	for _, tracker := range t.items {
		for _, object := range tracker.Spec.ManagedResources {
			if other := trackedOf(tracker, object); other.ObjectReference == wanted.ObjectReference && other.Cluster == wanted.Cluster {
				return tracker.CreationTimestamp.Time
			}
		}
	}
	return time.Time{}
}

// Manifest returns an object as KubeVela applied it, or nil if its tracker has only its name.
func (t Trackers) Manifest(wanted Tracked) *unstructured.Unstructured {
	for _, tracker := range t.items {
		for _, object := range tracker.Spec.ManagedResources {
			if trackedOf(tracker, object) == wanted {
				manifest, _ := object.ToUnstructuredWithData()
				return manifest
			}
		}
	}
	return nil
}

func (t Trackers) isCurrent(tracker v1beta1.ResourceTracker) bool {
	return tracker.Spec.Type == v1beta1.ResourceTrackerTypeVersioned && tracker.Labels[oam.LabelAppRevision] == t.revision
}

func trackedOf(tracker v1beta1.ResourceTracker, object v1beta1.ManagedResource) Tracked {
	tracked := Tracked{
		ObjectReference: v1alpha1.ObjectReference{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name},
		Cluster:         cmp.Or(object.Cluster, velatypes.ClusterLocalName), Component: object.Component, Trait: object.Trait,
	}
	switch {
	case tracker.Spec.Type == v1beta1.ResourceTrackerTypeVersioned:
		tracked.Revision = tracker.Labels[oam.LabelAppRevision]
	case object.SkipGC:
		tracked.Keep = "never"
	default:
		tracked.Keep = "onAppDelete"
	}
	return tracked
}

// Untrack removes objects that Earlier or All returned from the trackers, so that KubeVela no longer manages them.
func (t Trackers) Untrack(ctx context.Context, hub client.Writer, objects []Tracked) error {
	unwanted := map[Tracked]bool{}
	for _, object := range objects {
		unwanted[object] = true
	}
	for _, tracker := range t.items {
		left := slices.DeleteFunc(slices.Clone(tracker.Spec.ManagedResources), func(o v1beta1.ManagedResource) bool { return unwanted[trackedOf(tracker, o)] })
		if len(left) == len(tracker.Spec.ManagedResources) {
			continue
		}
		tracker.Spec.ManagedResources = left
		if err := hub.Update(ctx, &tracker); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot remove objects from ResourceTracker %s: %w", tracker.Name, err)
		}
	}
	return nil
}
