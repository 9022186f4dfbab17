// Command lab runs a KubeVela hub on this machine, to try and to test Flotilla in.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flotilla-oam/flotilla/e2e/bench"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/sample"
	"github.com/flotilla-oam/flotilla/e2e/supervisor"
)

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	l, err := lab.Default()
	if err == nil {
		err = newRoot(l).ExecuteContext(ctx)
	}
	stop()
	// A command that ran in the lab has already printed its own error.
	if exit, ran := err.(*exec.ExitError); ran { //nolint:errorlint // A wrapped exit error is a failure of the lab itself.
		os.Exit(max(1, exit.ExitCode()))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func newRoot(l lab.Lab) *cobra.Command {
	root := &cobra.Command{
		Use:   "lab",
		Short: "Run a KubeVela hub with no route out",
		Long: `Run a KubeVela hub with no route out.

Its state is in $FLOTILLA_LAB, by default the folder lab of the cache. The cache
is $FLOTILLA_CACHE, by default ~/.cache/flotilla.`,
		SilenceUsage: true, SilenceErrors: true,
	}
	run := &cobra.Command{
		Use: "exec -- COMMAND [ARG...]", Short: "Run a command in the lab, with vela, kubectl and flotilla ready to use", Args: cobra.MinimumNArgs(1),
		// The terminal sends the signal to the command directly.
		RunE: func(cmd *cobra.Command, args []string) error {
			return l.Run(context.WithoutCancel(cmd.Context()), args...)
		},
	}
	run.Flags().SetInterspersed(false)
	var tethered bool
	first := action("init", "", func(context.Context) error { return supervisor.Init(l, tethered) })
	first.Flags().BoolVar(&tethered, "tethered", false, "end when standard input does")

	root.AddCommand(newUp(l), run, first, newBench(), newUI(l),
		action("down", "Stop the lab and delete its state", l.Down),
		action("demo", "Run the main job, and leave the lab up", func(ctx context.Context) error { return runDemo(ctx, l) }),
		action(bench.IdleWebhookCommand, "", func(ctx context.Context) error { return asUser(ctx, bench.ServeIdleWebhook) }),
		action(sample.Command, "", func(ctx context.Context) error { return asUser(ctx, sample.Run) }),
		action("supervise", "", func(ctx context.Context) error { return supervisor.Run(ctx, l) }),
	)
	return root
}

// action returns a command that takes no arguments. A command with no description is internal to the lab.
func action(name, short string, do func(context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Hidden: short == "", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return do(cmd.Context()) },
	}
}

func newUp(l lab.Lab) *cobra.Command {
	var o lab.Options
	cmd := action("up", "Start a real node with KubeVela and Flotilla", func(ctx context.Context) error {
		const maxMembers = 50
		if o.Members < 0 || o.Members > maxMembers {
			return fmt.Errorf("--members must be from 0 to %d", maxMembers)
		}
		if o.Members > 0 && !o.HubOnly {
			return errors.New("--members needs --hub-only; on a node, members are vClusters")
		}
		if o.PrivateRegistry && (o.HubOnly || o.Authentication) {
			return errors.New("--private-registry cannot be combined with --hub-only or --authentication")
		}
		return l.Up(ctx, o, os.Stdout, nil)
	})
	cmd.Flags().BoolVar(&o.HubOnly, "hub-only", false, "run plain processes, with no node")
	cmd.Flags().IntVar(&o.Members, "members", 0, "join this many more API servers, as member1, member2 and so on")
	cmd.Flags().BoolVar(&o.WithoutAddon, "without-addon", false, "leave vela addon enable to you")
	cmd.Flags().BoolVar(&o.Authentication, "authentication", false, "turn KubeVela's authentication on")
	cmd.Flags().BoolVar(&o.PrivateRegistry, "private-registry", false, "serve all but KubeVela only from the registry that asks for a password")
	return cmd
}
