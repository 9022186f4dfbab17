package migration

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A recorder builds the inventory of what one child has deployed. It reads only the
// hub, so it also works for an unreachable cluster.
type recorder struct {
	Input
	hub      client.Reader
	child    *v1beta1.Application
	cluster  string
	trackers kubevela.Trackers
	tracked  []kubevela.Tracked
	encoder  *delivery.Encoder
}

// record returns a function that adds what a child has deployed to an inventory.
func record(ctx context.Context, hub client.Reader, in Input, child *v1beta1.Application) (func(v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec, error) {
	trackers, err := kubevela.ReadTrackers(ctx, hub, child)
	if err != nil {
		return nil, err
	}
	r := recorder{Input: in, hub: hub, child: child.DeepCopy(), cluster: clusterOf(child), trackers: trackers, tracked: trackers.All()}
	r.child.Spec.Policies = policiesOf(child)
	components, err := r.components(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the child Application %s: %w", child.Name, err)
	}
	dropped := r.dropped(components)
	return func(inventory v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec {
		// Put then removes from Dropped the objects that the components have.
		inventory.Dropped = append(slices.Clip(inventory.Dropped), dropped...)
		inventory = rollout.Put(inventory, components, writtenAt(child))
		inventory.Sets, inventory.Migrating = in.Clusters[r.cluster].Sets, true
		return inventory
	}, nil
}

func (r *recorder) components(ctx context.Context) ([]v1alpha1.InventoryComponent, error) {
	parts, err := partsOf(r.child)
	if err != nil {
		return nil, err
	}
	if r.encoder, err = delivery.NewEncoder(r.child, r.Record.Key); err != nil {
		return nil, err
	}
	var components []v1alpha1.InventoryComponent
	for _, p := range parts {
		c, err := r.planned(p)
		if c == nil && err == nil {
			c, err = r.unplanned(ctx, p)
		}
		if err != nil {
			return nil, fmt.Errorf("component %q: %w", p.spec.Name, err)
		}
		if c != nil {
			components = append(components, *c)
		}
	}
	// An inventory lists the most recently changed components last.
	isLatest := func(c v1alpha1.InventoryComponent) bool { return r.Latest != nil && c.Revision == r.Latest.Name }
	earlier := slices.DeleteFunc(slices.Clone(components), isLatest)
	return append(earlier, slices.DeleteFunc(components, func(c v1alpha1.InventoryComponent) bool { return !isLatest(c) })...), nil
}

// planned returns the component of the latest or the last good revision that matches a part, or nil.
// The result has that revision's digest, so the cluster needs no turn and no write.
func (r *recorder) planned(p part) (*v1alpha1.InventoryComponent, error) {
	for _, c := range r.candidates(p) {
		content, err := delivery.Decode(c, r.Record.Key)
		if err != nil {
			return nil, err
		}
		if !p.matches(c, content) {
			continue
		}
		if c.Delegated {
			// Keep the child's own spec, including any planned objects in it, so that KubeVela
			// renders it exactly as before until it next changes.
			kept, err := r.delegated(p)
			c.Applied, c.Content = true, kept.Content
			return &c, err
		}
		passed := r.Latest != nil && c.Revision == r.Latest.Name && r.Record.Run.Steps[c.Step].Turns[r.cluster].Phase == rollout.TurnPassed
		r.markApplied(&c, p.succeeded || passed)
		return &c, nil
	}
	return nil, nil
}

// candidates returns the planned components with a part's name and namespace, best match first. The latest revision
// comes before the last good one only if it has reached the cluster. A later step comes before an earlier one.
func (r *recorder) candidates(p part) []v1alpha1.InventoryComponent {
	var reached, others []v1alpha1.InventoryComponent
	for _, revision := range []*rollout.Revision{r.LastGood, r.Latest} {
		if revision == nil {
			continue
		}
		for _, step := range slices.Backward(revision.Steps) {
			for _, c := range step.Placements[r.cluster].Components {
				switch c.Step, c.Revision = step.Name, revision.Name; {
				case c.Name != p.spec.Name || c.Namespace != p.namespace:
				case revision == r.Latest && r.Record.Run.Rollback == nil && r.Record.Run.Steps[step.Name].Admits(r.cluster):
					reached = append(reached, c)
				default:
					others = append(others, c)
				}
			}
		}
	}
	return append(reached, others...)
}

// unplanned encodes a part that is in no plan, for example on a departed cluster or from a superseded
// revision. It takes the part from the child's latest ApplicationRevision, which also has the definitions.
// It returns nil if the part is not there, because KubeVela has applied nothing newer.
func (r *recorder) unplanned(ctx context.Context, p part) (*v1alpha1.InventoryComponent, error) {
	revision, parts, err := readRevision(ctx, r.hub, r.child.Namespace, kubevela.LatestRevision(r.child))
	i := slices.IndexFunc(parts, func(made part) bool { return made.spec.Name == p.spec.Name })
	if err != nil || i < 0 {
		return nil, err
	}
	succeeded := p.succeeded
	p = parts[i]
	prepared, err := render.Prepare(revision, p.written())
	if err != nil {
		prepared = &render.Component{Spec: p.written()} // A component that today's checks refuse is still running. Its objects show its health.
	}
	var c v1alpha1.InventoryComponent
	objects := r.trackedObjects(p, revision)
	if _, isChart := prepared.ChartUse(nil, p.forced); isChart {
		objects, prepared.Opaque = r.chartObjects(p), ""
	}
	if p.objects == nil && objects == nil || prepared.Opaque != "" {
		c, err = r.delegated(p)
		c.Applied = true
	} else {
		c, err = r.encoder.Component(plan.Part{Component: prepared, Namespace: p.namespace, Objects: objects})
	}
	c.Step, c.Revision = r.lastReported(p)
	r.markApplied(&c, succeeded)
	return &c, err
}

func (r *recorder) delegated(p part) (v1alpha1.InventoryComponent, error) {
	c, err := r.encoder.Component(plan.Part{Component: &render.Component{Spec: p.spec, Opaque: "KubeVela has it"}, Namespace: p.forced})
	c.Namespace = p.namespace
	return c, err
}

// trackedObjects returns the objects of a part that KubeVela has applied or started to
// apply. The trackers show their cluster and namespace.
func (r *recorder) trackedObjects(p part, revision *v1beta1.ApplicationRevision) []plan.Object {
	var objects []plan.Object
	for _, key := range slices.Sorted(maps.Keys(p.objects)) {
		object := p.objects[key].DeepCopy()
		for _, t := range slices.Backward(r.tracked) {
			onHub := t.Cluster != r.cluster
			if t.Component != p.spec.Name || t.GroupVersionKind() != object.GroupVersionKind() || t.Name != object.GetName() ||
				t.Namespace != object.GetNamespace() && t.Namespace != "" && !onHub {
				continue
			}
			object.SetNamespace(cmp.Or(t.Namespace, object.GetNamespace()))
			o := plan.Object{Output: key, Object: &override.Object{Rendered: object, Final: object}, Trait: t.Trait, OnHub: onHub}
			if definition := revision.Spec.TraitDefinitions[t.Trait]; definition != nil {
				o.Stage = render.StageOf(definition.Spec)
			}
			objects = append(objects, o)
			break
		}
	}
	return objects
}

// lastReported returns the step and the revision that the rollouts' status reports for a part.
func (r *recorder) lastReported(p part) (step, revision string) {
	for _, object := range r.Rollouts {
		for _, c := range object.Status.AllClusters() {
			if _, listed := c.Components[p.spec.Name]; c.Name == r.cluster && (listed || step == "") {
				step, revision = object.Spec.Step, c.Revision
			}
		}
	}
	return step, revision
}

// markApplied records whether the cluster is known to have a component. For a
// component that was being deployed, only the live objects can show that.
func (r *recorder) markApplied(c *v1alpha1.InventoryComponent, applied bool) {
	c.Objects = slices.Clone(c.Objects)
	for i := range c.Objects {
		c.Objects[i].Applied = applied
	}
	if !applied && r.LastGood != nil && len(r.Record.Touched[r.cluster]) > 0 {
		c.PreviousRevision = r.LastGood.Name
	}
}

// dropped returns all the tracked objects that must be taken from KubeVela, as dropped components.
func (r *recorder) dropped(components []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	var dropped []v1alpha1.InventoryComponent
	// If several trackers list an object, the newest wins.
	for _, t := range slices.Backward(undelegated(r.tracked, r.cluster, components)) {
		if t.Trait == markerTrait {
			continue
		}
		i := slices.IndexFunc(dropped, func(c v1alpha1.InventoryComponent) bool { return c.Name == t.Component })
		if i < 0 {
			c := v1alpha1.InventoryComponent{Name: t.Component, Namespace: cmp.Or(t.Namespace, r.child.Namespace)}
			if j := slices.IndexFunc(components, func(held v1alpha1.InventoryComponent) bool { return held.Name == c.Name }); j >= 0 {
				c.Namespace, c.Type, c.Step = components[j].Namespace, components[j].Type, components[j].Step
			}
			i, dropped = len(dropped), append(dropped, c)
		}
		dropped[i].Objects = append(dropped[i].Objects, v1alpha1.InventoryObject{ObjectReference: referenceFor(t, r.cluster), Trait: t.Trait, Applied: true, GarbageCollect: t.Keep})
	}
	return dropped
}

// undelegated returns the tracked objects that do not stay with KubeVela: the markers, and
// every other object on the cluster or the hub that no delegated component has.
func undelegated(tracked []kubevela.Tracked, cluster string, components []v1alpha1.InventoryComponent) []kubevela.Tracked {
	staying := rollout.ObjectIndex[bool]{}
	for _, t := range tracked {
		if t.Trait != markerTrait && slices.ContainsFunc(components, func(c v1alpha1.InventoryComponent) bool { return c.Delegated && c.Name == t.Component }) {
			staying.Add(referenceFor(t, cluster), true)
		}
	}
	// If an object moved from a delegated component to a planned one, an older tracker
	// still lists it under the delegated one.
	planned := rollout.IndexObjects(components)
	return slices.DeleteFunc(slices.Clone(tracked), func(t kubevela.Tracked) bool {
		ref := referenceFor(t, cluster)
		return t.Cluster != cluster && t.Cluster != fleet.Hub || staying.Has(ref) && !planned.Has(ref)
	})
}

func referenceFor(t kubevela.Tracked, cluster string) v1alpha1.ObjectReference {
	t.OnHub = t.Cluster == fleet.Hub && cluster != fleet.Hub
	return t.ObjectReference
}

// readRevision returns one of a child's ApplicationRevisions and its parts. Both are nil if it does not exist.
func readRevision(ctx context.Context, hub client.Reader, namespace, name string) (*v1beta1.ApplicationRevision, []part, error) {
	if name == "" {
		return nil, nil, nil
	}
	revision := &v1beta1.ApplicationRevision{}
	if err := hub.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, revision); err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	parts, err := partsOf(&revision.Spec.Application)
	return revision, parts, err
}
