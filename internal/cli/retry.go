package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func newRetry() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "retry APP [--cluster NAME]",
		Short: "Retry the clusters that failed",
		Long: `Retry the clusters where the latest revision failed, or retry a revision that was
rolled back. After a failed restart, restart the clusters that failed.`,
		Example: `  # Every failed cluster
  flotilla retry shop

  # One of them
  flotilla retry shop --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "retry only this failed cluster")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFromStatus(view.Status.FailedClusters)))
	r.addRevisionFlag(cmd)
	return r.configure(cmd, v1alpha1.ActionRetry)
}
