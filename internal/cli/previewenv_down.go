package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

type previewDownCommand struct {
	previewFlags
	wait bool
}

func newPreviewDown() *cobra.Command {
	var d previewDownCommand
	cmd := &cobra.Command{
		Use:   "down NAME",
		Short: "Delete a preview, with its vCluster and data",
		Long: `Delete a preview, and wait until nothing of it is left. It deletes only a preview,
whatever else has that name. If there is none, it succeeds, so a pipeline can repeat it.`,
		Example: "  flotilla preview down pr-7",
		RunE:    action(d.run),
	}
	cmd.Flags().BoolVar(&d.wait, "wait", true, "wait until the preview is gone")
	d.addTo(cmd, 10*time.Minute, contextsNamespace)
	return cmd
}

func (d *previewDownCommand) run(cmd *cobra.Command) error {
	return d.withPreview(cmd, func(ctx context.Context, h previewenv.Handle) error {
		existed, err := h.Down(ctx, d.wait)
		if err != nil {
			return err
		}
		result := fmt.Sprintf("Deleted preview %s.", h.Name)
		if !existed {
			result = fmt.Sprintf("There is no preview %q in namespace %q, so nothing was deleted.", h.Name, h.Namespace)
		} else if !d.wait {
			result = fmt.Sprintf("Preview %s is being deleted.", h.Name)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), result)
		return err
	})
}
