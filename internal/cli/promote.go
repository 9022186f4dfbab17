package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func newPromote() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "promote APP [--full]",
		Short: "Skip the wait at a traffic step, or a soak",
		Long: `End the current wait of every cluster that is at a traffic step or in its soak
(minSuccessTime). With --full, skip all of the latest revision's remaining traffic steps
and soaks, also on clusters that have not started.

Checks must still pass, and approvals and deployment windows still apply.
flotilla history records the promotion.`,
		Example: `  # Go to the next traffic step as soon as the checks have passed
  flotilla promote shop

  # Give the new revision all traffic on each cluster, without further steps
  flotilla promote shop --full`,
	}
	cmd.Flags().BoolVar(&r.spec.Full, "full", false, "skip all remaining traffic steps and soaks of this revision")
	return r.configure(cmd, v1alpha1.ActionPromote)
}
