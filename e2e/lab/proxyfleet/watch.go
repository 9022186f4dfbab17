package proxyfleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// backlog is far more than the number of a rollout's events, because the API server drops a watch that is not read.
const backlog = 1 << 14

var errWatchEnded = errors.New("has ended")

// An Event is an object as a watch reported it, and when.
type Event struct {
	At     time.Time
	Object runtime.Object
	// broken is the error that ended the watch, if any.
	broken error
}

// A Stream merges watches. The events of each one stay in order.
type Stream struct{ events chan Event }

// NewStream returns a stream with no watch yet.
func NewStream() Stream { return Stream{make(chan Event, backlog)} }

// Watch adds the objects of one kind as they are now, and then each one that is
// created or changed, until the context ends.
func (s Stream) Watch(ctx context.Context, server client.WithWatch, kind client.ObjectList, options ...client.ListOption) error {
	// With Debian's etcd, a watch from the very latest version of an idle kind times out.
	listing := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	w, err := server.Watch(ctx, kind, listing.ApplyOptions(options))
	if err != nil {
		return err
	}
	go func() {
		defer w.Stop()
		for event := range w.ResultChan() {
			switch event.Type {
			case watch.Added, watch.Modified:
				s.send(ctx, Event{At: time.Now(), Object: event.Object})
			case watch.Error:
				s.send(ctx, Event{broken: fmt.Errorf("the watch of %T failed: %v", kind, event.Object)})
			}
		}
		s.send(ctx, Event{broken: fmt.Errorf("the watch of %T %w", kind, errWatchEnded)})
	}()
	return nil
}

// Follow is like Watch, but outlasts a watch that the API server drops in a burst of changes. It may then miss a state.
func (s Stream) Follow(ctx context.Context, server client.WithWatch, kind client.ObjectList, options ...client.ListOption) {
	go func() {
		s.send(ctx, Event{broken: Follow(ctx, server, kind, func(object runtime.Object) error {
			s.send(ctx, Event{At: time.Now(), Object: object})
			return nil
		}, options...)})
	}()
}

func (s Stream) send(ctx context.Context, e Event) {
	select {
	case s.events <- e:
	case <-ctx.Done():
	}
}

// Next waits for an event.
func (s Stream) Next(ctx context.Context) (Event, error) {
	select {
	case e := <-s.events:
		if ctx.Err() != nil {
			return Event{}, ctx.Err() // The end of the context also ends the watches.
		}
		return e, e.broken
	case <-ctx.Done():
		return Event{}, ctx.Err()
	}
}

// Pending returns the number of events that have arrived and that Next has not returned yet.
func (s Stream) Pending() int { return len(s.events) }

// Follow calls handle with each object of a kind, and again at each change, until the context ends or handle fails.
// An API server ends a watch within an hour. Every object is then handled once more.
func Follow[Object runtime.Object](ctx context.Context, server client.WithWatch, kind client.ObjectList, handle func(Object) error, options ...client.ListOption) error {
	for {
		s := NewStream()
		err := s.Watch(ctx, server, kind, options...)
		for err == nil {
			var event Event
			if event, err = s.Next(ctx); err == nil {
				err = handle(event.Object.(Object))
			}
		}
		if !errors.Is(err, errWatchEnded) {
			return err
		}
	}
}
