// Package podlog prints the logs of an Application's pods on one cluster.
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

// LogOptions choose logs and their lines.
type LogOptions struct {
	// Component and Container are empty for all.
	Component, Container string
	Previous             bool
	// Tail is negative, and Since zero, for the whole log.
	Tail  int64
	Since time.Duration
	// Prefix starts each line with its pod and container.
	Prefix, Timestamps bool
}

// A LogPrinter writes logs to Out, and to Notes why there are none.
type LogPrinter struct {
	LogOptions
	Cluster    Cluster
	Workloads  []Ref
	Out, Notes io.Writer

	writing sync.Mutex
}

// Print prints each log as it stands, oldest pod first. One that cannot be read does not hold up the rest.
func (p *LogPrinter) Print(ctx context.Context) error {
	sources, notes, err := p.look(ctx)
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

func (p *LogPrinter) look(ctx context.Context) ([]source, []string, error) {
	workloads, err := p.Cluster.Workloads(ctx, p.Workloads)
	if err != nil {
		return nil, nil, err
	}
	return p.choose(workloads)
}

// whole always asks for timestamps, by which a broken log is taken up again.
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

// errOutput ends even a follower: nobody would see the rest.
var errOutput = errors.New("cannot write the logs")

// copy prints a log from the first line that is later than a time, and returns the time of the last.
func (p *LogPrinter) copy(ctx context.Context, s source, request *corev1.PodLogOptions, after time.Time) (time.Time, error) {
	if !after.IsZero() {
		request.SinceTime = new(metav1.NewTime(after)) // It is cut to seconds, so some lines come again.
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
			return after, fmt.Errorf("%s: the log broke off: %w", s, err)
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
