package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/render"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// plans remembers each Application's plan until its revision or the fleet
// changes. It saves time only: all of it can be worked out again.
type plans struct {
	// hub is uncached, since the revisions of all Applications are large.
	hub     client.Reader
	entries sync.Map
}

type plansEntry struct {
	source    revisionID
	app       *v1beta1.Application
	planners  []*plan.Planner
	effectful sets.Set[string]

	inventory clusterset.Inventory
	planned   *revision
}

// revisionID has more than a name, because KubeVela uses a name again.
type revisionID struct {
	parent     types.UID
	generation int64
	name       string
}

func (p *plans) forget(parent types.NamespacedName) { p.entries.Delete(parent) }

// latest plans the parent's latest revision. Calls for one parent must not overlap.
func (p *plans) latest(ctx context.Context, parent *v1beta1.Application, inventory clusterset.Inventory) (*revision, error) {
	key, source := client.ObjectKeyFromObject(parent), revisionID{parent.UID, parent.Generation, workflow.Revision(parent)}
	stored, _ := p.entries.Load(key)
	entry, _ := stored.(*plansEntry)
	if entry == nil || entry.source != source {
		var rev v1beta1.ApplicationRevision
		if err := p.hub.Get(ctx, types.NamespacedName{Namespace: parent.Namespace, Name: source.name}, &rev); err != nil {
			return nil, fmt.Errorf("cannot read revision %s: %w", source.name, err)
		}
		entry = &plansEntry{source: source, app: &rev.Spec.Application, planners: plan.Planners(&rev), effectful: effectful(&rev)}
		p.entries.Store(key, entry)
	}
	if entry.planned == nil || !equality.Semantic.DeepEqual(entry.inventory, inventory) {
		planned := &revision{name: source.name, app: entry.app, effectful: entry.effectful}
		fleet := inventory.Fleet()
		for _, planner := range entry.planners {
			s, err := newStep(planner.Step, planner.Plan(ctx, fleet), parent.Namespace)
			if err != nil {
				return nil, err
			}
			planned.steps = append(planned.steps, s)
		}
		entry.inventory, entry.planned = inventory, planned
	}
	return entry.planned, nil
}

func effectful(rev *v1beta1.ApplicationRevision) sets.Set[string] {
	names := sets.New[string]()
	for _, spec := range rev.Spec.Application.Spec.Components {
		if component, err := render.Prepare(rev, spec); err == nil && component.HasEffects() {
			names.Insert(spec.Name)
		}
	}
	return names
}

func newStep(written *plan.Step, planned plan.Plan, appNamespace string) (*step, error) {
	s := &step{name: written.Name, deadline: written.ProgressDeadline, placements: map[string]placement{}}
	s.problems = slices.Concat(written.Unsupported, planned.Problems)
	for _, from := range planned.Placements {
		p := placement{components: from.Components, namespace: cmp.Or(from.Namespace, appNamespace), problems: from.Problems}
		p.needed = neededNamespaces(from, p.namespace)
		for _, planned := range from.Parts {
			part, err := child.NewPart(planned)
			if err != nil {
				return nil, err
			}
			p.parts = append(p.parts, part)
		}
		s.placements[from.Cluster.Name] = p
	}
	return s, nil
}

// neededNamespaces returns the target namespace and those that overrides move
// objects to, less those that the components create themselves.
func neededNamespaces(placement plan.Placement, target string) []string {
	needed, own := sets.New(target), sets.New("")
	for _, part := range placement.Parts {
		for _, o := range part.Objects {
			if o.Final.GetNamespace() != o.Rendered.GetNamespace() {
				needed.Insert(o.Final.GetNamespace())
			}
			if o.Final.GetAPIVersion() == "v1" && o.Final.GetKind() == "Namespace" {
				own.Insert(o.Final.GetName())
			}
		}
	}
	return sets.List(needed.Difference(own))
}
