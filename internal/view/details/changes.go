package details

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/preview"
)

// Changes are what an Application's latest revision changes on one cluster. They contain no value of a Secret.
type Changes struct {
	// From and To are revisions. From is empty if the cluster had none before.
	From, To string
	Objects  []diff.Object
	// Notes say what is left out.
	Notes   []string
	Problem *view.Problem
}

// Changes compares the latest revision with what the cluster has, as flotilla diff does. If the cluster has the latest
// revision already, it compares that with the one before. Only KubeVela's ApplicationRevisions still have that one, and
// Flotilla's roles cannot read them, because they hold the Secrets that ref-objects components copy.
func (r *Reader) Changes(ctx context.Context, app client.ObjectKey, cluster string) Changes {
	changes, notes, problem := withPlanner(ctx, r, app, fmt.Sprintf("the changes for cluster %q", cluster), func(ctx context.Context, p *planner) (Changes, error) {
		return p.changes(ctx, cluster)
	})
	changes.Notes, changes.Problem = notes, problem
	return changes
}

func (p *planner) changes(ctx context.Context, cluster string) (c Changes, err error) {
	if c.To = kubevela.LatestRevision(p.app); c.To == "" || p.app.Status.ObservedGeneration != p.app.Generation || kubevela.ParseFailure(p.app) != "" {
		return Changes{}, errors.New("KubeVela has not made a revision of the latest change yet; see flotilla status " + p.app.Name)
	}
	inventory, key := v1alpha1.ClusterInventory{}, client.ObjectKey{Namespace: p.app.Namespace, Name: v1alpha1.NameForCluster(p.app.Name, cluster)}
	if err := p.Hub.Get(ctx, key, &inventory); client.IgnoreNotFound(err) != nil {
		return c, fmt.Errorf("cannot read what is deployed: %w", err)
	}
	components := inventory.Spec.Components
	hasLatest := slices.ContainsFunc(components, func(deployed v1alpha1.InventoryComponent) bool { return deployed.Revision == c.To })
	if hasLatest || len(plan.Steps(p.app)) == 0 {
		if c.From, err = p.previousRevision(ctx); err != nil {
			return c, err
		}
		components = nil
	}
	var report diff.Report
	switch {
	case c.From != "":
		report, err = p.betweenRevisions(ctx, cluster, c.From, c.To)
	case len(components) == 0:
		report, err = p.fromDeployed(ctx, cluster, nil)
	default:
		c.From = components[len(components)-1].Revision
		report, err = p.fromDeployed(ctx, cluster, []v1alpha1.ClusterInventory{inventory})
	}
	for _, group := range report.Groups {
		if c.Objects = append(c.Objects, group.Objects...); group.Action == diff.Removed {
			p.note("%s does not select this cluster; unless the step prunes, its objects stay until you run flotilla prune", c.To)
		}
	}
	return c, err
}

// previousRevision returns the last revision that completed before the latest, or else the one just before it. It
// returns "" for the first.
func (p *planner) previousRevision(ctx context.Context) (string, error) {
	_, rollouts, err := follow.ReadApplication(ctx, p.Hub, client.ObjectKeyFromObject(p.app))
	if err != nil {
		return "", err
	}
	latest := p.app.Status.LatestRevision
	for _, record := range slices.Backward(view.HistoryOf(latest.Name, rollouts).Revisions) {
		if record.Revision != latest.Name && record.Outcome == v1alpha1.OutcomeCompleted {
			return record.Revision, nil
		}
	}
	if latest.Revision <= 1 {
		return "", nil
	}
	return fmt.Sprintf("%s-v%d", p.app.Name, latest.Revision-1), nil
}

func (p *planner) fromDeployed(ctx context.Context, cluster string, inventories []v1alpha1.ClusterInventory) (diff.Report, error) {
	in, err := p.current(ctx)
	if err != nil {
		return diff.Report{}, err
	}
	clusters, outcomes, problems := p.plan(ctx, in.Revision)
	if err := in.App.Document.Locate(append(problems, in.BadReferences...)).OrNil(); err != nil {
		return diff.Report{}, err
	}
	secrets := preview.Secrets(outcomes)
	outcomes = onCluster(outcomes, cluster)
	p.noteUnread(preview.LeaveOutUnread(outcomes, inventories))
	report, err := preview.CompareWithDeployed(outcomes, inventories, p.note)
	if err != nil {
		return diff.Report{}, err
	}
	report.Mask(secrets.Mask)
	side := diff.Side{Application: in.App.Application, Fleet: clusters}
	return report.MarkKept(diff.Edit{Before: side, After: side})
}

func (p *planner) betweenRevisions(ctx context.Context, cluster, from, to string) (diff.Report, error) {
	var sides [2]diff.Side
	var states [2]diff.State
	var secrets masking.Masker
	for i, name := range []string{from, to} {
		revision, err := p.storedRevision(ctx, name)
		if err != nil {
			return diff.Report{}, err
		}
		clusters, outcomes, problems := p.plan(ctx, revision)
		if len(problems) > 0 {
			return diff.Report{}, fmt.Errorf("revision %s cannot be planned for the current fleet: %w", name, problems)
		}
		sides[i], secrets = diff.Side{Application: &revision.Spec.Application, Fleet: clusters}, masking.Join(secrets, preview.Secrets(outcomes))
		outcomes = onCluster(outcomes, cluster)
		p.noteUnread(preview.LeaveOutUnread(outcomes, nil))
		if states[i], err = diff.Planned(outcomes); err != nil {
			return diff.Report{}, err
		}
	}
	report := diff.Compare(states[0], states[1])
	report.Mask(secrets.Mask)
	return report.MarkKept(diff.Edit{Before: sides[0], After: sides[1]})
}

func (p *planner) storedRevision(ctx context.Context, name string) (*v1beta1.ApplicationRevision, error) {
	revision := &v1beta1.ApplicationRevision{}
	err := p.Hub.Get(ctx, client.ObjectKey{Namespace: p.app.Namespace, Name: name}, revision)
	if apierrors.IsNotFound(err) {
		return nil, &view.Problem{Reason: view.ProblemNotFound, Message: fmt.Sprintf(
			"KubeVela no longer keeps revision %s. To see the difference, run flotilla rollback %s --to %[1]s --dry-run -n %[3]s.", name, p.app.Name, p.app.Namespace)}
	}
	resource := v1beta1.SchemeGroupVersion.WithResource("applicationrevisions").GroupResource()
	return revision, view.NeedsRight(err, "This cluster has the latest revision, and only KubeVela's records have the one before.", view.Right("get", resource, p.app.Namespace))
}

func (p *planner) noteUnread(parts []plan.Part) {
	for _, part := range parts {
		p.note("the objects of component %q are not compared, because %s", part.Spec.Name, part.Opaque)
	}
}

func onCluster(outcomes []plan.Outcome, cluster string) []plan.Outcome {
	return slices.DeleteFunc(outcomes, func(o plan.Outcome) bool { return o.Cluster.Name != cluster })
}
