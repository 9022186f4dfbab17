package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/fleet/join"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
	"github.com/flotilla-oam/flotilla/internal/input"
)

type detachCommand struct {
	hubFlags
	detach  join.Detach
	timeout timeoutFlag
}

func newClusterDetach() *cobra.Command {
	var d detachCommand
	cmd := &cobra.Command{
		Use:   "detach NAME",
		Short: "Remove a joined cluster from the hub",
		Long: `Delete the Secrets that Flotilla copied to a cluster, and the service account that
cluster join created there. Then remove the cluster from the hub. Nothing else in
the cluster is changed.

You cannot detach a cluster that has an Application's workloads. You also cannot
detach a vCluster, or a cluster that an Application joined: delete that Application.`,
		Example: `  flotilla cluster detach prod-eu

  # The cluster no longer exists
  flotilla cluster detach prod-eu --force`,
		Args:              oneCluster,
		ValidArgsFunction: d.completeCluster,
		PreRunE: func(*cobra.Command, []string) error {
			if d.detach.Force && d.detach.KeepSecrets {
				return errors.New("give only one of --force and --keep-secrets")
			}
			return d.timeout.check()
		},
		RunE: action(d.run),
	}
	cmd.Flags().BoolVar(&d.detach.KeepSecrets, "keep-secrets", false, "leave the copied Secrets, for workloads that stay in the cluster")
	cmd.Flags().BoolVar(&d.detach.Force, "force", false, "do not wait for an unreachable cluster, and leave the copied Secrets")
	cmd.Flags().DurationVar(&d.timeout.limit, "timeout", 2*time.Minute, "how long to wait; 0 means no limit")
	d.addTo(cmd, "")
	cobra.CheckErr(cmd.Flags().MarkHidden("namespace"))
	return cmd
}

func (d *detachCommand) run(cmd *cobra.Command) error {
	c, err := d.open()
	if err != nil {
		return err
	}
	name, say := cmd.Flags().Arg(0), progressPrinter(cmd)
	d.detach.Hub, d.detach.Name = c.hub, name
	d.detach.Progress = func(message string) { say(name + ": " + message) }
	ctx, cancel := d.timeout.apply(cmd.Context())
	defer cancel()
	if err := d.detach.Run(ctx); errors.Is(err, kubeconfig.ErrNoCluster) {
		return fmt.Errorf("%w%s", err, input.Suggest(name, c.clusterNames(ctx)))
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is detached.\n", name)
	return err
}
