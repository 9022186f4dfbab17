package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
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
		Long: `Restart the Deployments, StatefulSets, DaemonSets and Knative Services of the running
revision, for example after an external Secret has changed. Jobs are not run again.

A restart uses the same steps, waves, soak time and approvals as a rollout. A failure
stops it until flotilla retry. A new revision or a rollback ends it.

Follow it with flotilla status --watch, or with --wait. The exit status of --wait
depends only on the restart, even if the latest revision was rolled back.`,
		Example: `  flotilla restart shop --wait

  # One component on one cluster
  flotilla restart shop --component worker --cluster prod-eu-1`,
	}
	cmd.Flags().StringVar(&r.spec.Component, "component", "", "restart only this component")
	cmd.Flags().StringVar(&r.spec.Cluster, "cluster", "", "restart only on this cluster")
	addWaitFlag(cmd, &r.wait)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("component", r.completeFor(componentNames)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", r.completeFromStatus(view.Status.Clusters)))
	r.configure(cmd, v1alpha1.ActionRestart).RunE = r.runE(steer.OperatorRole, r.run)
	return cmd
}

func (r *restartCommand) run(cmd *cobra.Command, app application) error {
	ctx, cancel := r.timeout.apply(cmd.Context())
	defer cancel()
	parent, err := r.awaitRevision(ctx, app)
	if err != nil {
		return err
	}
	request, err := r.send(ctx, app, parent, r.spec)
	if err != nil {
		return err
	}
	if err := printAnswer(cmd, request); err != nil || !r.wait {
		return err
	}
	return r.await(cmd, app, "the restart", func(report view.Status) view.Status { return report.OfRestart(request.UID) })
}
