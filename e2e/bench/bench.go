// Package bench measures how soon Flotilla notices what it waits for, and where
// the time of the main job goes.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	target = 2 * time.Second
	// guideSleep is what the shell job that Flotilla replaces waits before every join.
	guideSleep = 300 * time.Second
)

// A measure is samples of something that should take no longer than the target.
type measure struct {
	name    string
	samples []time.Duration
}

// Run measures in a lab with a node and the addon. It fails if a target is missed.
func Run(ctx context.Context, u *user.User, out io.Writer) error {
	joins, err := measureJoins(ctx, u)
	if err != nil {
		return err
	}
	mainJob, err := measureMainJob(ctx, u, out)
	if err != nil {
		return err
	}
	var missed []error
	_, _ = fmt.Fprintf(out, "\n%-52s %3s %7s %7s  target %s\n", "Measure", "n", "median", "worst", target)
	for _, m := range append(joins, mainJob) {
		slices.Sort(m.samples)
		worst, verdict := slices.Max(m.samples), "met"
		if worst > target {
			verdict, missed = "MISSED", append(missed, fmt.Errorf("missed: %s", m.name))
		}
		_, _ = fmt.Fprintf(out, "%-52s %3d %6.2fs %6.2fs  %s\n", m.name, len(m.samples), m.samples[len(m.samples)/2].Seconds(), worst.Seconds(), verdict)
	}
	_, _ = fmt.Fprintf(out, "\nThe slowest join took 1/%.0f of a fixed sleep of %.0fs.\n", guideSleep.Seconds()/slices.Max(joins[0].samples).Seconds(), guideSleep.Seconds())
	return errors.Join(missed...)
}

// reached waits for a subject to enter one of some states, and returns when it did.
func reached(ctx context.Context, t *user.Timeline, subject string, states ...string) (time.Time, error) {
	var at time.Time
	err := user.Await(ctx, time.Minute, func() error {
		var has bool
		if at, has = t.First(subject, states...); !has {
			return fmt.Errorf("%s is not %v", subject, states)
		}
		return nil
	})
	return at, err
}
