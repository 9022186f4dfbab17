package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// A watch shows an Application's status until its latest revision has succeeded or failed.
type watch struct {
	timeout timeoutFlag
	display *display
	// To watch a rollback or a restart instead, set subject to its name in messages, and evaluate to return its
	// status.
	subject  string
	evaluate func(view.Status) view.Status
}

func (w watch) run(ctx context.Context, app application) error {
	ctx, cancel := w.timeout.apply(ctx)
	defer cancel()
	var report view.Status
	var uid types.UID
	seen := false
	err := follow.Follower{
		Hub:       app.hub,
		Namespace: app.Namespace,
		Targets:   follow.StatusTargets(app.Name),
		OnRetry:   w.display.warnOfOutage,
		Check: func(ctx context.Context) (bool, error) {
			switch parent, rollouts, err := app.read(ctx); {
			case seen && (errors.Is(err, follow.ErrNoApplication) || err == nil && parent.UID != uid):
				report = report.Deleted()
			case err != nil:
				// Do not retry the first request: its error is usually a wrong name, address or role.
				return !seen, err
			default:
				if report, uid, seen = view.StatusOf(parent, rollouts), parent.UID, true; w.evaluate != nil {
					report = w.evaluate(report)
				}
			}
			err := w.display.show(report)
			return err != nil || report.State != view.InProgress, err
		},
	}.Run(ctx)
	message := terminal.Printable(report.Message)
	switch {
	case seen && errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s has not finished within %s, and is still in progress: %s", cmp.Or(w.subject, app.Name), w.timeout.limit, message)
	case err == nil && report.State == view.Failed:
		return fmt.Errorf("%s failed: %s", cmp.Or(w.subject, report.Revision, app.Name), message)
	}
	return err
}
