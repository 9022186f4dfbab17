package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

type logsCommand struct {
	appFlags
	options workloads.LogOptions
	cluster string
	follow  bool
}

func newLogs() *cobra.Command {
	var l logsCommand
	cmd := &cobra.Command{
		Use:   "logs APP --cluster NAME",
		Short: "Print the logs of an Application's pods on one cluster",
		Long: `Print the logs of all of an Application's pods on a cluster, whichever step deployed
them. If a workload has no logs, for example because it is scaled to zero, standard
error says why.

With --follow, also print the logs of pods that start later, such as the pod that a
Knative Service starts for its next request.`,
		Example: `  flotilla logs shop --cluster shop-prod

  # New lines of one component, as they come
  flotilla logs shop --cluster shop-prod --component storefront --tail 0 --follow`,
		PreRunE: func(*cobra.Command, []string) error { return l.check() },
		RunE:    l.runE(steer.ApproverOrOperatorRole, withOwnAccesses(l.run)),
	}
	flags := cmd.Flags()
	flags.StringVar(&l.cluster, "cluster", "", "the cluster; needed unless the Application runs on only one")
	flags.StringVar(&l.options.Component, "component", "", "only this component")
	flags.StringVar(&l.options.Container, "container", "", "only this container (default: all but Knative's queue-proxy and finished init containers)")
	flags.BoolVarP(&l.follow, "follow", "f", false, "print new lines and new pods until interrupted")
	flags.BoolVarP(&l.options.Previous, "previous", "p", false, "print the logs from before each container's last restart")
	flags.Int64Var(&l.options.Tail, "tail", -1, "number of last lines to print for each container; -1 means all")
	flags.DurationVar(&l.options.Since, "since", 0, "only lines newer than this, such as 10m")
	flags.BoolVar(&l.options.Timestamps, "timestamps", false, "start each line with its time")
	flags.BoolVar(&l.options.Prefix, "prefix", true, "start each line with its pod and container")
	l.addTo(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", l.completeDeployed(workloads.Footprint.WithPods)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("component", l.completeFor(componentNames)))
	return cmd
}

func (l *logsCommand) check() error {
	switch {
	case l.follow && l.options.Previous:
		return errors.New("give only one of --follow and --previous")
	case l.options.Since < 0:
		return fmt.Errorf("--since cannot be negative, but is %s", l.options.Since)
	case l.options.Tail < -1:
		return fmt.Errorf("--tail must be a number of lines, or -1 for all, not %d", l.options.Tail)
	}
	return nil
}

func (l *logsCommand) run(cmd *cobra.Command, app application) error {
	all, err := app.footprint(cmd.Context())
	if err != nil {
		return err
	}
	running, name := all.WithPods(), l.cluster
	switch clusters := running.Clusters(); {
	case len(clusters) == 0:
		return fmt.Errorf("%s has no workload that runs pods; see what it has with flotilla urls %[1]s -n %s", app.Name, app.Namespace)
	case name == "" && len(clusters) == 1:
		name = clusters[0]
	case name == "":
		return fmt.Errorf("%s runs on %s; choose one with --cluster", app.Name, input.AbbreviateList(clusters))
	case running[name] == nil:
		return fmt.Errorf("%s runs nothing on cluster %q%s", app.Name, name, input.Suggest(name, clusters))
	}
	cluster, err := workloads.Connect(app.config, name)
	if err != nil {
		return err
	}
	printer := &workloads.LogPrinter{LogOptions: l.options, Cluster: cluster, Workloads: running[name], Out: cmd.OutOrStdout(), Notes: cmd.ErrOrStderr()}
	if l.follow {
		return printer.Follow(cmd.Context())
	}
	return printer.Print(cmd.Context())
}
