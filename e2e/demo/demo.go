// Package demo shows the main job, with the commands that a user would type.
package demo

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/user"
)

// The main job is examples/shop.yaml.
const (
	File        = "examples/shop.yaml"
	Application = "shop"
	Service     = "storefront"
	Staging     = "shop-staging"
	Prod        = "shop-prod"

	// Limit is that of the example's join-cluster step.
	Limit = 15 * time.Minute
)

// loggerTrace is printed by vela if the API server sends it a warning after it has run
// for 30 seconds, as when it enables an addon. It looks like a crash, and means nothing.
var loggerTrace = regexp.MustCompile(`(?m)^\[controller-runtime\] log\.SetLogger.*\nDetected at:\n(\t>.*\n)+`)

// Run installs the addon, deploys the example and calls its Services.
func Run(ctx context.Context, u *user.User, out io.Writer) error {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
	vela := func(args ...string) error {
		say("\n$ vela %s", strings.Join(args, " "))
		printed, err := u.Run(ctx, "vela", args...)
		if err == nil {
			say("%s", strings.TrimSpace(loggerTrace.ReplaceAllString(printed, "")))
		}
		return err
	}
	if err := vela(u.AddonArgs()...); err != nil {
		return err
	}

	began := time.Now()
	if err := vela("up", "-f", File); err != nil {
		return err
	}
	say("")
	following, stop := context.WithCancel(ctx)
	defer stop()
	if _, err := u.Follow(following, Application, func(c user.Change) {
		// Registrations and waiting steps say what their vClusters and rollouts do.
		if !strings.HasPrefix(c.Subject, user.SubjectRegistration) && (!strings.HasPrefix(c.Subject, user.SubjectStep) || c.Message == "") {
			say("%4.0fs  %-24s %-11s %s", c.At.Sub(began).Seconds(), c.Subject, c.State, c.Message)
		}
	}); err != nil {
		return err
	}
	if err := u.AwaitRunning(ctx, Application, Limit); err != nil {
		return err
	}
	stop()

	for _, args := range [][]string{{"status", Application}, {"cluster", "list"}} {
		if err := vela(args...); err != nil {
			return err
		}
	}
	for _, cluster := range []string{Staging, Prod} {
		address, host, err := u.Route(ctx, cluster, Service)
		if err != nil {
			return err
		}
		say("\n$ curl -H 'Host: %s' %s    # on %s", host, address, cluster)
		answer, err := u.Call(ctx, cluster, Service)
		if err != nil {
			return err
		}
		say("%s", answer)
	}
	say(`
The lab is still up. To look around:

  bin/lab exec -- vela status shop
  bin/lab exec -- kubectl get flotilla --all-namespaces
  bin/lab exec -- bash

To stop it:

  bin/lab down`)
	return nil
}
