package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"golang.org/x/term"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// A display shows one report after another: as lines of JSON, drawn in place on
// a terminal, or else whole once and then by what changes.
type display struct {
	out, errOut io.Writer
	asJSON, all bool
	// size is the terminal's, or nil if there is none.
	size func() (width, height int, err error)

	last *view.Status
	// drawn counts the rows that the next drawing replaces.
	drawn  int
	warned bool
}

func newDisplay(out, errOut io.Writer, asJSON, all bool) *display {
	d := &display{out: out, errOut: errOut, asJSON: asJSON, all: all}
	if fd, is := terminal(out); is {
		d.size = func() (int, int, error) { return term.GetSize(fd) }
	}
	return d
}

func (d *display) show(report view.Status) error {
	last := d.last
	d.last, d.warned = &report, false
	if last != nil && reflect.DeepEqual(*last, report) {
		return nil
	}
	if d.asJSON {
		encoder := json.NewEncoder(d.out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(report)
	}
	p := page{coloured: takesColour(d.out)}
	switch width, height := d.room(); {
	case height > 0:
		d.redraw(&p, report, width, height)
	case last == nil:
		p.lines(report.Lines(d.all))
	default:
		p.lines(report.Since(*last, d.all))
	}
	_, err := p.text.WriteTo(d.out)
	return err
}

// room leaves a row for the cursor. It is none on a terminal that tells no size, as some in CI do.
func (d *display) room() (width, height int) {
	if d.size == nil {
		return 0, 0
	}
	width, height, err := d.size()
	if err != nil || width == 0 {
		return 0, 0
	}
	return width, height - 1
}

const (
	eraseRowsAbove = "\x1b[%dA\r\x1b[J"
	wrapOff        = "\x1b[?7l"
	wrapOn         = "\x1b[?7h"
)

func (d *display) redraw(p *page, report view.Status, width, height int) {
	if d.drawn > 0 {
		_, _ = fmt.Fprintf(&p.text, eraseRowsAbove, d.drawn)
	}
	lines := report.Lines(d.all)
	if report.State != view.InProgress {
		p.lines(lines) // Nothing is drawn over the last, so it may scroll.
		return
	}
	lines = view.Fit(linesAsCalled(lines), width, height)
	d.drawn = len(lines)
	// Wide characters could still wrap, and put the count of rows out.
	p.text.WriteString(wrapOff)
	p.lines(lines)
	p.text.WriteString(wrapOn)
}

// lost warns once for each outage. The next drawing starts below the warning.
func (d *display) lost(err error) {
	if !d.warned {
		d.warned, d.drawn = true, 0
		_, _ = fmt.Fprintf(d.errOut, "warning: %v; trying again\n", err)
	}
}
