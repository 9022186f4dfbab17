package ui

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rereadDelay keeps a page that follows a fast rollout from reading the logs of every cluster that it passes.
const rereadDelay = 500 * time.Millisecond

// A part is something on a page that is slow to read, such as logs.
type part[T any] struct {
	// Value is nil until it has been read.
	Value *T
	// Busy is true while a newer value is being read.
	Busy bool
}

// parts reads the slow parts of one open page in the background. Only the goroutine that renders the page uses it.
type parts struct {
	ctx   context.Context
	slots map[string]*slot
	// finished delivers the results of reads, as functions that store them.
	finished chan func()
}

// A slot has the last result for one place on the page.
type slot struct {
	subject, version string
	value            any
	busy, stale      bool
	cancel           context.CancelFunc
}

func newParts(ctx context.Context) *parts {
	return &parts{ctx: ctx, slots: map[string]*slot{}, finished: make(chan func())}
}

// reload makes the next rendering read every part again.
func (p *parts) reload() {
	for _, s := range p.slots {
		s.stale = true
	}
}

// load returns what is known of the named part, and never waits. It starts a read if the subject, such as a cluster,
// or the subject's version is new. Meanwhile it returns the value for an older version, but never that for another
// subject. A nil *parts reads nothing.
func load[T any](p *parts, name, subject, version string, read func(context.Context) T) part[T] {
	if p == nil {
		return part[T]{Busy: true}
	}
	s, known := p.slots[name]
	if !known || s.subject != subject {
		if known {
			s.cancel()
		}
		s = &slot{subject: subject, stale: true}
		p.slots[name] = s
	}
	if !s.busy && (s.stale || s.version != version) {
		s.version = version
		p.start(s, known, func(ctx context.Context) any { return new(read(ctx)) })
	}
	value, _ := s.value.(*T)
	return part[T]{value, s.busy}
}

func (p *parts) start(s *slot, delayed bool, read func(context.Context) any) {
	ctx, cancel := context.WithCancel(p.ctx)
	s.busy, s.stale, s.cancel = true, false, cancel
	go func() {
		defer cancel()
		if delayed {
			select {
			case <-time.After(rereadDelay):
			case <-ctx.Done():
				return
			}
		}
		value := read(ctx)
		select {
		case p.finished <- func() { s.value, s.busy = value, false }:
		case <-ctx.Done():
		}
	}()
}

// loadDetail is load for a part that is about one Application on one cluster. Any edit of the Application makes it out of date.
func loadDetail[T any](v visit, name string, app client.ObjectKey, cluster, version string, read func(context.Context, client.ObjectKey, string) T) part[T] {
	if current, _ := v.hub.Application(app.Namespace, app.Name); current != nil {
		version = v.version(version, current.UID, current.Generation, current.Status.ObservedGeneration)
	}
	return load(v.parts, name, app.String()+" "+cluster, version, func(ctx context.Context) T { return read(ctx, app, cluster) })
}
