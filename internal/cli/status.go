package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

type statusCommand struct {
	appFlags
	output     outputFlag
	timeout    timeoutFlag
	watch, all bool
}

func newStatus() *cobra.Command {
	var s statusCommand
	cmd := &cobra.Command{
		Use:   "status APP",
		Short: "Show the status of an Application's rollouts on every cluster",
		Long: `Show a progress bar for each wave, and the state of each component on each cluster,
failures first. If the rollout is waiting for you, show the command to run next.
Each check's last value is shown beside its limit. TRAFFIC is the new revision's share
of requests, and NEXT STEP is the earliest time at which that share rises.
Departed clusters and retained objects are listed with the commands that remove them.
An expiry is shown with its time, and with the way to extend it once that is near.
In a large fleet, clusters in the same state share a row.

With --watch, follow the latest revision, and any restart, until it ends. The exit
status is then 0 if it is rolled out, and 1 if it fails or is rolled back. It keeps
waiting while a deployment window is closed; use --timeout to limit that.

In JSON, urlNotes lists the clusters' URLs that are not published, and the reasons.`,
		Example: `  # The current status, with a row for every cluster
  flotilla status shop --all

  # In a pipeline
  vela up -f examples/progressive.yaml && flotilla status catalog --watch --timeout 1h`,
		PreRunE: func(*cobra.Command, []string) error {
			if s.timeout.limit != 0 && !s.watch {
				return errors.New("--timeout needs --watch")
			}
			return cmp.Or(s.output.check(), s.timeout.check())
		},
		RunE: s.runE(steer.ApproverOrOperatorRole, s.run),
	}
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "follow the latest revision until it succeeds or fails")
	cmd.Flags().DurationVar(&s.timeout.limit, "timeout", 0, "with --watch, fail after this long; 0 means no limit")
	cmd.Flags().BoolVar(&s.all, "all", false, "show every cluster, wave and component")
	s.output.addTo(cmd, "text")
	s.addTo(cmd)
	return cmd
}

func (s *statusCommand) run(cmd *cobra.Command, app application) error {
	if s.watch {
		w := watch{timeout: s.timeout, display: newDisplay(cmd.OutOrStdout(), cmd.ErrOrStderr(), s.all)}
		if s.output.isJSON() {
			w.display.toJSON = func(status view.Status) statusJSON { return withURLNotes(cmd.Context(), app, status) }
		}
		return w.run(cmd.Context(), app)
	}
	parent, rollouts, err := app.read(cmd.Context())
	if err != nil {
		return err
	}
	result := statusJSON{Status: view.StatusOf(parent, rollouts)}
	if s.output.isJSON() { // The text has no URLs.
		result = withURLNotes(cmd.Context(), app, result.Status)
	}
	return s.output.print(cmd.OutOrStdout(), result, func(p *page) { p.lines(terminal.Status(result.Status, s.all)) })
}

// statusJSON is the output of flotilla status -o json.
type statusJSON struct {
	view.Status
	// URLNotes lists the URLs in the status that are not published, or may not be.
	URLNotes []workloads.URLNote `json:"urlNotes,omitempty"`
}

func withURLNotes(ctx context.Context, app application, status view.Status) statusJSON {
	ctx, cancel := context.WithTimeout(ctx, follow.CheckTimeout)
	defer cancel()
	urls := workloads.URLsInStatus(status)
	_ = workloads.CheckPublished(ctx, app.hub, app.ObjectKey, urls) // After an error, the notes say that the URLs may not be published.
	return statusJSON{status, workloads.Notes(urls)}
}
