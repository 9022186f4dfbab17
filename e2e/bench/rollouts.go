package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	gapTarget      = time.Second
	slowdownTarget = 1.2

	// The sets of the clusters that are always reachable, and of those that hang.
	steady, flaky = "steady", "flaky"
	flakyClusters = 10
	// steadyForEachFlaky is the number of steady clusters for each flaky one. It makes a rollout long enough to time.
	steadyForEachFlaky = 10
	rounds             = 7
)

// Rollouts measures in a hub-only lab with members. It fails if a target is missed.
func Rollouts(ctx context.Context, u *user.User, out io.Writer) error {
	// The flaky clusters are spread among the others, so that no order of work favours the steady.
	clusters, err := proxyfleet.Register(ctx, u, slices.Repeat(append(slices.Repeat([]string{steady}, steadyForEachFlaky), flaky), flakyClusters))
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "\n%d healthy clusters and %d that can hang. All are loopback proxies to %d shared API servers,\nand each gets one ConfigMap, named after it.\n",
		len(clusters.In(steady)), flakyClusters, u.Members)

	gaps, err := measureGaps(ctx, u, clusters.In(flaky))
	if err != nil {
		return err
	}
	missed := reportGaps(out, gaps)
	hangs, err := measureHangs(ctx, u, clusters)
	// Whatever was measured before an error is still worth reading.
	return errors.Join(missed, reportHangs(out, hangs), err)
}

// measureGaps times the gap between one cluster's turn and the next, in a first deployment and two updates that go to
// one cluster at a time.
func measureGaps(ctx context.Context, u *user.User, clusters proxyfleet.Fleet) (gaps []time.Duration, err error) {
	app := &release{Deployment: proxyfleet.Deployment{User: u, Application: "relay"}, sets: flaky, strategy: "type: Progressive"}
	defer app.explain(ctx, &err)
	for range 3 {
		arrivals, err := app.completeRollout(ctx, clusters)
		if err != nil {
			return nil, err
		}
		for i, next := range arrivals[1:] {
			gaps = append(gaps, next-arrivals[i])
		}
	}
	// Otherwise the work of maintaining this Application would count toward the next measurement.
	_, err = u.Run(ctx, "kubectl", "delete", "application", app.Application, "--timeout="+rolloutLimit.String())
	return gaps, err
}

// hangs are the times that a rollout takes to reach the steady clusters, for each state of the flaky ones.
type hangs struct{ none, reported, sudden []time.Duration }

func measureHangs(ctx context.Context, u *user.User, clusters proxyfleet.Fleet) (h hangs, err error) {
	app := &release{
		Deployment: proxyfleet.Deployment{User: u, Application: "spread"},
		sets:       steady, strategy: fmt.Sprint("type: All, maxFailures: ", flakyClusters),
	}
	defer app.explain(ctx, &err)
	healthy, hung := clusters.In(steady), clusters.In(flaky)
	each := func(do func(*proxyfleet.Proxy)) {
		for _, c := range hung {
			do(c.Proxy)
		}
	}

	// The flaky clusters are not selected yet, so that every timed rollout changes the same clusters.
	for round := range rounds + 1 {
		arrivals, err := app.completeRollout(ctx, healthy)
		if err != nil {
			return h, err
		}
		if round > 0 { // The first rollout creates the objects that the later ones update.
			h.none = append(h.none, slices.Max(arrivals))
		}
	}
	app.sets += ", " + flaky
	if _, err := app.completeRollout(ctx, clusters); err != nil {
		return h, err
	}

	each((*proxyfleet.Proxy).Hang)
	if err := app.awaitReason(ctx, hung, v1alpha1.ReasonUnreachable); err != nil {
		return h, err
	}
	for len(h.reported) < rounds && !slices.Contains(h.reported, rolloutLimit) {
		took, err := app.timePast(ctx, healthy, hung)
		if err != nil {
			return h, err
		}
		h.reported = append(h.reported, took)
	}

	each((*proxyfleet.Proxy).Restore)
	if err := errors.Join(app.awaitReason(ctx, clusters, v1alpha1.ReasonHealthy), u.AwaitRunning(ctx, app.Application, rolloutLimit)); err != nil {
		return h, err
	}
	each((*proxyfleet.Proxy).Hang)
	took, err := app.timePast(ctx, healthy, hung)
	if err == nil {
		h.sudden = append(h.sudden, took)
	}
	return h, err
}

func reportGaps(out io.Writer, gaps []time.Duration) error {
	m := measure{"one cluster has the change -> the next has it", gaps}
	heading(out, "Type Progressive", gapTarget.String())
	return m.printResult(out, "", m.worst() <= gapTarget)
}

func reportHangs(out io.Writer, h hangs) error {
	if len(h.reported) == 0 {
		return nil
	}
	none := measure{"none hung", h.none}
	reported := measure{fmt.Sprintf("%d hung, and reported Unreachable", flakyClusters), h.reported}
	slowdown := func(m measure) float64 { return m.median().Seconds() / none.median().Seconds() }

	heading(out, "Type All: edit -> the healthy clusters have it", fmt.Sprintf("under %.1f times", slowdownTarget))
	none.print(out, "")
	missed := reported.printResult(out, fmt.Sprintf("%.2f times: ", slowdown(reported)), slowdown(reported) < slowdownTarget)
	if len(h.sudden) > 0 {
		sudden := measure{fmt.Sprintf("%d hung just before the edit", flakyClusters), h.sudden}
		sudden.print(out, fmt.Sprintf("%.2f times: has no target", slowdown(sudden)))
	}
	_, _ = fmt.Fprintln(out, "\nRatios are of medians. With none hung, the Application selects only the healthy clusters.")
	if slices.Contains(slices.Concat(h.reported, h.sudden), rolloutLimit) {
		_, _ = fmt.Fprintf(out, "A time of %.0fs is that of a rollout which had not finished by then.\n", rolloutLimit.Seconds())
	}
	return missed
}
