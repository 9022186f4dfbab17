package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

type restartCommand struct {
	requestCommand
	wait bool
}

func newRestart() *cobra.Command {
	var r restartCommand
	cmd := &cobra.Command{
		Use:   "restart APP [--component NAME] [--cluster NAME]",
		Short: "Replace the pods of an Application, wave by wave",
		Long: `Restart the Deployments, StatefulSets, DaemonSets and Knative Services of the revision
that runs, as when a Secret that is kept elsewhere has changed. Jobs are not run again.

Clusters go through the same steps and waves as in a rollout, with the same soak time
and approvals. A failure stops the restart until flotilla retry. A new revision or a
rollback ends it. flotilla status --watch follows it. So does --wait, whose exit status
tells of the restart alone, also after a rollback.`,
		Example: `  flotilla restart shop --wait

  # One component on one cluster
  flotilla restart shop --component worker --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Component, "component", "", "restart this component alone")
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "restart on this cluster alone")
	addWaitFlag(cmd, &r.wait)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("component", r.completeFor(componentNames)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFrom(view.Status.Clusters)))
	r.steering(cmd, v1alpha1.ActionRestart, operatorRole).RunE = r.running(operatorRole, r.run)
	return cmd
}

func (r *restartCommand) run(cmd *cobra.Command, app application) error {
	ctx, cancel := r.timeout.apply(cmd.Context())
	defer cancel()
	parent, err := r.awaitRevision(ctx, app)
	if err != nil {
		return err
	}
	request, err := r.ask(ctx, app, parent, r.spec)
	if err != nil {
		return err
	}
	if err := printAnswer(cmd, request); err != nil || !r.wait {
		return err
	}
	return r.await(cmd, app, "the restart", func(report view.Status) view.Status { return report.OfRestart(request.UID) })
}
