package details

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/preview"
)

// A planner plans revisions of one of the hub's Applications.
type planner struct {
	preview.Source
	app *v1beta1.Application
	// leftOut is true once a comparison has left a component out.
	leftOut bool

	// mu guards notes, because clusters are planned concurrently.
	mu    sync.Mutex
	notes []string
}

// withPlanner runs a read that plans an Application. It also returns the notes of the plans.
func withPlanner[T any](ctx context.Context, r *Reader, key client.ObjectKey, subject string, read func(context.Context, *planner) (T, error)) (T, []string, *view.Problem) {
	p := &planner{}
	value, problem := within(ctx, r.planTimeout, r.config(), subject, func(ctx context.Context, config *rest.Config) (value T, err error) {
		if err := r.plans.Acquire(ctx, 1); err != nil {
			return value, err
		}
		defer r.plans.Release(1)
		if p.Source, err = preview.ReadHub(ctx, config, key.Namespace, p.note); err != nil {
			return value, err
		}
		if p.app, err = follow.GetApplication(ctx, p.Hub, key); err != nil {
			return value, err
		}
		return read(ctx, p)
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	return value, slices.Compact(slices.Sorted(slices.Values(p.notes))), problem
}

func (p *planner) note(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// current returns the inputs of the Application as it is on the hub, with the hub's current definitions.
func (p *planner) current(ctx context.Context) (preview.Inputs, error) {
	// Positions are lines of the Application as kubectl prints it, which hides managed fields.
	app := p.app.DeepCopy()
	app.ManagedFields = nil
	app.SetGroupVersionKind(v1beta1.ApplicationKindVersionKind)
	written, err := source.FromHub(app)
	if err != nil {
		return preview.Inputs{}, err
	}
	definitions := source.NewDefinitions()
	definitions.AddCatalog(p.Catalog, app.Namespace)
	in, err := p.Inputs(ctx, written, definitions)
	if err == nil {
		in.Revision.Name = source.RevisionName(app, app)
	}
	return in, err
}

// plan plans a revision. Its charts are not fetched, so their components count as unread.
func (p *planner) plan(ctx context.Context, revision *v1beta1.ApplicationRevision) (fleet.Fleet, []plan.Outcome, input.Problems) {
	clusters, problems := source.WithOwnClusters(ctx, p.Inventory, revision)
	outcomes, more := plan.Preview(ctx, revision, clusters)
	charts := map[string]bool{}
	for _, use := range plan.ChartUses(revision) {
		charts[use.Component] = true
	}
	for _, outcome := range outcomes {
		for _, part := range outcome.Parts {
			if charts[part.Spec.Name] {
				part.Unread, part.Opaque = true, "this page fetches no chart; flotilla diff and flotilla explain do"
			}
		}
	}
	return clusters, outcomes, append(problems, more...)
}
