package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

type pruneCommand struct {
	requestCommand
	yes bool
}

func newPrune() *cobra.Command {
	var p pruneCommand
	cmd := &cobra.Command{
		Use:   "prune APP [--cluster NAME]",
		Short: "Delete the workloads of clusters that are no longer selected",
		Long: `List the Application's objects on its departed clusters, ask for confirmation, and
delete them. Volume claims, volumes, namespaces and CRDs are retained, unless a
garbage-collect rule selects them. A prune is rolled out like any other change: it
obeys pauses, approvals and maxConcurrency.`,
		Example: `  # Every departed cluster
  flotilla prune shop

  # One of them, in a pipeline
  flotilla prune shop --cluster prod-eu-1 --yes`,
	}
	cmd.Flags().StringVar(&p.spec.Cluster, "cluster", "", "prune only this departed cluster")
	cmd.Flags().BoolVarP(&p.yes, "yes", "y", false, "do not ask for confirmation")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", p.completeFromStatus(view.Status.DepartedClusters)))
	p.configure(cmd, v1alpha1.ActionPrune).RunE = p.runE(steer.OperatorRole, p.run)
	return cmd
}

func (p *pruneCommand) run(cmd *cobra.Command, app application) error {
	parent, clusters, err := p.preview(cmd.Context(), app)
	if err != nil {
		return err
	}
	listing := page{coloured: supportsColour(cmd.OutOrStdout())}
	var names []string
	for _, c := range clusters {
		if describePrune(&listing, c); c.Changes {
			names = append(names, c.Name)
		}
	}
	if len(names) == 0 {
		listing.line(plain, "There is nothing to prune.")
	}
	if _, err := listing.text.WriteTo(cmd.OutOrStdout()); err != nil || len(names) == 0 {
		return err
	}
	if !p.yes {
		if err := confirm(cmd.Context(), cmd, fmt.Sprintf("Prune %s from %s?", app.Name, input.AbbreviateList(names))); err != nil {
			return err
		}
	}
	return p.requestEach(cmd, app, parent, names)
}

// requestEach sends one request for each cluster, so that a cluster that departed after the listing is not pruned.
func (p *pruneCommand) requestEach(cmd *cobra.Command, app application, parent *v1beta1.Application, clusters []string) error {
	var errs []error
	for _, cluster := range clusters {
		ctx, cancel := p.timeout.apply(cmd.Context())
		err := p.request(ctx, cmd, app, parent, v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPrune, Cluster: cluster})
		if cancel(); err != nil {
			errs = append(errs, fmt.Errorf("cluster %s: %w", cluster, err))
		}
		if err != nil && !errors.Is(err, steer.ErrRefused) {
			break
		}
	}
	return errors.Join(errs...)
}

func (p *pruneCommand) preview(ctx context.Context, app application) (*v1beta1.Application, []view.ClusterPrune, error) {
	ctx, cancel := p.timeout.apply(ctx)
	defer cancel()
	parent, report, err := p.awaitStatus(ctx, app)
	if err != nil {
		return nil, nil, err
	}
	clusters := report.DepartedClusters()
	switch only := p.spec.Cluster; {
	case only == "":
	case slices.Contains(clusters, only):
		clusters = []string{only}
	case slices.ContainsFunc(report.Departed, func(d view.Departure) bool { return d.Cluster == only }):
		return nil, nil, fmt.Errorf("cluster %q is being pruned already; see flotilla status %s -n %s", only, app.Name, app.Namespace)
	case report.Selects(only):
		return nil, nil, fmt.Errorf("cluster %q has not departed; take it out of the Application's topology first", only)
	default:
		return nil, nil, fmt.Errorf("%s has no departed cluster %q%s", app.Name, only, input.Suggest(only, clusters))
	}
	var policy velav1alpha1.GarbageCollectPolicySpec
	if err := delivery.ReadPolicy(parent, &policy); err != nil {
		return nil, nil, err
	}
	inventories, err := listInventories(ctx, app.hub, app.ObjectKey)
	return parent, view.PreviewPrune(report, clusters, inventories, policy), err
}

// awaitStatus waits until the status describes the latest edit. Otherwise a prune right after an edit would use
// the previous revision's clusters.
func (p *pruneCommand) awaitStatus(ctx context.Context, app application) (parent *v1beta1.Application, report view.Status, err error) {
	err = follow.Follower{
		Hub:       app.hub,
		Namespace: app.Namespace,
		Targets:   follow.StatusTargets(app.Name),
		Check: func(ctx context.Context) (bool, error) {
			read, rollouts, err := app.read(ctx)
			if err != nil {
				return parent == nil || errors.Is(err, follow.ErrNoApplication), err
			}
			parent, report = read, view.StatusOf(read, rollouts)
			if parent.DeletionTimestamp != nil {
				return true, fmt.Errorf("%s is being deleted, which removes its workloads from every cluster", app.Name)
			}
			return report.UpToDate(), nil
		},
	}.Run(ctx)
	if parent != nil && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("there is no status for the latest change to %s after %s, so no request was made; see flotilla status %s -n %s",
			app.Name, p.timeout.limit, app.Name, app.Namespace)
	}
	return parent, report, err
}

var pruneStyles = map[view.PruneAction]style{view.PruneDeleted: red, view.PruneForgotten: yellow}

var pruneNotes = map[view.PruneAction]string{view.PruneKept: " (still needed)", view.PruneForgotten: " (it stays: the cluster is no longer registered)"}

func describePrune(p *page, c view.ClusterPrune) {
	if c.StillSelected {
		p.line(bold, "Cluster %s, which keeps the components of the steps that still select it:", c.Name)
	} else {
		p.line(bold, "Cluster %s:", c.Name)
	}
	for _, item := range c.Items {
		p.line(pruneStyles[item.Action], "  %-6s  %s%s", item.Action, item.Name, pruneNotes[item.Action])
	}
	p.line(plain, "")
}
