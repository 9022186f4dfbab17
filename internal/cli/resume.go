package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

type resumeCommand struct{ previewedCommand }

func newResume() *cobra.Command {
	var r resumeCommand
	cmd := &cobra.Command{
		Use:   "resume APP [--cluster NAME]",
		Short: "Resume a paused rollout or cluster",
		Long: `Let clusters start again after flotilla pause, or after the record of the rollouts
was lost. For a suspended workflow, use vela workflow resume instead.

A cluster that was paused with --cluster stays paused until you resume it with
--cluster. The command then shows which live values would be overwritten, and asks
for confirmation. The values of Secrets are masked.`,
		Example: `  flotilla resume shop && flotilla status shop --watch

  # After a hot fix
  flotilla resume shop --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "resume this paused cluster")
	r.addPreviewFlags(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFromStatus(view.Status.PausedClusters)))
	r.check = func() error {
		if r.dryRun && r.spec.Cluster == "" {
			return errors.New("--dry-run needs --cluster")
		}
		return nil
	}
	r.configure(cmd, v1alpha1.ActionResume).RunE = r.runE(steer.OperatorRole, r.run)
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
