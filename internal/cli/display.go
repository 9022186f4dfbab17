package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"golang.org/x/term"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// A display shows a series of statuses. For JSON it prints one line for each. On a terminal it redraws the status
// in place. Otherwise it prints the first status in full, and then only the changes.
type display struct {
	out, errOut io.Writer
	all         bool
	// toJSON is set for JSON output, and returns the value to print for a status.
	toJSON func(view.Status) statusJSON
	// size returns the terminal's size. It is nil if the output is not a terminal.
	size func() (width, height int, err error)

	last *view.Status
	// drawn is the number of rows that the next redraw replaces.
	drawn  int
	warned bool
}

func newDisplay(out, errOut io.Writer, all bool) *display {
	d := &display{out: out, errOut: errOut, all: all}
	if fd, is := terminalFD(out); is {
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
	if d.toJSON != nil {
		encoder := json.NewEncoder(d.out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(d.toJSON(report))
	}
	p := page{coloured: supportsColour(d.out)}
	switch width, height := d.drawableSize(); {
	case height > 0:
		d.redraw(&p, report, width, height)
	case last == nil:
		p.lines(terminal.Status(report, d.all))
	default:
		p.lines(terminal.StatusChanges(report, *last, d.all))
	}
	_, err := p.text.WriteTo(d.out)
	return err
}

// drawableSize returns the terminal's size, less one row for the cursor. It returns zeros if the size is unknown,
// as in some CI systems.
func (d *display) drawableSize() (width, height int) {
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
	lines := terminal.Status(report, d.all)
	if report.State != view.InProgress {
		p.lines(lines) // The final status is never redrawn, so it may scroll.
		return
	}
	lines = terminal.Fit(linesWithPluginPrefix(lines), width, height)
	d.drawn = len(lines)
	// Turn wrapping off. Wide characters could still wrap, which would make the count of rows wrong.
	p.text.WriteString(wrapOff)
	p.lines(lines)
	p.text.WriteString(wrapOn)
}

// warnOfOutage prints one warning for each outage. The next redraw starts below the warning.
func (d *display) warnOfOutage(err error) {
	if !d.warned {
		d.warned, d.drawn = true, 0
		_, _ = fmt.Fprintf(d.errOut, "warning: %v; trying again\n", err)
	}
}
