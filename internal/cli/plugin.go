package cli

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
)

// commandPattern matches the flotilla commands in help and messages. It is nil unless this process runs as a
// kubectl plugin.
var commandPattern *regexp.Regexp

// adaptToProgramName adjusts the commands to the name of the executable, and returns the arguments to run. kubectl
// runs kubectl-flotilla as its plugin, and kubectl_complete-flotilla for the plugin's completions.
func adaptToProgramName(program string, root *cobra.Command, args []string) []string {
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") {
	case "kubectl_complete-flotilla":
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	case "kubectl-flotilla":
		var names []string
		for _, cmd := range root.Commands() {
			names = append(names, cmd.Name())
		}
		commandPattern = regexp.MustCompile(`(^|[^\w/.-])(?:kubectl )?(flotilla (?:` + strings.Join(names, "|") + `)\b)`)
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl flotilla"}
		root.CompletionOptions.DisableDefaultCmd = true // The completion scripts work only for a command named flotilla.
		root.SetErr(pluginPrefixWriter{root.ErrOrStderr()})
		addPluginPrefixToHelp(root)
	}
	return args
}

func addPluginPrefixToHelp(cmd *cobra.Command) {
	cmd.Short, cmd.Long, cmd.Example = withPluginPrefix(cmd.Short), withPluginPrefix(cmd.Long), withPluginPrefix(cmd.Example)
	for _, sub := range cmd.Commands() {
		addPluginPrefixToHelp(sub)
	}
}

// withPluginPrefix puts "kubectl" before the flotilla commands in a text, if this process runs as a plugin. Use it
// only for help and messages, never for data.
func withPluginPrefix(text string) string {
	if commandPattern == nil {
		return text
	}
	return commandPattern.ReplaceAllString(text, "${1}kubectl $2")
}

func linesWithPluginPrefix(lines []terminal.Line) []terminal.Line {
	for i := range lines {
		lines[i].Text = withPluginPrefix(lines[i].Text)
	}
	return lines
}

// A pluginPrefixWriter applies withPluginPrefix to standard error. It relies on getting each message in one write.
type pluginPrefixWriter struct{ to io.Writer }

func (a pluginPrefixWriter) Write(message []byte) (int, error) {
	if _, err := io.WriteString(a.to, withPluginPrefix(string(message))); err != nil {
		return 0, err
	}
	return len(message), nil
}
