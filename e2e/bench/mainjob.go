package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// measureMainJob runs the main job and prints how long each of its parts spent in each stage.
func measureMainJob(ctx context.Context, u *user.User, out io.Writer) (measure, error) {
	m := measure{name: "main job: both vClusters usable -> next step starts"}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timeline, err := u.Follow(ctx, demo.Application, nil)
	if err != nil {
		return m, err
	}
	began := time.Now()
	if _, err := u.Run(ctx, "vela", "up", "-f", demo.File); err != nil {
		return m, err
	}
	if err := u.AwaitRunning(ctx, demo.Application, demo.Limit); err != nil {
		return m, err
	}
	ended := time.Now()

	var usable []time.Time
	for _, cluster := range []string{demo.Staging, demo.Prod} {
		at, err := reached(ctx, timeline, user.SubjectRegistration+cluster, user.StateUsable)
		if err != nil {
			return m, err
		}
		usable = append(usable, at)
	}
	started, err := reached(ctx, timeline, user.SubjectStep+"ship", begun...)
	m.samples = []time.Duration{started.Sub(slices.MaxFunc(usable, time.Time.Compare))}

	_, _ = fmt.Fprintf(out, "\nThe main job took %.1fs from vela up to healthy.\n\n%-26s %-12s %7s %7s\n", ended.Sub(began).Seconds(), "Part", "Stage", "from", "took")
	for _, s := range spans(timeline.Changes()) {
		_, _ = fmt.Fprintf(out, "%-26s %-12s %6.1fs %6.1fs\n", s.Subject, s.State, s.At.Sub(began).Seconds(), s.took.Seconds())
	}
	return m, err
}

// A span is a finished period that a subject spent in one state.
type span struct {
	user.Change
	took time.Duration
}

// spans groups the spans by subject, in the order in which the subjects appeared.
func spans(changes []user.Change) []span {
	var subjects []string
	entered, stays := map[string]user.Change{}, map[string][]span{}
	for _, c := range changes {
		before, seen := entered[c.Subject]
		switch {
		case strings.HasPrefix(c.Subject, user.SubjectRegistration) || before.State == c.State:
			continue
		case seen:
			stays[c.Subject] = append(stays[c.Subject], span{before, c.At.Sub(before.At)})
		default:
			subjects = append(subjects, c.Subject)
		}
		entered[c.Subject] = c
	}
	var all []span
	for _, subject := range subjects {
		all = append(all, stays[subject]...)
	}
	return all
}
