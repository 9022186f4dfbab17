package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/view"
)

func newCluster() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "List, join and detach clusters, get into one, or make them from templates in git",
		// Cobra would take an unknown subcommand for a call for help, and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newClusterList(), newKubeconfig(), newClusterJoin(), newClusterDetach(), newClusterCreate(), newClusterPromote(), newClusterSync(), newClusterDelete())
	return cmd
}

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
		Short:   "Show each cluster's sets, stage, endpoint, add-ons, credential expiry and users",
		Long: `Show the vClusters, the clusters joined from a kubeconfig and those joined with
vela cluster join, with a line under any that waits or has failed. What you may
not read is left out, and standard error says which right would show it.

A cluster from a template also has the template, its commit, and how many later
commits change the files that it is built from. Counting those reads the repository.`,
		Example: `  flotilla cluster list

  # The clusters that no Application uses
  flotilla cluster list -o json | jq -r '.clusters[] | select(.usedBy == []).name'`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return l.output.check() },
		RunE:    failing(l.run),
	}
	cmd.Flags().BoolVar(&l.noFetch, "no-fetch", false, "read no template's repository, and so do not say how far behind a cluster is")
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
	if err := records.ReadRelations(cmd.Context(), c.hub, l.overrides.Context.Namespace); err != nil {
		return err
	}
	clusters := records.Roster()
	for _, source := range clusters.Unread {
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), source.Lack())
	}
	if !slices.Contains(clusters.Unread, view.SourceApplications) {
		if err := l.addTemplates(cmd, c, &clusters); err != nil {
			return err
		}
	}
	return l.output.print(cmd.OutOrStdout(), clusters, func(p *page) { p.lines(clusters.Lines(time.Now())) })
}

func oneCluster(_ *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return errors.New("give the name of one cluster")
	}
	return nil
}

func checkEndpoint(endpoint string) error {
	if u, err := url.Parse(endpoint); endpoint != "" && (err != nil || u.Scheme != "https" || u.Hostname() == "") {
		return fmt.Errorf("--endpoint is a URL such as https://localhost:8443, not %q", endpoint)
	}
	return nil
}

func (f *hubFlags) completeCluster(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	c, err := f.open()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return startingWith(typed, c.clusterNames(cmd.Context()))
}

// clusterNames is for hints, which are not worth an error or a long wait.
func (c connection) clusterNames(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	records, err := view.ReadClusterRecords(ctx, c.hub)
	if err != nil {
		return nil
	}
	var names []string
	for _, cluster := range records.Roster().Clusters {
		names = append(names, cluster.Name)
	}
	return slices.Compact(names)
}
