package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

type previewListCommand struct {
	hubFlags
	output        outputFlag
	allNamespaces bool
}

func newPreviewList() *cobra.Command {
	var l previewListCommand
	cmd := &cobra.Command{
		Use:     "list [-A]",
		Short:   "List previews, with their URLs and the time that they have left",
		Example: "  flotilla preview list",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return l.output.check() },
		RunE:    action(l.run),
	}
	cmd.Flags().BoolVarP(&l.allNamespaces, "all-namespaces", "A", false, "list the previews of every namespace")
	l.output.addTo(cmd, "text", "yaml")
	l.addTo(cmd, "namespace to list (default: "+contextsNamespace+")")
	return cmd
}

type previewList struct {
	Previews []previewenv.Preview `json:"previews"`
}

func (l *previewListCommand) run(cmd *cobra.Command) error {
	c, err := l.open()
	if err != nil {
		return err
	}
	namespace, where := c.listScope(l.allNamespaces)
	previews, err := previewenv.List(cmd.Context(), c.hub, namespace)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; ask for the ClusterRole %s %s", err, previewenv.Role, where)
	} else if err != nil {
		return err
	}
	return l.output.print(cmd.OutOrStdout(), previewList{previews}, func(p *page) {
		if len(previews) == 0 {
			cmd.PrintErrf("No previews found %s.\n", where)
			return
		}
		p.lines(terminal.Previews(previews, l.allNamespaces, time.Now()))
	})
}
