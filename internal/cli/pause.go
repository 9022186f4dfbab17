package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func newPause() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "pause APP [--cluster NAME]",
		Short: "Start no further cluster, or stop all writes to one",
		Long: `Start no further cluster until flotilla resume, for later revisions too. Clusters
that are in flight finish, and drift is still repaired.

With --cluster, stop all writes to that cluster, repair included, so that you can
mend it by hand. The answer comes once they have stopped. Rollouts wait for the
cluster until flotilla resume names it. Deleting the Application ends the pause.`,
		Example: `  flotilla pause shop

  # For a hot fix
  flotilla pause shop --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "stop all writes to this cluster")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFrom(view.Status.Clusters)))
	return r.steering(cmd, v1alpha1.ActionPause, operatorRole)
}

type resumeCommand struct{ previewedCommand }

func newResume() *cobra.Command {
	var r resumeCommand
	cmd := &cobra.Command{
		Use:   "resume APP [--cluster NAME]",
		Short: "Go on after a pause",
		Long: `Let clusters start again after flotilla pause, or after the record of the rollouts
was lost. A suspended workflow needs vela workflow resume.

A cluster that was paused by name stays paused until --cluster names it. Then show
what that overwrites, by comparing its live objects with what it will get, and ask.
The values of Secrets are masked.`,
		Example: `  flotilla resume shop && flotilla status shop --watch

  # After a hot fix
  flotilla resume shop --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "write to this paused cluster again")
	r.addPreviewFlags(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFrom(view.Status.PausedClusters)))
	r.check = func() error {
		if r.dryRun && r.spec.Cluster == "" {
			return errors.New("--dry-run needs --cluster")
		}
		return nil
	}
	r.steering(cmd, v1alpha1.ActionResume, operatorRole).RunE = r.running(operatorRole, r.run)
	return cmd
}

func (r *resumeCommand) run(cmd *cobra.Command, app application) error {
	if r.spec.Cluster == "" {
		return r.requestCommand.run(cmd, app)
	}
	parent, err := r.preview(cmd, app)
	if err != nil || r.dryRun {
		return err
	}
	if !r.yes {
		if err := confirm(cmd.Context(), cmd, fmt.Sprintf("Resume %s on %s, and overwrite what was changed there by hand?", app.Name, r.spec.Cluster)); err != nil {
			return err
		}
	}
	ctx, cancel := r.timeout.apply(cmd.Context())
	defer cancel()
	return r.request(ctx, cmd, app, parent, r.spec)
}
