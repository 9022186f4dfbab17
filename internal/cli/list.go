package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

type listCommand struct {
	hubFlags
	output        outputFlag
	allNamespaces bool
}

func newList() *cobra.Command {
	var l listCommand
	cmd := &cobra.Command{
		Use:   "list [-A]",
		Short: "List Applications, with their revisions and state",
		Long: `List each Application with its latest revision, the revisions and images that its
clusters run, its state, how many clusters are complete, and what it is waiting for.

The state is the same as in flotilla status. Only the hub is contacted.`,
		Example: `  # In the namespace of the kubeconfig's context
  flotilla list

  # Everywhere, with every image and the command to run next
  flotilla list -A -o wide`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return l.output.check() },
		RunE:    action(l.run),
	}
	cmd.Flags().BoolVarP(&l.allNamespaces, "all-namespaces", "A", false, "list the Applications of every namespace")
	l.output.addTo(cmd, "text", "wide", "yaml")
	l.addTo(cmd, "namespace to list (default: the namespace of the kubeconfig's context)")
	return cmd
}

type applicationList struct {
	Applications []view.Application `json:"applications"`
}

func (l *listCommand) run(cmd *cobra.Command) error {
	c, err := l.open()
	if err != nil {
		return err
	}
	namespace, where := c.listScope(l.allNamespaces)
	apps, err := view.ListApplications(cmd.Context(), c.hub, namespace)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; ask for the ClusterRole flotilla-viewer %s", err, where)
	} else if err != nil {
		return follow.WithAddonHint(err)
	}
	return l.output.print(cmd.OutOrStdout(), applicationList{apps}, func(p *page) {
		if len(apps) == 0 {
			cmd.PrintErrf("No Applications found %s.\n", where)
			return
		}
		p.lines(terminal.Applications(apps, terminal.ListOptions{Wide: l.output.isWide(), Namespaces: l.allNamespaces}, time.Now()))
	})
}

// listScope returns the namespace that a command lists, and a phrase for it.
func (c connection) listScope(allNamespaces bool) (namespace, where string) {
	if allNamespaces {
		return metav1.NamespaceAll, "in all namespaces"
	}
	return c.contextNamespace, fmt.Sprintf("in namespace %q", c.contextNamespace)
}
