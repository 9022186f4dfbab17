package cli

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

type portForwardCommand struct {
	appFlags
	cluster, component string
	port               int
}

func newPortForward() *cobra.Command {
	var f portForwardCommand
	cmd := &cobra.Command{
		Use:   "port-forward APP --cluster NAME",
		Short: "Forward local ports to an Application's services on one cluster",
		Long: `Open a port on 127.0.0.1 for each Knative Service, traffic tag and Service port that an
Application has on a cluster, and print their URLs. You only need to reach the hub's API server.

Requests to a Knative Service go through its cluster's ingress, so they start a Service that
has scaled to zero. The ports stay open when pods are replaced, until you press Ctrl-C.`,
		Example: `  flotilla port-forward shop --cluster shop-staging

  # One component, at http://127.0.0.1:8080
  flotilla port-forward shop --cluster shop-staging --component storefront --port 8080`,
		PreRunE: func(*cobra.Command, []string) error { return checkPort(f.port) },
		RunE:    f.runE(steer.ApproverOrOperatorRole, withOwnAccesses(f.run)),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.cluster, "cluster", "", "the cluster; needed unless the Application has services on only one")
	flags.StringVar(&f.component, "component", "", "only this component")
	flags.IntVar(&f.port, "port", 0, "the first local port; further ports count up from it (default: any free ports)")
	f.addTo(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", f.completeDeployed(workloads.Footprint.WithURLs)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("component", f.completeFor(componentNames)))
	return cmd
}

// checkPort checks the flag --port, for which 0 means any free port.
func checkPort(port int) error {
	if port < 0 || port > math.MaxUint16 {
		return fmt.Errorf("--port must be a number from 1 to %d, not %d", math.MaxUint16, port)
	}
	return nil
}

func (f *portForwardCommand) run(cmd *cobra.Command, app application) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := f.serve(ctx, cmd, app); ctx.Err() == nil {
		return err
	}
	return nil
}

func (f *portForwardCommand) serve(ctx context.Context, cmd *cobra.Command, app application) error {
	name, refs, err := f.choose(ctx, app)
	if err != nil {
		return err
	}
	cluster, err := workloads.Connect(app.config, name)
	if err != nil {
		return err
	}
	targets, remarks, err := cluster.Targets(ctx, refs, f.component)
	if err != nil {
		return err
	}
	forwarder := workloads.Forwarder{Cluster: cluster, Log: log.New(cmd.ErrOrStderr(), "", 0)}
	for _, remark := range remarks {
		forwarder.Log.Print(remark)
	}
	switch {
	case len(targets) == 0 && f.component != "":
		return fmt.Errorf("%s has nothing of component %q to forward to on cluster %q; see what it has with flotilla urls %[1]s -n %[4]s", app.Name, f.component, name, app.Namespace)
	case len(targets) == 0:
		return fmt.Errorf("%s has nothing to forward to on cluster %q", app.Name, name)
	}
	if err := forwarder.Check(ctx, targets); err != nil {
		return err
	}
	ports, err := workloads.Listen(targets, f.port)
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	var table page
	table.lines(terminal.Ports(ports))
	if _, err := table.text.WriteTo(cmd.OutOrStdout()); err != nil {
		return err
	}
	forwarder.Log.Printf("Forwarding to cluster %s. Press Ctrl-C to stop.", name)
	return forwarder.Serve(ctx, ports)
}

// choose returns the cluster to forward to, and the Application's objects on it that can have URLs.
func (f *portForwardCommand) choose(ctx context.Context, app application) (string, []workloads.Ref, error) {
	exposed, err := app.exposed(ctx, f.cluster)
	if err != nil {
		return "", nil, err
	}
	clusters := exposed.Clusters()
	if len(clusters) > 1 {
		return "", nil, fmt.Errorf("%s has services on %s; choose one with --cluster", app.Name, input.AbbreviateList(clusters))
	}
	return clusters[0], exposed[clusters[0]], nil
}
