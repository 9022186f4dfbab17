package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/source"
)

// addCompletions teaches the shell the values of whichever of the usual flags a command has.
func addCompletions(cmd *cobra.Command) {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	for _, name := range []string{"file", "inventory", "against"} {
		if cmd.Flag(name) != nil {
			cobra.CheckErr(cmd.MarkFlagFilename(name, "yaml", "yml", "json"))
		}
	}
	offer := func(name string, complete cobra.CompletionFunc) {
		if _, offered := cmd.GetFlagCompletionFunc(name); !offered && cmd.Flag(name) != nil {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
		}
	}
	if output := cmd.Flag("output"); output != nil {
		offer("output", cobra.FixedCompletions([]string{output.DefValue, "json"}, cobra.ShellCompDirectiveNoFileComp))
	}
	offer("cluster", completeCluster)
	offer("namespace", cobra.NoFileCompletions)
}

// completeCluster offers the inventory's clusters and the Application's own.
// It waits for neither the hub nor standard input.
func completeCluster(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var f inputFlags
	f.file, f.inventory = cmd.Flag("file").Value.String(), cmd.Flag("inventory").Value.String()
	if f.inventory == "" || f.inventory == "-" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	loaded, err := f.loadOffline(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	clusters := loaded.inventory.Fleet()
	if f.file != "-" {
		if app, _ := f.loadApplication(cmd, f.file); app.Legible {
			// With no definitions nothing is rendered, and the clusters' names are still found.
			clusters, _ = source.WithOwnClusters(cmd.Context(), loaded.inventory, source.NewDefinitions().Revision(app.Application))
		}
	}
	return slices.DeleteFunc(clusters.Names(), func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}
