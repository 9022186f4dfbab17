package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func newApprove() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "approve APP --set NAME",
		Short: "Approve a rollout to a set that is listed in approveBefore",
		Long: `Let the Application's latest revision continue to a set that its rolloutStrategy lists
in approveBefore. The approval applies only to that revision or, during a restart,
only to that restart.`,
		Example: `  flotilla approve shop --set prod

  # Only if nobody has changed the Application since you reviewed shop-v4
  flotilla approve shop --set prod --revision shop-v4`,
	}
	cmd.Flags().StringVar(&r.spec.Set, "set", "", "the ClusterSet to approve")
	cobra.CheckErr(cmd.MarkFlagRequired("set"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("set", r.completeFromStatus(view.Status.Unapproved)))
	r.addRevisionFlag(cmd)
	return r.configure(cmd, v1alpha1.ActionApprove)
}
