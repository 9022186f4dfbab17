package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

type previewExtendCommand struct {
	previewFlags
	output  outputFlag
	by, ttl time.Duration
}

func newPreviewExtend() *cobra.Command {
	var e previewExtendCommand
	cmd := &cobra.Command{
		Use:   "extend NAME",
		Short: "Give a preview more time",
		Long: `Move a preview's expiry later, up to the longest life that the PreviewPolicy allows.
The exit status is 0 only once the new time is in effect. It is 1 if the preview expired first.`,
		Example: `  # A day more
  flotilla preview extend pr-7

  # Until three days from now
  flotilla preview extend pr-7 --ttl 72h`,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return cmp.Or(e.check(cmd), e.output.check()) },
		RunE:    action(e.run),
	}
	cmd.Flags().DurationVar(&e.by, "by", previewenv.DefaultExtension, "how much time to add")
	cmd.Flags().DurationVar(&e.ttl, "ttl", 0, "how long from now the preview lives, in place of --by")
	cmd.MarkFlagsMutuallyExclusive("by", "ttl")
	e.output.addTo(cmd, "text")
	e.addTo(cmd, time.Minute, contextsNamespace)
	return cmd
}

func (e *previewExtendCommand) check(cmd *cobra.Command) error {
	if e.by <= 0 || cmd.Flag("ttl").Changed && e.ttl <= 0 {
		return errors.New("--by and --ttl must be more than 0; to end a preview, run flotilla preview down")
	}
	return nil
}

func (e *previewExtendCommand) run(cmd *cobra.Command) error {
	return e.withPreview(cmd, func(ctx context.Context, h previewenv.Handle) error {
		h.OnChange = nil // It takes a moment, and changes no workload.
		preview, err := h.Extend(ctx, func(current time.Time) time.Time {
			if e.ttl > 0 {
				return time.Now().Add(e.ttl)
			}
			return current.Add(e.by)
		})
		if err != nil {
			return err
		}
		return e.output.print(cmd.OutOrStdout(), preview, func(p *page) {
			p.line(plain, "Preview %s now expires at %s.", preview.Name, preview.ExpiresAt.UTC().Format(time.RFC3339))
		})
	})
}
