package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

// completionTimeout keeps an unreachable hub from freezing the shell.
const completionTimeout = 3 * time.Second

// addCompletions registers shell completion for the common flags of a command and its subcommands.
func addCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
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
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

// completeCluster offers the clusters in the inventory file, and those that the Application creates. It never
// waits for the hub or for standard input.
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
	clusters := loaded.Inventory.Fleet()
	if f.file != "-" {
		if app, _ := f.loadApplication(cmd, f.file); app.Checkable {
			// Without definitions nothing is rendered, but the clusters' names are still found.
			clusters, _ = source.WithOwnClusters(cmd.Context(), loaded.Inventory, source.NewDefinitions().Revision(app.Application))
		}
	}
	return startingWith(typed, clusters.Names())
}

// completeApplication offers the Applications in the namespace, except those that Flotilla created for delegated
// components.
func (f *appFlags) completeApplication(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	app, err := f.connect("")
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	list := follow.MetadataList(applicationKind)
	if err := app.hub.List(ctx, list, client.InNamespace(app.Namespace)); err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, item := range list.Items {
		if item.Labels[v1alpha1.LabelParent] == "" {
			names = append(names, item.Name)
		}
	}
	return startingWith(typed, names)
}

// completeFromStatus offers the names that pick finds in the status of the Application on the command line.
func (f *appFlags) completeFromStatus(pick func(view.Status) []string) cobra.CompletionFunc {
	return f.completeFor(func(ctx context.Context, app application) []string {
		parent, rollouts, err := app.read(ctx)
		if err != nil {
			return nil
		}
		return pick(view.StatusOf(parent, rollouts))
	})
}

// completeDeployed offers the clusters that have the given part of the Application on the command line.
func (f *appFlags) completeDeployed(part func(workloads.Footprint) workloads.Footprint) cobra.CompletionFunc {
	return f.completeFor(func(ctx context.Context, app application) []string {
		footprint, _ := app.footprint(ctx) // Completion cannot show an error.
		return part(footprint).Clusters()
	})
}

func (f *appFlags) completeFor(find func(context.Context, application) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		app, err := f.connect(args[0])
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		return startingWith(typed, find(ctx, app))
	}
}

func startingWith(typed string, names []string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func componentNames(ctx context.Context, app application) []string {
	parent, err := app.get(ctx)
	if err != nil {
		return nil
	}
	var names []string
	for _, component := range parent.Spec.Components {
		names = append(names, component.Name)
	}
	return names
}
