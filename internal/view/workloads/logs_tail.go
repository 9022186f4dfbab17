package workloads

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

const (
	maxTails     = 6
	maxTailLines = 50
	maxTailBytes = 256 << 10
)

// A LogTail is the end of one container's log, with the values of its pod's Secrets masked.
type LogTail struct {
	Pod, Container string
	// Previous is true for the log from before the container's last restart.
	Previous bool
	Lines    []string
}

// Tails returns the ends of a few logs, those of containers that have ended or restarted first. The notes say why
// others are missing. If it cannot read one log, it still returns the others.
func (c Cluster) Tails(ctx context.Context, refs []Ref) (tails []LogTail, notes []string, err error) {
	sources, notes, err := (&LogPrinter{Cluster: c, Workloads: refs}).findSources(ctx)
	if err != nil {
		return nil, nil, err
	}
	slices.Reverse(sources) // The newest pods have the newest revision.
	slices.SortStableFunc(sources, func(a, b source) int { return b.trouble() - a.trouble() })
	if more := len(sources) - maxTails; more > 0 {
		sources, notes = sources[:maxTails], append(notes, fmt.Sprintf("%d more containers have logs; see flotilla logs", more))
	}
	found, errs := make([][]LogTail, len(sources)), make([]error, len(sources))
	var group errgroup.Group
	for i, s := range sources {
		group.Go(func() error {
			found[i], errs[i] = c.tailsOf(ctx, s)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return slices.Concat(found...), notes, errors.Join(errs...)
}

// trouble is 1 for a container that has restarted or failed, and else 0.
func (s source) trouble() int {
	if ended := statusOf(s.pod, s.container).State.Terminated; s.restarts > 0 || ended != nil && ended.ExitCode != 0 {
		return 1
	}
	return 0
}

// tailsOf returns a container's log. If it is running again after a crash, the log of that crash comes first.
func (c Cluster) tailsOf(ctx context.Context, s source) ([]LogTail, error) {
	current, err := c.tail(ctx, s, false)
	if err != nil {
		return nil, err
	}
	if s.restarts > 0 && s.ended == "" {
		// The kubelet may have removed that log, which is no reason to hide the current one.
		if previous, err := c.tail(ctx, s, true); err == nil {
			return []LogTail{previous, current}, nil
		}
	}
	return []LogTail{current}, nil
}

func (c Cluster) tail(ctx context.Context, s source, previous bool) (LogTail, error) {
	log, err := c.Log(ctx, s.pod, &corev1.PodLogOptions{Container: s.container, Previous: previous, TailLines: new(int64(maxTailLines))})
	if err != nil {
		return LogTail{}, fmt.Errorf("%s: %w", s, err)
	}
	defer func() { _ = log.Close() }()
	data, err := io.ReadAll(io.LimitReader(log, maxTailBytes))
	if err != nil {
		return LogTail{}, fmt.Errorf("%s: the log was interrupted: %w", s, err)
	}
	text := string(data)
	if len(data) == maxTailBytes {
		// The line that was cut may end in a part of a Secret's value, which masking would miss.
		text = text[:strings.LastIndexByte(text, '\n')+1] + "(the rest is too long to show; see flotilla logs)"
	}
	text, err = health.MaskSecrets(ctx, c.api, s.pod.Namespace, &s.pod.Spec, health.Printable(text))
	if apierrors.IsForbidden(err) {
		right := fmt.Sprintf("get on secrets in namespace %q of cluster %q", s.pod.Namespace, c.Name)
		return LogTail{}, gateway.ForbiddenError{Right: right, Message: fmt.Sprintf(
			"the log of %s is not shown, because its pod's Secrets cannot be read to mask them; run flotilla logs, or ask for %s", s, right)}
	} else if err != nil {
		return LogTail{}, gateway.ExplainError(c.Name, err)
	}
	tail := LogTail{Pod: s.pod.Name, Container: s.container, Previous: previous}
	for line := range strings.Lines(text) {
		tail.Lines = append(tail.Lines, strings.TrimSuffix(line, "\n"))
	}
	return tail, nil
}
