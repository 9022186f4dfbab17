package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	fleetSize              = 200
	firstSpeedup           = 3.0
	changeSpeedup          = 15.0
	smallFleet, largeFleet = 100, 1000
	growthTarget           = 11.0
	controllerMiB          = 512
	restingCPUPercent      = 5.0
	// idleLoadWindow is long enough to include one routine health check of each cluster of the large fleet. A shorter
	// window would include none.
	idleLoadWindow = 5 * time.Minute
)

func inTenSets(clusters int) []string { return slices.Repeat(tenSets, clusters/len(tenSets)) }

// A comparison has one form's results for the first rollout, and for changing one set's value.
type comparison struct {
	*trial
	first, change outcome
	// strays counts the objects of other sets that the change wrote.
	strays int
}

// Fleet compares Flotilla with plain KubeVela, in a hub-only lab that does not have the addon yet. It fails if a
// target is missed.
func Fleet(ctx context.Context, u *user.User, out io.Writer) error {
	clusters, err := proxyfleet.Register(ctx, u, inTenSets(fleetSize))
	if err != nil {
		return err
	}
	outcomeHeading(out, fleetSize, u.Members)
	var builtIn []comparison
	for _, f := range []form{flatDeploy, stepPerCluster} {
		c, err := compare(ctx, u, f, clusters, out)
		if err == nil {
			err = c.end(ctx)
		}
		if err != nil {
			return err
		}
		builtIn = append(builtIn, c)
	}
	if _, err := u.Run(ctx, "vela", u.AddonArgs()...); err != nil {
		return err
	}
	ours, err := compare(ctx, u, withFlotilla, clusters, out)
	if err != nil {
		return err
	}

	first := min(builtIn[0].first.took, builtIn[1].first.took).Seconds() / ours.first.took.Seconds()
	change := min(builtIn[0].change.took, builtIn[1].change.took).Seconds() / ours.change.took.Seconds()
	_, _ = fmt.Fprintln(out)
	return errors.Join(
		printResult(out, first >= firstSpeedup, "The first rollout is %.1f times as fast as plain KubeVela's faster form, with a target of %.0f", first, firstSpeedup),
		printResult(out, change >= changeSpeedup, "The change is %.1f times as fast as plain KubeVela's faster form, with a target of %.0f", change, changeSpeedup),
		printResult(out, ours.strays == 0, "It wrote %d objects of other sets, with a target of 0", ours.strays),
	)
}

func compare(ctx context.Context, u *user.User, f form, clusters proxyfleet.Fleet, out io.Writer) (c comparison, err error) {
	if c.trial, err = newTrial(ctx, u, f, clusters); err != nil {
		return c, err
	}
	if c.first, err = c.rollOut(ctx); err != nil {
		return c, err
	}
	c.first.print(out, f.title+": first")

	changed, before := tenSets[3], c.objects
	c.values[changed] = "second"
	if c.change, err = c.rollOut(ctx); err != nil {
		return c, err
	}
	c.change.print(out, f.title+": one set")
	for _, cluster := range clusters {
		for _, component := range fleetComponents {
			if key := cluster.ObjectKey(component); cluster.Set != changed && c.objects[key].ResourceVersion != before[key].ResourceVersion {
				c.strays++
			}
		}
	}
	return c, nil
}

// Growth rolls out to a small fleet, and then to one ten times as large. It fails if a target is missed.
func Growth(ctx context.Context, u *user.User, out io.Writer) error {
	outcomeHeading(out, largeFleet, u.Members)
	first := func(clusters proxyfleet.Fleet) (*trial, outcome, error) {
		t, err := newTrial(ctx, u, withFlotilla, clusters)
		if err != nil {
			return nil, outcome{}, err
		}
		o, err := t.rollOut(ctx)
		o.print(out, fmt.Sprintf("%s: %d clusters", t.title, len(clusters)))
		return t, o, err
	}
	clusters, err := proxyfleet.Register(ctx, u, inTenSets(smallFleet))
	if err != nil {
		return err
	}
	t, small, err := first(clusters)
	if err == nil {
		err = t.end(ctx)
	}
	if err == nil {
		clusters, err = clusters.Grow(ctx, u, inTenSets(largeFleet-smallFleet))
	}
	if err != nil {
		return err
	}
	controller, err := u.DaemonPID(lab.Controller)
	if err != nil {
		return err
	}
	_, large, err := first(clusters)
	if err != nil {
		return err
	}

	growth := large.took.Seconds() / small.took.Seconds()
	_, _ = fmt.Fprintln(out)
	missed := errors.Join(
		printResult(out, growth <= growthTarget, "Ten times the clusters take %.1f times as long, with a target of %.0f", growth, growthTarget),
		checkIdleLoad(ctx, u, out),
	)
	usage, err := lab.UsageOf(controller) // This fails if the controller has restarted, which resets its peak memory.
	if err != nil {
		return errors.Join(missed, err)
	}
	return errors.Join(missed, printResult(out, usage.PeakMiB < controllerMiB, "The controller peaked at %.0f MiB, with a target of %d", usage.PeakMiB, controllerMiB))
}

// checkIdleLoad uses the hub's audit log to measure the idle controller for a while after a rollout.
func checkIdleLoad(ctx context.Context, u *user.User, out io.Writer) error {
	began := time.Now()
	before, err := usageOf(u, lab.Controller)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(idleLoadWindow):
	}
	after, usageErr := usageOf(u, lab.Controller)
	requests, err := u.ControllerRequests(began)
	if err = errors.Join(usageErr, err); err != nil {
		return err
	}
	writes := map[string]int{}
	for _, r := range requests {
		if r.ObjectRef != nil && !slices.Contains([]string{"get", "list", "watch"}, r.Verb) {
			writes[r.ObjectRef.Resource]++
		}
	}
	percent := 100 * (after.CPU - before.CPU).Seconds() / idleLoadWindow.Seconds()
	return errors.Join(
		printResult(out, slices.Equal(slices.Collect(maps.Keys(writes)), []string{"leases"}), "In %s at rest it wrote %v, with a target of its Lease alone", idleLoadWindow, writes),
		printResult(out, percent < restingCPUPercent, "It used %.1f%% of a core, with a target of %.0f%%", percent, restingCPUPercent),
	)
}

// printResult prints a result, and returns it as an error if it misses its target.
func printResult(out io.Writer, met bool, format string, args ...any) error {
	finding := fmt.Sprintf(format, args...)
	if !met {
		_, _ = fmt.Fprintln(out, finding+": MISSED")
		return errors.New("missed: " + finding)
	}
	_, _ = fmt.Fprintln(out, finding+": met")
	return nil
}
