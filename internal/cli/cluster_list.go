package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view"
)

type clusterListCommand struct {
	hubFlags
	output  outputFlag
	noFetch bool
}

func newClusterList() *cobra.Command {
	var l clusterListCommand
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List clusters with their sets, stage, endpoint, add-ons and users",
		Long: `List the vClusters, the clusters joined from a kubeconfig, and those joined with
vela cluster join. If a cluster is waiting or has failed, a line below it says why.
Anything that you may not read is left out, with a warning that names the right.

For a cluster from a template, also show the template, its commit, and how many
later commits change it. Counting those commits reads the template's repository.`,
		Example: `  flotilla cluster list

  # The clusters that no Application uses
  flotilla cluster list -o json | jq -r '.clusters[] | select(.usedBy == []).name'`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return l.output.check() },
		RunE:    action(l.run),
	}
	cmd.Flags().BoolVar(&l.noFetch, "no-fetch", false, "do not read the templates' repositories to count how many commits each cluster is behind")
	l.output.addTo(cmd, "text", "yaml")
	l.addTo(cmd, "look for the clusters' users only in this namespace (default: in all)")
	return cmd
}

func (l *clusterListCommand) run(cmd *cobra.Command) error {
	c, err := l.open()
	if err != nil {
		return err
	}
	records, err := view.ReadClusterRecords(cmd.Context(), c.hub)
	if err != nil {
		return err
	}
	if err := records.ReadSetsAndUsers(cmd.Context(), c.hub, l.namespaceFlag); err != nil {
		return err
	}
	clusters := records.List()
	for _, source := range clusters.Unread {
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), source.Warning())
	}
	if !slices.Contains(clusters.Unread, view.SourceApplications) {
		if err := l.addTemplates(cmd, c, &clusters); err != nil {
			return err
		}
	}
	return l.output.print(cmd.OutOrStdout(), clusters, func(p *page) { p.lines(terminal.Clusters(clusters, time.Now())) })
}
