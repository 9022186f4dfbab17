package cli

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// mentions finds our commands in text for people. It is set only when this process is kubectl's plugin.
var mentions *regexp.Regexp

// adaptTo fits the commands to the name that the program has, and returns the arguments to run.
// kubectl runs kubectl-flotilla for its plugin, and kubectl_complete-flotilla to complete for it.
func adaptTo(program string, root *cobra.Command, args []string) []string {
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") {
	case "kubectl_complete-flotilla":
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	case "kubectl-flotilla":
		var names []string
		for _, cmd := range root.Commands() {
			names = append(names, cmd.Name())
		}
		mentions = regexp.MustCompile(`(^|[^\w/.-])(?:kubectl )?(flotilla (?:` + strings.Join(names, "|") + `)\b)`)
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl flotilla"}
		root.CompletionOptions.DisableDefaultCmd = true // Its scripts are for a command named flotilla.
		root.SetErr(advice{root.ErrOrStderr()})
		respellHelp(root)
	}
	return args
}

func respellHelp(cmd *cobra.Command) {
	cmd.Short, cmd.Long, cmd.Example = asCalled(cmd.Short), asCalled(cmd.Long), asCalled(cmd.Example)
	for _, sub := range cmd.Commands() {
		respellHelp(sub)
	}
}

// asCalled spells the commands that a text mentions as the user would type them.
// It is for advice, and never for data.
func asCalled(text string) string {
	if mentions == nil {
		return text
	}
	return mentions.ReplaceAllString(text, "${1}kubectl $2")
}

func linesAsCalled(lines []view.Line) []view.Line {
	for i := range lines {
		lines[i].Text = asCalled(lines[i].Text)
	}
	return lines
}

// advice is standard error, which gets each message in one write.
type advice struct{ to io.Writer }

func (a advice) Write(message []byte) (int, error) {
	if _, err := io.WriteString(a.to, asCalled(string(message))); err != nil {
		return 0, err
	}
	return len(message), nil
}
