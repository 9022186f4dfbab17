package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/e2e/bench"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/earlier"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// Each scenario starts its lab, and then runs this program again inside it.

func runDemo(ctx context.Context, l lab.Lab) error {
	if lab.Inside() {
		return asUser(ctx, demo.Run)
	}
	if l.HasNode() {
		fmt.Println("Using the lab that is already up")
	} else if err := l.Up(ctx, lab.Options{WithoutAddon: true}, os.Stdout, nil); err != nil {
		return err
	}
	return l.RunSelf(ctx)
}

func newBench() *cobra.Command {
	benchmark := func(name, short string, o lab.Options, measure scenario) *cobra.Command {
		return action(name, short, func(ctx context.Context) error {
			if lab.Inside() {
				return asUser(ctx, measure)
			}
			return lab.RunSelfInNew(ctx, o)
		})
	}
	cmd := benchmark("bench", "Measure the join and the main job. Each benchmark has a lab of its own", lab.Options{}, bench.Run)
	cmd.AddCommand(
		benchmark("sleep", "Measure only waking a vCluster compared with creating it", lab.Options{}, bench.Sleep),
		benchmark("previews", "Measure creating and updating a preview", lab.Options{}, bench.Previews),
		benchmark("rollouts", "Measure the gap between clusters and the cost of hung ones", lab.Options{HubOnly: true, Members: 2}, bench.Rollouts),
		benchmark("overcommit", "Measure what the overcommit webhook adds to creating a pod", lab.Options{HubOnly: true, Members: 1}, bench.Overcommit),
		benchmark("fleet", "Measure rollouts to 200 clusters compared with plain KubeVela", lab.Options{HubOnly: true, Members: 2, WithoutAddon: true}, bench.Fleet),
		benchmark("objects", "Measure a rollout of 300 objects compared with plain KubeVela", lab.Options{HubOnly: true, Members: 3}, bench.Objects),
		benchmark("growth", "Measure rollouts to 100 and to 1,000 clusters", lab.Options{HubOnly: true, Members: 2}, bench.Growth),
		benchmark("checks", "Measure how soon traffic is back after a failed check, and what checks cost", lab.Options{HubOnly: true, Members: 2}, bench.Checks),
		benchmark("ui", "Measure the web view with 1,000 clusters and 100 Applications", lab.Options{HubOnly: true, Members: 2, Browser: true}, bench.UI),
		newSlowdown(),
	)
	return cmd
}

func newSlowdown() *cobra.Command {
	var rounds int
	cmd := action("slowdown", "Measure the main job beside that of "+earlier.Version, func(ctx context.Context) error {
		if rounds < 1 || rounds%2 == 0 {
			return errors.New("--rounds must be positive and odd, so that one of them is the median")
		}
		if lab.Inside() {
			return asUser(ctx, func(ctx context.Context, u *user.User, out io.Writer) error {
				return bench.Slowdown(ctx, u, out, rounds)
			})
		}
		if err := earlier.Build(ctx); err != nil {
			return err
		}
		return lab.RunSelfInNew(ctx, lab.Options{WithoutAddon: true})
	})
	cmd.Flags().IntVar(&rounds, "rounds", 3, "how often to time each release")
	return cmd
}

type scenario func(context.Context, *user.User, io.Writer) error

func asUser(ctx context.Context, play scenario) error {
	u, err := user.New()
	if err != nil {
		return err
	}
	return play(ctx, u, os.Stdout)
}
