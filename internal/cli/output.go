package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// An outputFlag is the -o flag. It accepts a command's default format, any others that the command has, and JSON.
type outputFlag struct {
	format  string
	formats []string
}

func (o *outputFlag) addTo(cmd *cobra.Command, defaultFormat string, others ...string) {
	o.formats = slices.Concat([]string{defaultFormat}, others, []string{"json"})
	cmd.Flags().StringVarP(&o.format, "output", "o", defaultFormat, o.choices())
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(o.formats, cobra.ShellCompDirectiveNoFileComp)))
}

func (o *outputFlag) choices() string {
	return strings.Join(o.formats[:len(o.formats)-1], ", ") + " or json"
}

func (o *outputFlag) check() error {
	if !slices.Contains(o.formats, o.format) {
		return fmt.Errorf("--output is %s, not %q", o.choices(), o.format)
	}
	return nil
}

func (o *outputFlag) isJSON() bool { return o.format == "json" }

// isWide reports whether the default format should show more detail.
func (o *outputFlag) isWide() bool { return o.format == "wide" }

// print writes a result. For the default format it calls describe; for the others it marshals the result as JSON
// or YAML.
func (o *outputFlag) print(w io.Writer, result any, describe func(*page)) error {
	if o.isJSON() {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	p := page{coloured: supportsColour(w)}
	if o.format == o.formats[0] || o.isWide() {
		describe(&p)
	} else {
		p.yaml(result)
	}
	if p.err != nil {
		return p.err
	}
	_, err := p.text.WriteTo(w)
	return err
}

// terminalFD returns the file descriptor of w, if w is a terminal that understands escape sequences.
func terminalFD(w io.Writer) (fd int, is bool) {
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func supportsColour(w io.Writer) bool {
	_, is := terminalFD(w)
	return is && os.Getenv("NO_COLOR") == ""
}

// A style is the parameter of an ANSI escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// A page collects text for people to read, so that nothing is printed if formatting fails.
type page struct {
	text     bytes.Buffer
	coloured bool
	err      error
}

func (p *page) line(s style, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if p.coloured && s != plain {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	p.text.WriteString(text + "\n")
}

func (p *page) yaml(value any) {
	text, err := input.MarshalYAML(value)
	p.err = cmp.Or(p.err, err)
	p.text.Write(text)
}

var toneStyles = map[terminal.Tone]style{terminal.Heading: bold, terminal.Quiet: faint, terminal.Good: green, terminal.Waiting: yellow, terminal.Bad: red}

func (p *page) lines(lines []terminal.Line) {
	for _, l := range linesWithPluginPrefix(lines) {
		p.line(toneStyles[l.Tone], "%s", l.Text)
	}
}

func warn(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln("warning: " + fmt.Sprintf(format, args...))
}

// warnOnce returns a function that prints each distinct warning only once.
func warnOnce(cmd *cobra.Command) func(format string, args ...any) {
	given := map[string]bool{}
	return func(format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !given[text] {
			given[text] = true
			warn(cmd, "%s", text)
		}
	}
}

// plural formats a count and a noun, as in "1 cluster" and "2 clusters".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
