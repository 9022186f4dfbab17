package cli

import (
	"bufio"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// confirm asks a question, and returns an error unless the answer is yes. The end of input counts as no, so a
// pipeline must give --yes.
func confirm(ctx context.Context, cmd *cobra.Command, question string) error {
	cmd.PrintErrf("%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case word := <-answer:
		if word == "y" || word == "yes" {
			return nil
		}
	}
	cmd.PrintErrln()
	return errors.New("not confirmed; answer yes, or give --yes")
}
