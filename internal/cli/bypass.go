package cli

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxReasonLength is the limit of a RolloutRequest's spec.reason.
const maxReasonLength = 512

func newBypass() *cobra.Command {
	var r requestCommand
	cmd := &cobra.Command{
		Use:   "bypass APP --reason TEXT",
		Short: "Let a rollout start clusters outside their deployment windows",
		Long: `Let the Application's latest revision start clusters whose deployment windows are
closed. The next revision waits for the windows again. Checks, traffic steps and
approvals still apply. A rollback never waits for a window, and needs no bypass.

flotilla history records your name and the reason.`,
		Example: `  flotilla bypass shop --reason "checkout is down, and this release fixes it"`,
	}
	cmd.Flags().StringVar(&r.spec.Reason, "reason", "", "why this revision cannot wait for the next window")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("reason", cobra.NoFileCompletions))
	r.check = func() error { return checkReason(r.spec.Reason) }
	return r.configure(cmd, v1alpha1.ActionBypass)
}

func checkReason(reason string) error {
	if strings.TrimSpace(reason) == "" {
		return errors.New("--reason needs a text that says why this revision cannot wait")
	}
	if length := utf8.RuneCountInString(reason); length > maxReasonLength {
		return fmt.Errorf("--reason has %d characters; shorten it to %d", length, maxReasonLength)
	}
	return nil
}
