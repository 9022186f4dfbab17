package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

// plans remembers each Application's plans until its revision or the fleet
// changes. It saves time only: all of it can be worked out again. Calls for one
// parent must not overlap.
type plans struct {
	// hub is uncached, since the revisions of all Applications are large.
	hub     client.Reader
	entries sync.Map
}

type plansEntry struct {
	// seen is the parent as it was when the latest revision was read.
	seen             parentVersion
	latest, baseline *origin
}

type parentVersion struct {
	uid        types.UID
	generation int64
	revision   string
}

// An origin is a revision that is ready to be planned for any fleet.
type origin struct {
	unplanned   revision
	planners    []*plan.Planner
	definitions []definition

	inventory clusterset.Inventory
	planned   *revision
}

func newOrigin(id string, rev *v1beta1.ApplicationRevision) (*origin, error) {
	packed, err := ledger.Pack(rev)
	return &origin{
		unplanned: revision{id: id, name: rev.Name, packed: packed, app: &rev.Spec.Application, effectful: effectful(rev)},
		planners:  plan.Planners(rev), definitions: definitionsOf(rev),
	}, err
}

func (p *plans) forget(parent types.NamespacedName) { p.entries.Delete(parent) }

func (p *plans) entry(parent *v1beta1.Application) *plansEntry {
	stored, _ := p.entries.LoadOrStore(client.ObjectKeyFromObject(parent), &plansEntry{})
	return stored.(*plansEntry)
}

// latest plans the parent's latest revision, from its snapshot if that is the one that completed.
func (p *plans) latest(ctx context.Context, parent *v1beta1.Application, completed *ledger.Snapshot, inventory clusterset.Inventory) (*revision, error) {
	entry, version := p.entry(parent), parentVersion{parent.UID, parent.Generation, workflow.Revision(parent)}
	if entry.seen != version {
		rev := &v1beta1.ApplicationRevision{}
		err := p.hub.Get(ctx, types.NamespacedName{Namespace: parent.Namespace, Name: version.revision}, rev)
		id := rev.Name + "/" + rev.Labels[oam.LabelAppRevisionHash]
		if err == nil && completed != nil && completed.ID == id {
			// KubeVela writes today's traits into its copy. Deploying those would pass every canary by.
			rev, err = completed.Unpack()
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read revision %s: %w", version.revision, err)
		}
		latest, err := newOrigin(id, rev)
		if err != nil {
			return nil, err
		}
		if latest.unplanned.inherited, err = readInherited(ctx, p.hub, parent); err != nil {
			return nil, err
		}
		if entry.baseline == nil && entry.seen.uid == parent.UID {
			entry.baseline = entry.latest // Most often that is the one.
		}
		entry.seen, entry.latest = version, latest
	}
	return entry.latest.plan(ctx, inventory)
}

// baseline plans the steps that ran of a kept revision, if there is one.
func (p *plans) baseline(ctx context.Context, parent *v1beta1.Application, kept *ledger.Snapshot, inventory clusterset.Inventory) (*revision, []definition, error) {
	entry := p.entry(parent)
	if kept == nil {
		entry.baseline = nil
		return nil, nil, nil
	}
	if entry.baseline == nil || entry.baseline.unplanned.id != kept.ID {
		rev, err := kept.Unpack()
		if err != nil {
			return nil, nil, err
		}
		if entry.baseline, err = newOrigin(kept.ID, rev); err != nil {
			return nil, nil, err
		}
	}
	whole, err := entry.baseline.plan(ctx, inventory)
	if err != nil {
		return nil, nil, err
	}
	ran := *whole
	ran.steps = slices.DeleteFunc(slices.Clone(whole.steps), func(s *step) bool { return !slices.Contains(kept.Steps, s.name) })
	return &ran, entry.baseline.definitions, nil
}

func (o *origin) plan(ctx context.Context, inventory clusterset.Inventory) (*revision, error) {
	if o.planned == nil || !equality.Semantic.DeepEqual(o.inventory, inventory) {
		planned, fleet := o.unplanned, inventory.Fleet()
		for _, planner := range o.planners {
			step, err := newStep(planner.Step, planner.Plan(ctx, fleet), planned.app.Namespace)
			if err != nil {
				return nil, err
			}
			planned.steps = append(planned.steps, step)
		}
		o.inventory, o.planned = inventory, &planned
	}
	return o.planned, nil
}

// A definition is one that a child needs on the hub.
type definition struct{ kind, name string }

func definitionsOf(rev *v1beta1.ApplicationRevision) []definition {
	var all []definition
	for _, name := range slices.Sorted(maps.Keys(rev.Spec.ComponentDefinitions)) {
		all = append(all, definition{v1beta1.ComponentDefinitionKind, rev.Spec.ComponentDefinitions[name].Name})
	}
	for _, name := range slices.Sorted(maps.Keys(rev.Spec.TraitDefinitions)) {
		all = append(all, definition{v1beta1.TraitDefinitionKind, rev.Spec.TraitDefinitions[name].Name})
	}
	return all
}
