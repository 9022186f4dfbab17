package workloads

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LogOptions select which logs and lines to print.
type LogOptions struct {
	// Component and Container select all if they are empty.
	Component, Container string
	Previous             bool
	// For the whole log, Tail is negative and Since is zero.
	Tail  int64
	Since time.Duration
	// Prefix starts each line with its pod and container.
	Prefix, Timestamps bool
}

// A LogPrinter copies logs to Out. If a workload or container has no log, it writes the reason to Notes.
type LogPrinter struct {
	LogOptions
	Cluster    Cluster
	Workloads  []Ref
	Out, Notes io.Writer

	writing sync.Mutex
}

// Print prints each log once, oldest pod first. If it cannot read one, it still prints the others.
func (p *LogPrinter) Print(ctx context.Context) error {
	sources, notes, err := p.findSources(ctx)
	for _, note := range notes {
		p.note(note)
	}
	errs := []error{err}
	for _, s := range sources {
		_, err := p.copy(ctx, s, p.limited(s), time.Time{})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (p *LogPrinter) findSources(ctx context.Context) ([]source, []string, error) {
	workloads, err := p.Cluster.Workloads(ctx, p.Workloads)
	if err != nil {
		return nil, nil, err
	}
	return p.choose(workloads)
}

// whole returns the request for a complete log. It always asks for timestamps, which are needed to resume an
// interrupted log.
func (o LogOptions) whole(s source) *corev1.PodLogOptions {
	return &corev1.PodLogOptions{Container: s.container, Previous: o.Previous, Timestamps: true}
}

func (o LogOptions) limited(s source) *corev1.PodLogOptions {
	request := o.whole(s)
	if o.Tail >= 0 {
		request.TailLines = &o.Tail
	}
	if o.Since > 0 {
		request.SinceSeconds = new(int64(math.Ceil(o.Since.Seconds())))
	}
	return request
}

// errOutput also stops Follow, because nobody would see further lines.
var errOutput = errors.New("cannot write the logs")

// copy prints a log, starting at the first line after the given time. It returns the time of the last line.
func (p *LogPrinter) copy(ctx context.Context, s source, request *corev1.PodLogOptions, after time.Time) (time.Time, error) {
	if !after.IsZero() {
		request.SinceTime = new(metav1.NewTime(after)) // The API rounds this down to seconds, so some lines are sent again.
	}
	log, err := p.Cluster.Log(ctx, s.pod, request)
	if err != nil {
		return after, fmt.Errorf("%s: %w", s, err)
	}
	defer func() { _ = log.Close() }()
	lines, caughtUp := bufio.NewReader(log), after.IsZero()
	for {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return after, fmt.Errorf("%s: the log was interrupted: %w", s, err)
		} else if line == "" {
			return after, nil
		}
		stamp, text, _ := strings.Cut(line, " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		if err != nil {
			at, text = after, line
		}
		if caughtUp = caughtUp || at.After(after); !caughtUp {
			continue
		}
		if after = at; p.Timestamps {
			text = line
		}
		if err := p.write(s, text); err != nil {
			return after, fmt.Errorf("%w: %w", errOutput, err)
		}
	}
}

func (p *LogPrinter) write(s source, text string) error {
	if p.Prefix {
		text = "[" + s.String() + "] " + text
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := io.WriteString(p.Out, strings.TrimSuffix(text, "\n")+"\n")
	return err
}

func (p *LogPrinter) note(text string) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = fmt.Fprintln(p.Notes, text)
}
