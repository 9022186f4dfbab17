package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flotilla-oam/flotilla/internal/board"
)

// An outputFlag chooses between JSON and a command's usual format.
type outputFlag struct{ format, usual string }

func (o *outputFlag) addTo(cmd *cobra.Command, usual string) {
	o.usual = usual
	cmd.Flags().StringVarP(&o.format, "output", "o", usual, usual+" or json")
}

func (o *outputFlag) check() error {
	if o.format != o.usual && !o.isJSON() {
		return fmt.Errorf("--output is %s or json, not %q", o.usual, o.format)
	}
	return nil
}

func (o *outputFlag) isJSON() bool { return o.format == "json" }

// print writes a result as JSON, or else as describe puts it.
func (o *outputFlag) print(w io.Writer, result any, describe func(*page)) error {
	if o.isJSON() {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	p := page{coloured: takesColour(w)}
	describe(&p)
	if p.err != nil {
		return p.err
	}
	_, err := p.text.WriteTo(w)
	return err
}

// terminal returns the descriptor of a terminal that understands escape sequences, if w is one.
func terminal(w io.Writer) (fd int, is bool) {
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func takesColour(w io.Writer) bool {
	_, is := terminal(w)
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

// A page is text for people. It is written only once it is whole.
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

var toneStyles = map[board.Tone]style{board.Heading: bold, board.Quiet: faint, board.Good: green, board.Waiting: yellow, board.Bad: red}

func (p *page) lines(lines []board.Line) {
	for _, l := range lines {
		p.line(toneStyles[l.Tone], "%s", l.Text)
	}
}

// counted puts a number before a noun with a regular plural.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
