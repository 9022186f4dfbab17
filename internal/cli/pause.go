package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func newPause() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "pause APP [--cluster NAME]",
		Short: "Pause a rollout, or stop all writes to one cluster",
		Long: `Start no more clusters until flotilla resume, even for later revisions. Clusters
that have already started finish, and drift is still repaired.

With --cluster, stop all writes to that cluster, including drift repair, so that you
can fix it by hand. The command returns when the writes have stopped. Rollouts wait
for the cluster until you run flotilla resume --cluster. Deleting the Application
ends the pause. A failed rollout still returns the traffic of its traffic steps.`,
		Example: `  flotilla pause shop

  # For a hot fix
  flotilla pause shop --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "stop all writes to this cluster")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFromStatus(view.Status.Clusters)))
	return r.configure(cmd, v1alpha1.ActionPause)
}
