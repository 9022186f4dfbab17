package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

type historyCommand struct {
	appFlags
	output outputFlag
}

func newHistory() *cobra.Command {
	var h historyCommand
	cmd := &cobra.Command{
		Use:   "history APP",
		Short: "Show an Application's revisions, their outcomes, and who did what",
		Long: `Show an Application's last ten revisions, oldest first: when each started and ended,
its outcome and the reason, each check's value beside its limit, and each user's
actions. A check is shown for the cluster where it did worst. Older revisions are shown
for as long as flotilla rollback --to can go to them.`,
		Example: `  flotilla history shop

  # Who steered the latest revision
  flotilla history shop -o json | jq '.history[-1].actions'`,
		PreRunE: func(*cobra.Command, []string) error { return h.output.check() },
		RunE:    h.runE(steer.ApproverOrOperatorRole, h.run),
	}
	h.output.addTo(cmd, "text")
	h.addTo(cmd)
	return cmd
}

func (h *historyCommand) run(cmd *cobra.Command, app application) error {
	parent, rollouts, err := app.read(cmd.Context())
	if err != nil {
		return err
	}
	history := view.HistoryOf(kubevela.LatestRevision(parent), rollouts)
	return h.output.print(cmd.OutOrStdout(), history, func(p *page) { p.lines(terminal.History(history)) })
}
