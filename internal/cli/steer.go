package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func newApprove() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "approve APP --set NAME",
		Short: "Let a rollout go on to a set in approveBefore",
		Long: `Let the Application's latest revision go on to a set that its rolloutStrategy lists
in approveBefore. The approval covers that revision alone or, while a restart is under
way, that restart.`,
		Example: `  flotilla approve shop --set prod`,
	}
	cmd.Flags().StringVar(&r.spec.Set, "set", "", "the ClusterSet to approve")
	cobra.CheckErr(cmd.MarkFlagRequired("set"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("set", r.completeFrom(view.Status.Unapproved)))
	return r.steering(cmd, v1alpha1.ActionApprove, eitherRole)
}

func newRetry() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "retry APP [--cluster NAME]",
		Short: "Give failed clusters a new turn",
		Long: `Give the clusters where the latest revision failed a new turn, or try a revision
that was rolled back again. After a restart has failed, restart those clusters again.`,
		Example: `  # Every failed cluster
  flotilla retry shop

  # One of them
  flotilla retry shop --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "retry this failed cluster alone")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFrom(view.Status.FailedClusters)))
	return r.steering(cmd, v1alpha1.ActionRetry, operatorRole)
}

// steering makes cmd ask for an action.
func (r *requestCommand) steering(cmd *cobra.Command, action v1alpha1.Action, roles string) *cobra.Command {
	r.spec.Action = action
	cmd.Long += fmt.Sprintf(`

This creates a RolloutRequest in your name, and waits for the controller's answer. The
exit status is 1 if it refuses. You need the ClusterRole %s.`, roles)
	cmd.Flags().DurationVar(&r.timeout.limit, "timeout", time.Minute, "how long to wait for the answer; 0 is for ever")
	r.addTo(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		// An unset shell variable must not turn a request for one cluster, component or revision into another.
		for _, name := range []string{"set", "cluster", "component", "to"} {
			if flag := cmd.Flag(name); flag != nil && flag.Changed && flag.Value.String() == "" {
				return fmt.Errorf("--%s needs a name", name)
			}
		}
		if r.check != nil {
			return cmp.Or(r.check(), r.timeout.check())
		}
		return r.timeout.check()
	}
	cmd.RunE = r.running(roles, r.run)
	return cmd
}
