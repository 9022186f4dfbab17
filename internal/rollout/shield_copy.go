package rollout

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A rollback plans its target revision again, and a later version of Flotilla may find that revision invalid.
// So before the next revision changes a cluster that runs an invalid revision, the record saves a copy of
// what the cluster has. A rollback then uses the copy in place of the plan.

// maxCopyBytes limits the total size of the copies in a record, which must fit in one Secret.
const maxCopyBytes = 512 << 10

// A ClusterCopy is what the clusters had of a revision that could no longer be planned for them.
type ClusterCopy struct {
	// Components lists each distinct component once.
	Components []v1alpha1.InventoryComponent `json:"components"`
	Clusters   map[string]CopiedPlacement    `json:"clusters"`
}

// A CopiedPlacement is one cluster's part of a ClusterCopy.
type CopiedPlacement struct {
	// Inputs is Placement.Inputs, if the revision still had a placement for the cluster.
	Inputs string `json:"inputs,omitempty"`
	// Components has indexes into ClusterCopy.Components.
	Components []int `json:"components"`
}

// copyInvalidLastGood copies the components of each cluster that still runs the last good revision, if that
// revision can no longer be planned for the cluster.
func (d *decision) copyInvalidLastGood() {
	if d.LastGood == nil || d.Record.Run.Completed || d.Record.Lost || !d.LastGood.hasProblems() {
		return
	}
	at := slices.IndexFunc(d.Record.Kept, func(kept KeptRevision) bool { return kept.ID == d.LastGood.ID })
	if at < 0 {
		return
	}
	copied, room := d.Record.Kept[at].Copy, maxCopyBytes
	copied.Components, copied.Clusters = slices.Clone(copied.Components), cloneMap(copied.Clusters)
	for _, kept := range d.Record.Kept {
		room -= sizeOf(kept.Copy.Components)
	}
	invalidSpec := slices.ContainsFunc(d.LastGood.Steps, func(s *Step) bool { return s.InvalidSpec })
	for _, cluster := range slices.Sorted(maps.Keys(d.Clusters)) {
		_, touched := d.Record.Touched[cluster]
		_, known := copied.Clusters[cluster]
		p := d.LastGood.placement(cluster)
		existing := d.Clusters[cluster].componentsWhere(func(c v1alpha1.InventoryComponent) bool {
			return !c.Departed && d.LastGood.Step(c.Step) != nil
		})
		partial := slices.ContainsFunc(existing, func(c v1alpha1.InventoryComponent) bool { return c.Digest == "" || c.Pending() })
		if touched || known || len(existing) == 0 || partial || !invalidSpec && len(p.Problems) == 0 {
			continue
		}
		components, placement := copied.Components, CopiedPlacement{Inputs: p.Inputs}
		for _, c := range existing {
			i := slices.IndexFunc(components, func(other v1alpha1.InventoryComponent) bool {
				return other.Digest == c.Digest && other.Step == c.Step
			})
			if i < 0 {
				i, components = len(components), append(components, asPlanned(c))
			}
			placement.Components = append(placement.Components, i)
		}
		if size := sizeOf(components[len(copied.Components):]); size <= room {
			copied.Components, copied.Clusters[cluster], room = components, placement, room-size
		}
	}
	if len(copied.Clusters) > 0 {
		d.Record.Kept[at].Copy = copied
	}
}

func sizeOf(components []v1alpha1.InventoryComponent) int {
	if len(components) == 0 {
		return 0
	}
	data, _ := json.Marshal(components) // Plain data always marshals.
	return len(data)
}

// asPlanned returns an inventory's component without the state that delivery has recorded in it.
func asPlanned(existing v1alpha1.InventoryComponent) v1alpha1.InventoryComponent {
	c := v1alpha1.InventoryComponent{
		Name: existing.Name, Namespace: existing.Namespace, Type: existing.Type, DependsOn: existing.DependsOn,
		Step: existing.Step, Digest: existing.Digest, Delegated: existing.Delegated, Content: existing.Content,
	}
	for _, o := range existing.Objects {
		c.Objects = append(c.Objects, v1alpha1.InventoryObject{
			ObjectReference: o.ObjectReference,
			Trait:           o.Trait,
			Digest:          o.Digest,
			JobDigest:       o.JobDigest,
			Hooks:           o.Hooks,
			GarbageCollect:  o.GarbageCollect,
		})
	}
	return c
}

// withClusterCopy returns a kept revision with the saved copy in place of each invalid placement. The
// revision may be nil.
func (d *decision) withClusterCopy(r *Revision) *Revision {
	if r == nil || !r.hasProblems() {
		return r
	}
	kept := d.Record.lastKept(func(kept KeptRevision) bool { return kept.ID == r.ID })
	if kept == nil || len(kept.Copy.Clusters) == 0 {
		return r
	}
	r = r.Clone()
	for _, s := range r.Steps {
		for cluster, copied := range kept.Copy.Clusters {
			planned, saved := s.Placements[cluster], kept.Copy.placement(cluster, s.Name)
			invalid := len(planned.Problems) > 0 && planned.Inputs == copied.Inputs
			if invalid || s.InvalidSpec && len(saved.Components) > 0 {
				s.Placements[cluster] = saved
			}
		}
		stillInvalid := anyValue(s.Placements, func(p Placement) bool { return len(p.Problems) > 0 })
		if s.InvalidSpec || !s.mayMissClusters() && !stillInvalid {
			s.Problems = nil
		}
	}
	return r
}

// placement returns what a cluster had from one step.
func (c ClusterCopy) placement(cluster, step string) Placement {
	p := Placement{Inputs: c.Clusters[cluster].Inputs}
	for _, i := range c.Clusters[cluster].Components {
		if had := c.Components[i]; had.Step == step {
			p.Components, p.Namespaces, p.Content = append(p.Components, had), append(p.Namespaces, had.Namespace), p.Content+had.Digest
		}
	}
	p.Names = namesOf(p.Components)
	return p
}
