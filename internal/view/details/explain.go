package details

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/explain"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/preview"
)

// An Explanation says why a cluster gets its objects and values from an Application.
type Explanation struct {
	explain.Explanation
	// Notes say what is left out.
	Notes []string
	// Problem may come with as much as can be explained.
	Problem *view.Problem
}

// Explain returns what flotilla explain shows for the Application's current spec.
func (r *Reader) Explain(ctx context.Context, app client.ObjectKey, cluster string) Explanation {
	explained, notes, problem := withPlanner(ctx, r, app, fmt.Sprintf("the rules for cluster %q", cluster), func(ctx context.Context, p *planner) (explain.Explanation, error) {
		in, err := p.current(ctx)
		if err != nil {
			return explain.Explanation{}, err
		}
		_, rollouts, err := follow.ReadApplication(ctx, p.Hub, app)
		if err != nil {
			return explain.Explanation{}, err
		}
		if runs := view.StatusOf(p.app, rollouts).RevisionOn(cluster); runs != "" && runs != in.Revision.Name {
			p.note("these are the rules of %s, but this cluster runs %s, whose rules may differ", in.Revision.Name, runs)
		}
		clusters, outcomes, problems := p.plan(ctx, in.Revision)
		// Without a component's objects, it is not known which of its values must be masked.
		for _, part := range preview.LeaveOutUnread(outcomes, nil) {
			p.note("the fields of component %q are not explained, because %s", part.Spec.Name, part.Opaque)
		}
		result, err := explain.Cluster(cluster, in.App, clusters, outcomes)
		result.Mask(preview.Secrets(outcomes).Mask)
		return result, errors.Join(err, in.App.Document.Locate(append(problems, in.BadReferences...)).OrNil())
	})
	return Explanation{explained, notes, problem}
}
