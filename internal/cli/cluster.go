package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/view"
)

func newCluster() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "List, join and detach clusters, get their kubeconfigs, put them to sleep, or create them from git",
		// Without Args and RunE, cobra would print help for an unknown subcommand, and exit with status 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newClusterList(), newKubeconfig(), newClusterJoin(), newClusterDetach(), newClusterSleep(), newClusterWake(),
		newClusterCreate(), newClusterPromote(), newClusterSync(), newClusterDelete())
	return cmd
}

func oneCluster(_ *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return errors.New("give the name of one cluster")
	}
	return nil
}

func checkEndpoint(endpoint string) error {
	if u, err := url.Parse(endpoint); endpoint != "" && (err != nil || u.Scheme != "https" || u.Hostname() == "") {
		return fmt.Errorf("--endpoint must be a URL such as https://localhost:8443, not %q", endpoint)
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

// clusterNames returns the clusters' names for completions and suggestions. It returns nothing if the hub fails or
// is slow.
func (c connection) clusterNames(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	records, err := view.ReadClusterRecords(ctx, c.hub)
	if err != nil {
		return nil
	}
	var names []string
	for _, cluster := range records.List().Clusters {
		names = append(names, cluster.Name)
	}
	return slices.Compact(names)
}
