package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

func newPreview() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preview",
		Short: "Run an Application in a short-lived vCluster of its own, as for a pull request",
		// Without Args and RunE, cobra would print help for an unknown subcommand, and exit with status 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPreviewUp(), newPreviewList(), newPreviewExtend(), newPreviewSleep(), newPreviewWake(), newPreviewDown())
	return cmd
}

// previewFlags are the flags of commands that take the name of a preview, and wait for a result.
type previewFlags struct {
	hubFlags
	timeout timeoutFlag
}

func (f *previewFlags) addTo(cmd *cobra.Command, timeout time.Duration, namespaceDefault string) {
	cmd.Flags().DurationVar(&f.timeout.limit, "timeout", timeout, "how long to wait for the result; 0 means no limit")
	f.hubFlags.addTo(cmd, "namespace of the preview (default: "+namespaceDefault+")")
	cmd.ValidArgsFunction = f.completePreview
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New("give the name of one preview")
		}
		return f.timeout.check()
	}
}

const contextsNamespace = "the namespace of the kubeconfig's context"

// withPreview connects to the hub and calls run, which has until the timeout. It prints progress to standard error.
func (f *previewFlags) withPreview(cmd *cobra.Command, run func(context.Context, previewenv.Handle) error) error {
	c, err := f.open()
	if err != nil {
		return err
	}
	var shown string
	handle := previewenv.Handle{
		Hub: c.hub, ObjectKey: client.ObjectKey{Namespace: c.contextNamespace, Name: cmd.Flags().Arg(0)},
		OnChange: func(p previewenv.Preview) {
			if progress := terminal.PreviewProgress(p); progress != "" && progress != shown {
				shown = progress
				cmd.PrintErrln(progress)
			}
		},
	}
	ctx, cancel := f.timeout.apply(cmd.Context())
	defer cancel()
	switch err := run(ctx, handle); {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask for a RoleBinding to the ClusterRole %s in namespace %q", err, previewenv.Role, handle.Namespace)
	case err != nil:
		return errors.New(terminal.PrintableLines(err.Error()))
	}
	return nil
}

func (f *previewFlags) completePreview(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	c, err := f.open()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	previews, _ := previewenv.List(ctx, c.hub, c.contextNamespace) // A completion has nowhere to show an error.
	var names []string
	for _, p := range previews {
		names = append(names, p.Name)
	}
	return startingWith(typed, names)
}

func printPreview(cmd *cobra.Command, output outputFlag, preview previewenv.Preview) error {
	return output.print(cmd.OutOrStdout(), preview, func(p *page) { p.lines(terminal.Preview(preview, time.Now())) })
}
