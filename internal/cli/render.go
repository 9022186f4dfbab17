package cli

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

type renderCommand struct {
	inputFlags
	cluster, output string
}

func newRender() *cobra.Command {
	var r renderCommand
	cmd := &cobra.Command{
		Use:   "render -f APP",
		Short: "Print the objects that each cluster would get",
		Long: `Print the objects that each cluster would get from an Application's
clusterset-deploy steps. The command runs the same code as the controller:

  1. Select clusters, including those that the Application itself creates.
  2. Render each component with KubeVela's renderer, and each chart with Helm's.
  3. Apply each cluster's overrides.

If the Application has no such step, or no workflow, print what KubeVela's built-in
steps would deploy, and warn about steps that cannot be previewed. If it only creates
clusters, print the VClusterEnvironment of each.

If any cluster has a problem, only the problems are printed. With --inventory, you need
no hub and no kubeconfig, because KubeVela's and Flotilla's definitions are built in.`,
		Example: `  # Offline, for every cluster
  flotilla render -f examples/shop.yaml --inventory examples/fleet.yaml

  # With a chart that is not published yet
  flotilla render -f examples/chart.yaml --inventory examples/fleet.yaml --chart web=examples/charts/web

  # For one cluster of the hub, as JSON
  flotilla render -f examples/shop.yaml --cluster shop-prod -o json`,
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if r.output != "yaml" && r.output != "json" {
				return fmt.Errorf("--output is yaml or json, not %q", r.output)
			}
			return r.check()
		},
		RunE: action(r.run),
	}
	r.addTo(cmd)
	cmd.Flags().StringVar(&r.cluster, "cluster", "", "print only this cluster")
	cmd.Flags().StringVarP(&r.output, "output", "o", "yaml", "yaml or json")
	return cmd
}

func (r *renderCommand) run(cmd *cobra.Command) error {
	in, err := r.load(cmd)
	if err != nil {
		return err
	}
	outcomes, err := in.planRendered(cmd.Context())
	if err != nil {
		return err
	}
	if r.cluster != "" {
		if outcomes, err = onlyCluster(r.cluster, outcomes); err != nil {
			return err
		}
	}
	warnOfOpaque(cmd, outcomes, "shown")
	in.warnOfPlaceholders(outcomes)
	if len(plan.Steps(in.App.Application)) > 0 { // KubeVela's built-in steps do not restart pods when settings change.
		outcomes = plan.WithSettingsDigests(outcomes)
	}

	out := bufio.NewWriter(cmd.OutOrStdout())
	write := writeYAML
	if r.output == "json" {
		write = writeJSON
	}
	if err := write(out, outcomes); err != nil {
		return err
	}
	return out.Flush()
}

func onlyCluster(cluster string, outcomes []plan.Outcome) ([]plan.Outcome, error) {
	var selected []string
	for i, o := range outcomes {
		if o.Cluster.Name == cluster {
			return outcomes[i : i+1], nil
		}
		selected = append(selected, o.Cluster.Name)
	}
	return nil, fmt.Errorf("--cluster: the Application selects no cluster %q%s", cluster, input.Suggest(cluster, selected))
}

// warnOfOpaque warns about components whose objects are not known. The verb says what was not done with them, such
// as "shown".
func warnOfOpaque(cmd *cobra.Command, outcomes []plan.Outcome, verb string) {
	var warned []string
	for _, o := range outcomes {
		for _, part := range o.Parts {
			name := part.Spec.Name
			if part.Opaque == "" || slices.Contains(warned, name) {
				continue
			}
			if warned = append(warned, name); part.Unread {
				warn(cmd, "the objects of component %q are not %s, because %s", name, verb, part.Opaque)
			} else {
				warn(cmd, "component %q is delegated to KubeVela and its objects are not %s, because %s", name, verb, part.Opaque)
			}
		}
	}
}
