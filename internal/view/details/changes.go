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
	from, report, err := p.compare(ctx, cluster, inventory)
	c.From = from
	for _, group := range report.Groups {
		if c.Objects = append(c.Objects, group.Objects...); group.Action == diff.Removed {
			p.note("%s does not select this cluster; unless the step prunes, its objects stay until you run flotilla prune", c.To)
		}
	}
	if err == nil && len(c.Objects) == 0 && p.leftOut {
		err = errors.New("the difference is not known: only components that this page cannot compare may have changed")
	}
	return c, err
}

// compare returns the revision that the latest is compared with, and the differences.
func (p *planner) compare(ctx context.Context, cluster string, inventory v1alpha1.ClusterInventory) (from string, report diff.Report, err error) {
	latest := kubevela.LatestRevision(p.app)
	older, hasLatest := deployedRevisions(inventory, latest)
	if hasLatest || len(plan.Steps(p.app)) == 0 {
		var rollouts []v1alpha1.ClusterSetRollout
		if _, rollouts, err = follow.ReadApplication(ctx, p.Hub, client.ObjectKeyFromObject(p.app)); err != nil {
			return "", report, err
		}
		history := view.HistoryOf(latest, rollouts).Revisions
		if from = p.previousRevision(history); from == "" {
			report, err = p.fromDeployed(ctx, cluster, nil)
			return "", report, err
		}
		report, err = p.betweenRevisions(ctx, cluster, from, latest)
		// With several steps, the one that waits for approval may be for a cluster that an earlier one has changed.
		_, unreadable := errors.AsType[*view.Problem](err)
		if unreadable {
			p.noteChangedComponents(inventory, history)
		}
		if !unreadable || older == "" {
			return from, report, err
		}
		p.note("only what is still to change is shown, because a part of %s is deployed here already. %v", latest, err)
	}
	var deployed []v1alpha1.ClusterInventory
	if older != "" {
		deployed = append(deployed, inventory)
	}
	report, err = p.fromDeployed(ctx, cluster, deployed)
	return older, report, err
}

// deployedRevisions returns the last revision other than the latest that a cluster has, and whether it has the latest.
func deployedRevisions(inventory v1alpha1.ClusterInventory, latest string) (older string, hasLatest bool) {
	for _, component := range inventory.Spec.Components {
		if component.Revision == latest {
			hasLatest = true
		} else {
			older = component.Revision
		}
	}
	return older, hasLatest
}

// previousRevision returns the last revision that completed before the latest, or else the last that was tried. It
// returns "" for the first.
func (p *planner) previousRevision(history []v1alpha1.RevisionRecord) string {
	latest, tried := p.app.Status.LatestRevision, ""
	for _, record := range slices.Backward(history) {
		switch {
		case record.Revision == latest.Name:
		case record.Outcome == v1alpha1.OutcomeCompleted:
			return record.Revision
		case tried == "":
			tried = record.Revision
		}
	}
	if tried != "" || latest.Revision <= 1 {
		return tried
	}
	return fmt.Sprintf("%s-v%d", p.app.Name, latest.Revision-1)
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
	var unread [2][]plan.Part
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
		unread[i] = preview.LeaveOutUnread(outcomes, nil)
		if states[i], err = diff.Planned(outcomes); err != nil {
			return diff.Report{}, err
		}
	}
	p.noteUnread(slices.Concat(unread[:]...))
	for _, change := range chartChanges(unread[0], unread[1]) {
		p.note("%s", change)
	}
	report := diff.Compare(states[0], states[1])
	report.Mask(secrets.Mask)
	return report.MarkKept(diff.Edit{Before: sides[0], After: sides[1]})
}

func (p *planner) storedRevision(ctx context.Context, name string) (*v1beta1.ApplicationRevision, error) {
	revision := &v1beta1.ApplicationRevision{}
	err := p.Hub.Get(ctx, client.ObjectKey{Namespace: p.app.Namespace, Name: name}, revision)
	// The controller keeps completed revisions itself, and its dry run includes charts.
	dryRun := fmt.Sprintf("flotilla rollback %s --to %s --dry-run -n %s", p.app.Name, name, p.app.Namespace)
	switch {
	case apierrors.IsNotFound(err):
		return nil, &view.Problem{Reason: view.ProblemNotFound, Message: fmt.Sprintf("KubeVela no longer keeps revision %s. To see the difference, run %s.", name, dryRun)}
	case apierrors.IsForbidden(err):
		resource := v1beta1.SchemeGroupVersion.WithResource("applicationrevisions").GroupResource()
		problem := view.Forbidden(fmt.Sprintf("Only KubeVela's records still have revision %s.", name), view.Right("get", resource, p.app.Namespace))
		problem.Message += fmt.Sprintf(" With the ClusterRole flotilla-operator, %s shows the difference in reverse.", dryRun)
		return nil, problem
	}
	return revision, err
}

func (p *planner) noteUnread(parts []plan.Part) {
	for _, part := range parts {
		p.leftOut = true
		p.note("the objects of component %q are not compared, because %s", part.Spec.Name, part.Opaque)
	}
}

func onCluster(outcomes []plan.Outcome, cluster string) []plan.Outcome {
	return slices.DeleteFunc(outcomes, func(o plan.Outcome) bool { return o.Cluster.Name != cluster })
}
