package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/view"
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
		Short: "Show how an Application's rollouts stand on every cluster",
		Long: `Show a progress bar for each wave, the state of each component on each cluster,
failures first, and the command to run if something waits. Departed clusters and
retained objects are listed with the commands that remove them. In a large fleet,
clusters that stand alike share a row.

With --watch, follow the Application's latest revision, and any restart, to its end.
The exit status is then 0 if it is rolled out, and 1 if it fails or is rolled back.`,
		Example: `  # How it stands now, with a row for every cluster
  flotilla status shop --all

  # In a pipeline
  vela up -f examples/progressive.yaml && flotilla status catalog --watch --timeout 1h`,
		PreRunE: func(*cobra.Command, []string) error {
			if s.timeout.limit != 0 && !s.watch {
				return errors.New("--timeout needs --watch")
			}
			return cmp.Or(s.output.check(), s.timeout.check())
		},
		RunE: s.running(eitherRole, s.run),
	}
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "follow the latest revision until it succeeds or fails")
	cmd.Flags().DurationVar(&s.timeout.limit, "timeout", 0, "with --watch, fail after this long; 0 is never")
	cmd.Flags().BoolVar(&s.all, "all", false, "show every cluster, wave and component")
	s.output.addTo(cmd, "text")
	s.addTo(cmd)
	return cmd
}

func (s *statusCommand) run(cmd *cobra.Command, app application) error {
	if s.watch {
		return watch{timeout: s.timeout, view: newDisplay(cmd.OutOrStdout(), cmd.ErrOrStderr(), s.output.isJSON(), s.all)}.run(cmd.Context(), app)
	}
	parent, rollouts, err := app.read(cmd.Context())
	if err != nil {
		return err
	}
	report := view.StatusOf(parent, rollouts)
	return s.output.print(cmd.OutOrStdout(), report, func(p *page) { p.lines(report.Lines(s.all)) })
}

// A watch shows an Application's status until its latest revision has ended.
type watch struct {
	timeout timeoutFlag
	view    *display
	// subject and judge, if they are set, have it be about something else than that revision.
	subject string
	judge   func(view.Status) view.Status
}

func (w watch) run(ctx context.Context, app application) error {
	ctx, cancel := w.timeout.apply(ctx)
	defer cancel()
	var report view.Status
	var uid types.UID
	seen := false
	err := follower{
		app:      app,
		subjects: app.statusSubjects(),
		lost:     w.view.lost,
		look: func(ctx context.Context) (bool, error) {
			switch parent, rollouts, err := app.read(ctx); {
			case seen && (errors.Is(err, errNoApplication) || err == nil && parent.UID != uid):
				report = report.Deleted()
			case err != nil:
				// A wrong name, address or role should not be waited out.
				return !seen, err
			default:
				if report, uid, seen = view.StatusOf(parent, rollouts), parent.UID, true; w.judge != nil {
					report = w.judge(report)
				}
			}
			err := w.view.show(report)
			return err != nil || report.State != view.InProgress, err
		},
	}.run(ctx)
	switch {
	case seen && errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s has not finished within %s, and goes on: %s", cmp.Or(w.subject, app.Name), w.timeout.limit, report.Message)
	case err == nil && report.State == view.Failed:
		return fmt.Errorf("%s failed: %s", cmp.Or(w.subject, report.Revision, app.Name), report.Message)
	}
	return err
}
