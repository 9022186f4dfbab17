// Package demo runs the first part of the tutorial inside a lab: it installs the addon,
// creates two vClusters, and deploys a Service to both. The tests call this the main job.
package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/tutorial"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// The example that the tutorial deploys, and the names in it.
const (
	File        = "examples/shop.yaml"
	Application = "shop"
	Service     = "storefront"
	Staging     = "shop-staging"
	Prod        = "shop-prod"

	// Limit is the timeout of the example's join-cluster step.
	Limit = 15 * time.Minute
)

const farewell = `
The lab is still up. To go on with docs/tutorial.md, or to look around, open a shell in it:

  bin/lab exec -- bash

To stop it:

  bin/lab down
`

// loggerTrace is printed by vela if the API server sends it a warning after it has run
// for 30 seconds, as when it enables an addon. It looks like a crash, but is harmless.
var loggerTrace = regexp.MustCompile(`(?m)^\[controller-runtime\] log\.SetLogger.*\nDetected at:\n(\t>.*\n)+`)

// Run runs the tutorial until both URLs answer, and prints each command and its output.
func Run(ctx context.Context, u *user.User, out io.Writer) error {
	page, err := tutorial.Read(u.Root)
	if err != nil {
		return err
	}
	for _, command := range page.Deploy {
		line, err := adaptToLab(u, command.Line)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(out, "\n$ %s\n", line)
		printed, err := Execute(ctx, u, line)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintln(out, strings.TrimSpace(loggerTrace.ReplaceAllString(printed, "")))
		if strings.HasPrefix(line, "vela up ") {
			if err := printProgress(ctx, u, out); err != nil {
				return err
			}
		}
	}
	_, err = io.WriteString(out, farewell)
	return err
}

// Execute runs one command line of the tutorial, and returns what it printed.
func Execute(ctx context.Context, u *user.User, line string) (printed string, err error) {
	ctx, cancel := context.WithTimeout(ctx, Limit)
	defer cancel()
	switch words := strings.Fields(line); words[0] {
	case "vela": // With no shell in between, u.Run can retry vela after a write conflict.
		return u.Run(ctx, words[0], words[1:]...)
	case "curl": // As the tutorial says, the ingress can learn of a route a moment after it is ready.
		err = user.Await(ctx, 2*time.Minute, func() (err error) {
			printed, err = u.Run(ctx, words[0], words[1:]...)
			return err
		})
		return printed, err
	default:
		return u.Run(ctx, "bash", "-c", line)
	}
}

// printProgress prints a line for each change of the vClusters and the rollout, until the Application is running.
func printProgress(ctx context.Context, u *user.User, out io.Writer) error {
	began := time.Now()
	_, _ = fmt.Fprintln(out)
	following, stop := context.WithCancel(ctx)
	defer stop()
	if _, err := u.Follow(following, Application, func(c user.Change) {
		// Registrations and waiting steps only repeat the messages of their vClusters and rollouts.
		if !strings.HasPrefix(c.Subject, user.SubjectRegistration) && (!strings.HasPrefix(c.Subject, user.SubjectStep) || c.Message == "") {
			_, _ = fmt.Fprintf(out, "%4.0fs  %-24s %-11s %s\n", c.At.Sub(began).Seconds(), c.Subject, c.State, c.Message)
		}
	}); err != nil {
		return err
	}
	return u.AwaitRunning(ctx, Application, Limit)
}

// adaptToLab returns the line to run in a lab that was started with other options than the tutorial's.
// Such a lab needs more addon parameters, and a private registry has another name than the example's.
func adaptToLab(u *user.User, line string) (string, error) {
	switch {
	case (u.PrivateRegistry || u.Authentication) && strings.HasPrefix(line, "vela addon enable "):
		return "vela " + strings.Join(u.AddonArgs(), " "), nil
	case u.PrivateRegistry && strings.Contains(line, File):
		text, err := os.ReadFile(filepath.Join(u.Root, File))
		if err != nil {
			return "", err
		}
		file := u.Path(filepath.Base(File))
		return strings.ReplaceAll(line, File, file), os.WriteFile(file, []byte(u.WithRegistryHost(string(text))), 0o600)
	}
	return line, nil
}
