package diff

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// This file converts the two states of a report into the input of a simulated rollout. The inventories and the plan
// that it builds have no manifests, only what the rules for removal read.

// An origin is the part of an Application that an item comes from.
type origin struct {
	// namespace is the component's target namespace. In a plan, it is empty for the Application's own.
	component, componentType, namespace, trait string
	// recorded is true if the item comes from an inventory. Only then are the remaining fields known.
	recorded             bool
	step, garbageCollect string
	departed             bool
}

func plannedOrigin(part plan.Part, trait string) origin {
	return origin{component: part.Spec.Name, componentType: part.Spec.Type, namespace: part.Namespace, trait: trait}
}

func recordedOrigin(c v1alpha1.InventoryComponent, entry v1alpha1.InventoryObject) origin {
	return origin{
		component: c.Name, componentType: c.Type, namespace: c.Namespace, trait: entry.Trait,
		recorded: true, step: c.Step, garbageCollect: entry.GarbageCollect, departed: c.Departed,
	}
}

// reference returns the identity in an inventory's form. The version is arbitrary, since it identifies nothing. A
// delegated component is treated as one object, so the rules that select its component apply to it.
func (id Identity) reference() v1alpha1.ObjectReference {
	version := schema.GroupVersion{Group: id.Group, Version: "v1"}
	return v1alpha1.ObjectReference{APIVersion: version.String(), Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, OnHub: id.OnHub}
}

// inventoryEntry returns an item's component, without objects, and its entry. The digest is given to both.
func (i Item) inventoryEntry(appNamespace, digest string) (v1alpha1.InventoryComponent, v1alpha1.InventoryObject) {
	from := i.origin
	c := v1alpha1.InventoryComponent{
		Name: from.component, Namespace: cmp.Or(from.namespace, appNamespace), Type: from.componentType, Step: from.step, Departed: from.departed, Digest: digest,
	}
	return c, v1alpha1.InventoryObject{ObjectReference: i.reference(), Trait: from.trait, GarbageCollect: from.garbageCollect, Digest: digest, Applied: true}
}

// A deployedComponent is a component that a cluster has before the edit.
type deployedComponent struct {
	v1alpha1.InventoryComponent
	// byKubeVela is true if one of KubeVela's own steps deployed it, so that no inventory lists it.
	byKubeVela bool
}

// deployedComponents returns each cluster's components in the old state. If that state is a plan, it adds what the
// controller would have recorded: each component's step, and each object's garbage collection strategy.
func deployedComponents(before Side, state State) (map[string][]deployedComponent, error) {
	app := before.Application
	encoder, err := delivery.NewEncoder(app, nil)
	if err != nil {
		return nil, err
	}
	steps := stepsOf(before)
	deployed := map[string][]deployedComponent{}
	for cluster, items := range state {
		var components []deployedComponent
		for _, item := range items {
			c, entry := item.inventoryEntry(app.Namespace, "before")
			if !item.origin.recorded {
				entry.GarbageCollect = encoder.GarbageCollectStrategy(c, entry, item.Content)
				for _, step := range steps { // The last step that has the component wins.
					if places(step.Placements[cluster], c) {
						c.Step = step.Name
					}
				}
			}
			i := slices.IndexFunc(components, func(other deployedComponent) bool { return other.ID() == c.ID() })
			if i < 0 {
				i, components = len(components), append(components, deployedComponent{c, !item.origin.recorded && c.Step == ""})
			}
			components[i].Objects = append(components[i].Objects, entry)
		}
		deployed[cluster] = components
	}
	return deployed, nil
}

// revisionOf returns the plan of the edited Application, with the components of the new state.
func revisionOf(edit Edit, state State) *rollout.Revision {
	app := edit.After.Application
	revision := &rollout.Revision{ID: "after", Name: "after", Steps: stepsOf(edit.After), BuiltInDeploys: plan.BuiltInStepComponents(app, edit.After.Fleet)}
	for _, c := range app.Spec.Components {
		revision.Components = append(revision.Components, c.Name)
	}
	for _, step := range revision.Steps {
		maps.DeleteFunc(step.Placements, func(cluster string, _ rollout.Placement) bool { return edit.Leaving[cluster] != rollout.Registered })
		for cluster, placement := range step.Placements {
			for _, item := range state[cluster] {
				c, entry := item.inventoryEntry(app.Namespace, "after")
				if !places(placement, c) {
					continue
				}
				i := slices.IndexFunc(placement.Components, func(other v1alpha1.InventoryComponent) bool { return other.ID() == c.ID() })
				if c.Step = step.Name; i < 0 {
					i, placement.Components = len(placement.Components), append(placement.Components, c)
				}
				placement.Components[i].Objects = append(placement.Components[i].Objects, entry)
			}
			step.Placements[cluster] = placement
		}
		// A strategy decides when objects are removed, but not which. So all clusters go at once, with no approval.
		step.Schedule = rollout.Schedule{Deadline: time.Hour}
		if clusters := slices.Sorted(maps.Keys(step.Placements)); len(clusters) > 0 {
			step.Schedule.Waves = []rollout.Wave{{Clusters: clusters}}
		}
	}
	return revision
}

// stepsOf returns the clusterset-deploy steps with the clusters that they select, but without rendered components.
// A disabled step is returned as enabled, because a diff shows what it will do once it runs.
func stepsOf(side Side) []*rollout.Step {
	var steps []*rollout.Step
	for _, written := range plan.Steps(side.Application) {
		step := &rollout.Step{
			Name: written.Name, Prune: written.Prune, Components: written.Components(), Namespaces: written.Namespaces(), Placements: map[string]rollout.Placement{},
		}
		targets, _ := written.Select(side.Fleet) // Planning the state has already reported any problem.
		for _, target := range targets {
			placement := rollout.Placement{Names: target.Components, Content: written.Name}
			for _, namespace := range target.Namespaces {
				placement.Namespaces = append(placement.Namespaces, cmp.Or(namespace, side.Application.Namespace))
			}
			step.Placements[target.Cluster.Name] = placement
		}
		steps = append(steps, step)
	}
	return steps
}

// places reports whether a placement deploys a component to that component's namespace.
func places(p rollout.Placement, c v1alpha1.InventoryComponent) bool {
	return slices.Contains(p.Names, c.Name) && slices.Contains(p.Namespaces, c.Namespace)
}
