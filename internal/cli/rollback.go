package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

type rollbackCommand struct {
	previewedCommand
	wait bool
}

func newRollback() *cobra.Command {
	var r rollbackCommand
	cmd := &cobra.Command{
		Use:   "rollback APP [--to REVISION]",
		Short: "Return the fleet to an earlier revision",
		Long: `Roll back the revision that is in progress or, if it has completed, go to the previous
one. With --to, go to any of the last ten completed revisions, which flotilla history
lists. You can also use --to after a rollback, to go further back or forward again.

The command first shows the changes, with the values of Secrets masked. On a terminal,
it then asks for confirmation. It does not edit the Application, so the spec differs
from what runs. That spec is not tried again until you change it or run flotilla retry.

With --wait, follow the rollback until it ends. The exit status is then 0 only if every
cluster runs the target revision.`,
		Example: `  flotilla rollback shop

  # Further back, in a pipeline
  flotilla rollback shop --to shop-v3 --wait --timeout 30m`,
	}
	cmd.Flags().StringVar(&r.spec.To, "to", "", "the revision to go to (default: the last good one)")
	r.addPreviewFlags(cmd)
	addWaitFlag(cmd, &r.wait)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to", r.completeFor(rollbackTargets)))
	r.check = func() error {
		if r.dryRun && r.wait {
			return errors.New("a dry run has nothing to wait for; leave out --dry-run or --wait")
		}
		return nil
	}
	r.configure(cmd, v1alpha1.ActionRollback).RunE = r.runE(steer.OperatorRole, r.run)
	return cmd
}

func (r *rollbackCommand) run(cmd *cobra.Command, app application) error {
	parent, err := r.preview(cmd, app)
	if err != nil || r.dryRun {
		return err
	}
	if !r.yes && isTerminalInput(cmd.InOrStdin()) {
		if err := confirm(cmd.Context(), cmd, fmt.Sprintf("Roll %s back?", app.Name)); err != nil {
			return err
		}
	}
	ctx, cancel := r.timeout.apply(cmd.Context())
	defer cancel()
	if err := r.request(ctx, cmd, app, parent, r.spec); err != nil || !r.wait {
		return err
	}
	to := r.spec.To
	return r.await(cmd, app, "the rollback", func(report view.Status) view.Status {
		to = cmp.Or(to, report.RolledBackTo)
		return report.OfRollback(kubevela.LatestRevision(parent), to)
	})
}

func rollbackTargets(ctx context.Context, app application) []string {
	parent, rollouts, err := app.read(ctx)
	if err != nil {
		return nil
	}
	return view.HistoryOf(kubevela.LatestRevision(parent), rollouts).RollbackTargets()
}
