package delivery

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// maxInventory is below etcd's limit for one object, to leave room for the objects that an edit drops.
	maxInventory = 1400 << 10
	// entrySize estimates the bytes of one inventory entry, without its names.
	entrySize = 200
)

// Plan plans the steps of a revision for a fleet, and returns them in the form that rollout.Decide takes.
func Plan(ctx context.Context, app *v1beta1.Application, planners []*plan.Planner, inventory fleet.Inventory, key []byte) (*rollout.Revision, error) {
	encoder, err := NewEncoder(app, key)
	if err != nil {
		return nil, err
	}
	clusters := inventory.Fleet()
	revision := &rollout.Revision{Sets: map[string]v1alpha1.ClusterSetSpec{}, BuiltInDeploys: plan.BuiltInStepComponents(app, clusters)}
	for _, c := range app.Spec.Components {
		revision.Components = append(revision.Components, c.Name)
	}
	plans, _ := plan.EachStep(ctx, planners, clusters)
	sizes := map[string]map[string]int{}
	for i, planner := range planners {
		step := &rollout.Step{
			Name: planner.Name, Disabled: planner.Disabled, Prune: planner.Prune, RollbackOnFailure: planner.Strategy.RollsBack(), Components: planner.Components(),
			Namespaces: planner.Namespaces(), ApproveBefore: planner.Strategy.ApproveBefore, Problems: plans[i].Problems, Placements: map[string]rollout.Placement{},
			InvalidSpec: len(planner.Problems) > 0, Traffic: planner.Strategy.TrafficSteps(),
		}
		for _, use := range planner.ChartUses() {
			step.Charts = append(step.Charts, use.Component)
		}
		var targets []plan.Target
		for _, planned := range plans[i].Placements {
			cluster := planned.Cluster.Name
			p, err := encoder.placement(planner.Name, planned)
			if err != nil {
				return nil, err
			}
			if sizes[cluster] == nil {
				sizes[cluster] = map[string]int{}
			}
			if tooLarge := checkSize(cluster, sizes[cluster], p.Components); tooLarge != nil {
				p.Components, p.Checks, p.Problems, step.Problems = nil, nil, tooLarge, append(step.Problems, tooLarge...)
			}
			step.Placements[cluster], targets = p, append(targets, planned.Target)
		}
		step.Schedule, step.Problems = planner.Schedule(targets), step.Problems.Grouped()
		revision.Steps = append(revision.Steps, step)
		for _, set := range inventory.Sets {
			if slices.Contains(planner.ReferredSets(), set.Name) {
				revision.Sets[set.Name] = set.Spec
			}
		}
	}
	revision.PropagateWaiting()
	return revision, nil
}

func (e *Encoder) placement(step string, planned plan.Placement) (rollout.Placement, error) {
	p := rollout.Placement{Names: planned.Components, Inputs: digest(planned.Cluster)[:12], Problems: planned.Problems, Waiting: planned.Waiting, Checks: planned.Checks}
	for _, namespace := range planned.Namespaces {
		p.Namespaces = append(p.Namespaces, cmp.Or(namespace, e.app.Namespace))
	}
	var digests []string
	for _, part := range planned.Parts {
		c, err := e.Component(part)
		if err != nil {
			return p, err
		}
		c.Step = step
		p.Components, digests = append(p.Components, c), append(digests, c.Digest)
	}
	p.Content = digest(digests)[:16]
	return p, nil
}

// checkSize adds components to sizes, which tracks one cluster. It returns a problem
// if the total would not fit in an inventory.
func checkSize(cluster string, sizes map[string]int, components []v1alpha1.InventoryComponent) input.Problems {
	for _, c := range components {
		size := len(c.Content) * 4 / 3 // It is stored as base64.
		for _, o := range c.Objects {
			size += entrySize + len(o.APIVersion) + len(o.Kind) + len(o.Namespace) + len(o.Name)
		}
		sizes[c.ID()] = size
	}
	total := 0
	for size := range maps.Values(sizes) {
		total += size
	}
	if total <= maxInventory {
		return nil
	}
	p := input.ProblemAt(field.NewPath("spec", "components"),
		"the cluster's objects take %d KiB compressed, over the limit of %d; split the components among several Applications", total>>10, maxInventory>>10)
	p.Clusters = []string{cluster}
	return input.Problems{p}
}
