package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// Without -o wide, a row has no more than this.
const (
	listedImages = 2
	listedReason = 80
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
		Short: "List Applications, with what each runs and waits for",
		Long: `List each Application with its latest revision, the revisions and images that its
clusters have, its state, how many clusters are complete, and what it waits for.

The state is that of flotilla status. No cluster is contacted.`,
		Example: `  # In the namespace of the kubeconfig's context
  flotilla list

  # Everywhere, with every image and the command to run next
  flotilla list -A -o wide`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return l.output.check() },
		RunE:    failing(l.run),
	}
	cmd.Flags().BoolVarP(&l.allNamespaces, "all-namespaces", "A", false, "list the Applications of every namespace")
	l.output.addTo(cmd, "text", "wide", "yaml")
	l.addTo(cmd, "namespace to list (default: that of the kubeconfig's context)")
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
	namespace, where := c.contextNamespace, fmt.Sprintf("in namespace %q", c.contextNamespace)
	if l.allNamespaces {
		namespace, where = metav1.NamespaceAll, "in all namespaces"
	}
	apps, err := view.ListApplications(cmd.Context(), c.hub, namespace)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; ask for the ClusterRole flotilla-viewer %s", err, where)
	} else if err != nil {
		return ifNoAddon(err)
	}
	return l.output.print(cmd.OutOrStdout(), applicationList{apps}, func(p *page) {
		if len(apps) == 0 {
			cmd.PrintErrf("No Applications found %s.\n", where)
			return
		}
		p.lines(l.table(apps, time.Now()))
	})
}

var stateTones = map[view.State]view.Tone{view.InProgress: view.Waiting, view.Failed: view.Bad}

func (l *listCommand) table(apps []view.Application, now time.Time) []view.Line {
	orDash := func(text string) string { return cmp.Or(text, "-") }
	wide := l.output.isWide()
	var headings []string
	rows := make([]view.Row, len(apps))
	column := func(shown bool, heading string, cell func(view.Application) string) {
		if !shown {
			return
		}
		headings = append(headings, heading)
		for i, app := range apps {
			rows[i].Tone, rows[i].Cells = stateTones[app.State], append(rows[i].Cells, orDash(cell(app)))
		}
	}
	column(l.allNamespaces, "NAMESPACE", func(a view.Application) string { return a.Namespace })
	column(true, "NAME", func(a view.Application) string { return a.Name })
	column(true, "REVISION", func(a view.Application) string { return a.Revision })
	column(true, "RUNNING", func(a view.Application) string { return strings.Join(a.Running, ",") })
	column(true, "STATE", func(a view.Application) string { return string(a.State) })
	column(true, "COMPLETE", func(a view.Application) string {
		if a.Clusters.Total == 0 {
			return ""
		}
		return fmt.Sprintf("%d/%d", a.Clusters.Complete, a.Clusters.Total)
	})
	column(wide, "FAILED", func(a view.Application) string { return fmt.Sprint(a.Clusters.Failed) })
	column(wide, "AGE", func(a view.Application) string { return duration.HumanDuration(now.Sub(a.CreatedAt.Time)) })
	column(true, "IMAGES", func(a view.Application) string {
		if more := len(a.Images) - listedImages; more > 0 && !wide {
			return fmt.Sprintf("%s,+%d", strings.Join(a.Images[:listedImages], ","), more)
		}
		return strings.Join(a.Images, ",")
	})
	column(wide, "NEXT", func(a view.Application) string { return strings.Join(a.Next, "; ") })
	column(true, "WAITING FOR", func(a view.Application) string {
		if text := []rune(a.WaitingFor); len(text) > listedReason && !wide {
			return string(text[:listedReason-len("...")]) + "..."
		}
		return a.WaitingFor
	})
	return view.Table(headings, rows)
}
