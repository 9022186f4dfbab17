package bench

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// A measure is a set of samples of how long something takes.
type measure struct {
	name    string
	samples []time.Duration
}

func (m measure) median() time.Duration {
	return slices.Sorted(slices.Values(m.samples))[len(m.samples)/2]
}

func (m measure) worst() time.Duration { return slices.Max(m.samples) }

// heading prints the head of a table of measures.
func heading(out io.Writer, title, target string) {
	_, _ = fmt.Fprintf(out, "\n%-52s %3s %7s %7s  target %s\n", title, "n", "median", "worst", target)
}

func (m measure) print(out io.Writer, remark string) {
	_, _ = fmt.Fprintf(out, "%-52s %3d %6.2fs %6.2fs  %s\n", m.name, len(m.samples), m.median().Seconds(), m.worst().Seconds(), remark)
}

// printResult prints a measure with a remark and the verdict, and returns an error for a miss.
func (m measure) printResult(out io.Writer, remark string, met bool) error {
	if !met {
		m.print(out, remark+"MISSED")
		return fmt.Errorf("missed: %s", m.name)
	}
	m.print(out, remark+"met")
	return nil
}
