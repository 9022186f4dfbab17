package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakeknative"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	returnTarget       = 2 * time.Second
	checkingCPUPercent = 10.0
	// checkWindow holds six measurements of each check, at the default interval.
	checkWindow = time.Minute

	// The clusters of the set few are also part of the whole fleet.
	few, many   = "few", "many"
	fewClusters = 10
	fewRounds   = 5
)

const whatIsPlayed = `
%d clusters, each with one Knative Service, an http check and a knative check.
Real: Flotilla's controller, KubeVela and its gateway, the API servers, and Knative's CRDs.
Played: Knative's controller, which makes a revision or a route ready at once; the pods' answers and
metrics; and the clusters, which are loopback proxies to %d shared API servers. No user request is routed.
Traffic is back when the last Service's spec gives the old revision 100%%. A real ingress adds its own delay.
`

// Checks measures in a hub-only lab with members. It fails if a target is missed.
func Checks(ctx context.Context, u *user.User, out io.Writer) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	knative, err := fakeknative.Start(ctx, u, fail)
	if err != nil {
		return err
	}
	clusters, err := proxyfleet.Register(ctx, u, slices.Concat(slices.Repeat([]string{few}, fewClusters), slices.Repeat([]string{many}, fleetSize-fewClusters)))
	if err == nil {
		_, err = u.RunOn(ctx, serviceDefinition, "kubectl", "apply")
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	_, _ = fmt.Fprintf(out, whatIsPlayed, len(clusters), u.Members)
	heading(out, "A check fails -> all traffic is back", returnTarget.String())

	small := &canary{Deployment: proxyfleet.Deployment{User: u, Application: few}, knative: knative, clusters: clusters.In(few), sets: few, timing: "interval: 1s,"}
	large := &canary{Deployment: proxyfleet.Deployment{User: u, Application: many}, knative: knative, clusters: clusters, sets: few + ", " + many}
	return errors.Join(measureSmallFleet(ctx, small, out), measureLargeFleet(ctx, large, out), context.Cause(ctx))
}

func measureSmallFleet(ctx context.Context, app *canary, out io.Writer) error {
	if err := app.install(ctx); err != nil {
		return app.explained(ctx, err)
	}
	m := measure{name: fmt.Sprintf("%d clusters at %d%%", len(app.clusters), canaryPercent)}
	for range fewRounds {
		if err := app.splitTraffic(ctx); err != nil {
			return app.explained(ctx, err)
		}
		took, err := app.timeReturn(ctx)
		if err == nil {
			err = app.User.AwaitFailure(ctx, app.Application, rolloutLimit)
		}
		if err != nil {
			return app.explained(ctx, err)
		}
		m.samples = append(m.samples, took)
	}
	// Its upkeep would be charged to what is measured next.
	_, err := app.User.Run(ctx, "kubectl", "delete", "application", app.Application, "--timeout="+rolloutLimit.String())
	return errors.Join(m.printResult(out, "", m.worst() < returnTarget), err)
}

func measureLargeFleet(ctx context.Context, app *canary, out io.Writer) error {
	err := app.install(ctx)
	if err == nil {
		err = app.splitTraffic(ctx)
	}
	if err != nil {
		return app.explained(ctx, err)
	}
	cost, err := measureChecking(ctx, app)
	if err != nil {
		return app.explained(ctx, err)
	}
	took, missed := app.timeReturn(ctx)
	if missed == nil {
		m := measure{fmt.Sprintf("%d clusters at %d%%", len(app.clusters), canaryPercent), []time.Duration{took}}
		missed = m.printResult(out, "", took < returnTarget)
	} else {
		missed = app.explained(ctx, missed)
	}
	_, _ = fmt.Fprintf(out, "\nIn %s at that step, with the default interval, the checks made %d http calls and %d scrapes.\n", checkWindow, cost.calls, cost.scrapes)
	return errors.Join(missed, printResult(out, cost.percent < checkingCPUPercent,
		"The controller used %.1f%% of a core for all its work, with a target of %.0f%%", cost.percent, checkingCPUPercent))
}

// A checkingCost is the controller's share of a core, and the requests that its checks made meanwhile.
type checkingCost struct {
	percent        float64
	calls, scrapes int
}

// measureChecking watches the controller while every cluster waits at its step.
func measureChecking(ctx context.Context, app *canary) (cost checkingCost, err error) {
	before, err := usageOf(app.User, lab.Controller)
	if err != nil {
		return cost, err
	}
	app.knative.TakeCounts()
	select {
	case <-ctx.Done():
	case <-time.After(checkWindow):
	}
	after, err := usageOf(app.User, lab.Controller)
	if err != nil {
		return cost, err
	}
	counts := app.knative.TakeCounts()
	if len(counts.Calls) != len(app.clusters) || len(counts.Scrapes) != len(app.clusters) {
		return cost, fmt.Errorf("%d revisions were called and %d were scraped, want %d of each", len(counts.Calls), len(counts.Scrapes), len(app.clusters))
	}
	cost = checkingCost{100 * (after.CPU - before.CPU).Seconds() / checkWindow.Seconds(), sumOf(counts.Calls), sumOf(counts.Scrapes)}
	// Checks that get no usable answer may cost less than real ones.
	return cost, app.awaitChecks(ctx, "home", "requests")
}

func sumOf(counts map[string]int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}
