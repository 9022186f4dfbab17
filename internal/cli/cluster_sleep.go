package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/vcluster/sleep"
)

// A sleepCommand is flotilla cluster sleep, or flotilla cluster wake.
type sleepCommand struct {
	hubFlags
	asleep  bool
	timeout timeoutFlag
}

func newClusterSleep() *cobra.Command {
	return (&sleepCommand{asleep: true}).command(&cobra.Command{
		Use:   "sleep NAME",
		Short: "Put a vCluster to sleep",
		Long: `Stop all pods of a vCluster, and wait until they are gone. Its data is kept.

It sleeps until you wake it, or until its schedule next says to wake. A rollout
wakes it for its turn, and then lets it sleep again. If a rollout is using it
now, or it is not ready, it goes to sleep afterwards.`,
		Example: `  flotilla cluster sleep staging`,
	})
}

func newClusterWake() *cobra.Command {
	return (&sleepCommand{}).command(&cobra.Command{
		Use:   "wake NAME",
		Short: "Wake a sleeping vCluster",
		Long: `Start a sleeping vCluster, and wait until it and its add-ons are ready. Its
workloads may take a little longer.

It stays awake until you put it to sleep, or until its schedule next says to sleep.`,
		Example: `  flotilla cluster wake staging`,
	})
}

func (s *sleepCommand) command(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction, cmd.RunE = oneCluster, s.completeCluster, action(s.run)
	cmd.PreRunE = func(*cobra.Command, []string) error { return s.timeout.check() }
	cmd.Flags().DurationVar(&s.timeout.limit, "timeout", sleep.WakeLimit, "how long to wait; 0 means no limit")
	s.addTo(cmd, "")
	cobra.CheckErr(cmd.Flags().MarkHidden("namespace"))
	return cmd
}

func (s *sleepCommand) run(cmd *cobra.Command) error {
	c, err := s.open()
	if err != nil {
		return err
	}
	name, say := cmd.Flags().Arg(0), progressPrinter(cmd)
	ctx, cancel := s.timeout.apply(cmd.Context())
	defer cancel()
	env, err := sleep.Request(ctx, c.hub, name, v1alpha1.SleepRequest{Asleep: s.asleep, Time: metav1.Now()})
	if err != nil {
		return err
	}
	if err := sleep.Await(ctx, c.hub, name, s.asleep, func(waitingFor string) { say(name + ": " + waitingFor) }); err != nil {
		return err
	}
	result := name + " is awake"
	if s.asleep {
		result = name + " is asleep"
	}
	// Admission has checked the schedule.
	if schedule, _ := sleep.Parse(env.Spec.Sleep, nil); schedule != nil {
		result += " until " + schedule.Ends(s.asleep, time.Now()).UTC().Format(time.RFC3339)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), result+".")
	return err
}
