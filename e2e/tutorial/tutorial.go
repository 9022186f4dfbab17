// Package tutorial reads the commands of docs/tutorial.md, and the output that the page
// shows for each, so that the demo and the tests can follow the page. It runs nothing.
package tutorial

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	file           = "docs/tutorial.md"
	changeHeading  = "\n## Change one ClusterSet\n"
	cleanUpHeading = "\n## Clean up\n"

	// omitted stands for lines of output that a page does not show.
	omitted = "..."
)

var consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")

// A Tutorial has every command of the page's console blocks, which are typed inside
// the lab. The page's sh blocks start and stop the lab, and are not included.
type Tutorial struct {
	// Deploy installs the addon, deploys the example and calls its URLs.
	Deploy []Command
	// Change edits the greeting of the set prod.
	Change []Command
	// CleanUp deletes the Application.
	CleanUp []Command
}

// A Command is a command line and its output.
type Command struct {
	Line string
	// Output has no empty lines, and one space in place of each run of white space.
	Output []string
}

// Read reads the tutorial of the repository at root.
func Read(root string) (Tutorial, error) {
	page, err := os.ReadFile(filepath.Join(root, file))
	if err != nil {
		return Tutorial{}, err
	}
	deploy, rest, _ := strings.Cut(string(page), changeHeading)
	change, cleanUp, _ := strings.Cut(rest, cleanUpHeading)
	t := Tutorial{Deploy: parsePage(deploy), Change: parsePage(change), CleanUp: parsePage(cleanUp)}
	if len(t.Deploy) == 0 || len(t.Change) == 0 || len(t.CleanUp) == 0 {
		return Tutorial{}, fmt.Errorf("%s needs console blocks before, between and after the headings %q and %q",
			file, strings.TrimSpace(changeHeading), strings.TrimSpace(cleanUpHeading))
	}
	return t, nil
}

func parsePage(markdown string) []Command {
	var commands []Command
	for _, block := range consoleBlock.FindAllStringSubmatch(markdown, -1) {
		commands = append(commands, ParseTranscript(block[1])...)
	}
	return commands
}

// ParseTranscript splits a terminal session at its "$ " prompts. A backslash continues a line.
func ParseTranscript(transcript string) []Command {
	var commands []Command
	for _, text := range strings.Split("\n"+strings.ReplaceAll(transcript, "\\\n", ""), "\n$ ")[1:] {
		line, output, _ := strings.Cut(text, "\n")
		commands = append(commands, Command{Line: collapseSpaces(line), Output: lines(output)})
	}
	return commands
}

// Check returns an error unless printed has every line of the command's output, in order.
// It may have other lines too, because progress messages differ from run to run.
func (c Command) Check(printed string) error {
	rest := lines(printed)
	for _, want := range c.Output {
		i := slices.Index(rest, want)
		if i < 0 {
			return fmt.Errorf("the manual shows the line %q for %s, but it is missing or out of order in:\n%s", want, c.Line, printed)
		}
		rest = rest[i+1:]
	}
	return nil
}

func lines(output string) []string {
	var kept []string
	for line := range strings.Lines(output) {
		if line = collapseSpaces(line); line != "" && line != omitted {
			kept = append(kept, line)
		}
	}
	return kept
}

func collapseSpaces(line string) string { return strings.Join(strings.Fields(line), " ") }
