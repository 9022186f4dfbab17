package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitDifferences = 3
)

// errDifferences sets the exit status of diff --exit-code. It is never printed.
var errDifferences = errors.New("there are differences")

// A failure is an error from a command's work, and gives exit status 1. Any other error is a usage error, and
// gives status 2.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// action returns a cobra RunE function that calls run, and marks its error as a failure.
func action(run func(*cobra.Command) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		if err := run(cmd); err != nil {
			return failure{err}
		}
		return nil
	}
}

// Run runs the command line and returns the exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// KubeVela's libraries log the errors that they also return, so their logs add nothing.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	return execute(ctx, args, stdin, stdout, stderr)
}

// NewRoot returns the flotilla command with all of its subcommands.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "flotilla",
		Short:         "Roll KubeVela Applications across ClusterSets",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, cmd := range []*cobra.Command{
		newRender(), newValidate(), newDiff(), newExplain(), newPlan(), newInventory(), newImport(),
		newUI(), newList(), newStatus(), newHistory(), newApprove(), newPause(), newResume(), newRetry(), newRollback(), newRestart(), newPrune(),
		newPromote(), newBypass(),
		newCluster(), newPreview(), newNotify(), newURLs(), newPortForward(), newLogs(), newOvercommit(), newDoctor(), newVersion(), newPushImages(),
	} {
		addCompletions(cmd)
		root.AddCommand(cmd)
	}
	return root
}

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := NewRoot()
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetArgs(adaptToProgramName(os.Args[0], root, args))

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDifferences):
		return exitDifferences
	case errors.As(err, &failure{}):
		root.PrintErrln(err)
		return exitFailure
	default:
		root.PrintErrf("%v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	}
}
