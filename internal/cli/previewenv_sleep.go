package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

func newPreviewSleep() *cobra.Command {
	return withSleepRequest(true, &cobra.Command{
		Use:     "sleep NAME",
		Short:   "Stop a preview's pods, and keep its data",
		Long:    "Put a preview's vCluster to sleep, and wait until it has no pods. It still expires on time.",
		Example: "  flotilla preview sleep pr-7",
	})
}

func newPreviewWake() *cobra.Command {
	return withSleepRequest(false, &cobra.Command{
		Use:     "wake NAME",
		Short:   "Wake a preview, and print its URLs",
		Example: "  flotilla preview wake pr-7",
	})
}

func withSleepRequest(asleep bool, cmd *cobra.Command) *cobra.Command {
	var flags previewFlags
	var output outputFlag
	cmd.PreRunE = func(*cobra.Command, []string) error { return output.check() }
	cmd.RunE = action(func(cmd *cobra.Command) error {
		return flags.withPreview(cmd, func(ctx context.Context, h previewenv.Handle) error {
			preview, err := h.RequestSleep(ctx, v1alpha1.SleepRequest{Asleep: asleep, Time: metav1.Now()}, true)
			if err != nil {
				return err
			}
			return printPreview(cmd, output, preview)
		})
	})
	output.addTo(cmd, "text")
	flags.addTo(cmd, 10*time.Minute, contextsNamespace)
	return cmd
}
