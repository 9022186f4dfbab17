// Package bench measures how quickly Flotilla reacts to changes, how long each stage of creating vClusters and
// deploying to them takes, what Flotilla costs when idle, and how fast rollouts pass through a fleet. It runs only
// inside a lab.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	target = 2 * time.Second
	// shellJobSleep is how long the shell job that Flotilla replaces sleeps before every join.
	shellJobSleep = 300 * time.Second
)

// Run measures in a lab with a node and the addon. It fails if a target is missed.
func Run(ctx context.Context, u *user.User, out io.Writer) error {
	joins, err := measureJoins(ctx, u)
	if err != nil {
		return err
	}
	missed := []error{checkLatencies(out, "Joining", joins...)}
	_, _ = fmt.Fprintf(out, "The slowest join took 1/%.0f of a fixed sleep of %.0fs.\n", shellJobSleep.Seconds()/joins[0].worst().Seconds(), shellJobSleep.Seconds())
	missed = append(missed, compareWithHelm(ctx, u, out), Sleep(ctx, u, out))
	empty, err := writesPerMinute(ctx, u, fleet.Hub)
	if err != nil {
		return err
	}
	mainJob, err := measureMainJob(ctx, u, out)
	if err != nil {
		return err
	}
	missed = append(missed, checkLatencies(out, "Between the steps", mainJob), measureIdle(ctx, u, out, empty[fleet.Hub]))
	return errors.Join(missed...)
}

// checkLatencies prints a table of measures, and returns an error if any sample misses the target.
func checkLatencies(out io.Writer, title string, measures ...measure) (missed error) {
	heading(out, title, target.String())
	for _, m := range measures {
		missed = errors.Join(missed, m.printResult(out, "", m.worst() <= target))
	}
	return missed
}

// reached waits for a subject to enter one of the given states, and returns when it did.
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
