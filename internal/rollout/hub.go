package rollout

import (
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// hubObjects has, for each object on the hub, the clusters whose inventories list it. Many clusters can share
// an object that a controlPlaneOnly trait creates, even when they are at different revisions.
type hubObjects struct{ ObjectIndex[hubObjectUser] }

type hubObjectUser struct {
	cluster   string
	changedAt time.Time
}

// onHub returns a reference to an object that is the same in every cluster's inventory, and whether the
// object is on the hub.
func onHub(cluster string, ref v1alpha1.ObjectReference) (v1alpha1.ObjectReference, bool) {
	ref.OnHub = ref.OnHub || cluster == fleet.Hub
	return ref, ref.OnHub
}

func (d *decision) hubObjects() hubObjects {
	hub := hubObjects{ObjectIndex[hubObjectUser]{}}
	for cluster, c := range d.Clusters {
		for _, component := range c.Inventory.Components {
			for _, o := range component.Objects {
				if ref, isOnHub := onHub(cluster, o.ObjectReference); isOnHub {
					hub.Add(ref, hubObjectUser{cluster, ChangedAt(component)})
				}
			}
		}
	}
	return hub
}

// repairedByOthers returns a cluster's hub objects that another cluster changed more recently, and therefore
// repairs. The cluster's name breaks a tie.
func (h hubObjects) repairedByOthers(cluster string, components []v1alpha1.InventoryComponent) []v1alpha1.ObjectReference {
	var others []v1alpha1.ObjectReference
	for _, component := range components {
		for _, o := range component.Objects {
			ref, isOnHub := onHub(cluster, o.ObjectReference)
			if at := ChangedAt(component); isOnHub && slices.ContainsFunc(h.All(ref), func(other hubObjectUser) bool {
				return other.cluster != cluster && (other.changedAt.After(at) || other.changedAt.Equal(at) && other.cluster < cluster)
			}) {
				others = append(others, o.ObjectReference)
			}
		}
	}
	return others
}

// isWanted reports whether an object is on the hub and some cluster's components still include it.
func (h hubObjects) isWanted(cluster string, ref v1alpha1.ObjectReference) bool {
	ref, isOnHub := onHub(cluster, ref)
	return isOnHub && h.Has(ref)
}
