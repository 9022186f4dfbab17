// Package follow reads an Application from the hub, once or until a condition is met. It writes nothing.
package follow

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// minCheckInterval is the shortest time between two checks, however often the objects change.
	minCheckInterval = 250 * time.Millisecond
	// maxCheckInterval is the longest time between two checks, because a watch can stop without an error.
	maxCheckInterval = 5 * time.Second
	// CheckTimeout limits one check.
	CheckTimeout = 30 * time.Second
	retryAfter   = time.Second
	// forbiddenGrace is how long Forbidden and Unauthorized errors are retried. An API server that restarts
	// refuses everyone until it has loaded its roles.
	forbiddenGrace = 30 * time.Second
)

// A Target selects the objects whose changes trigger a check.
type Target struct {
	kind     schema.GroupVersionKind
	selector client.ListOption
}

// ByName selects one object.
func ByName(kind schema.GroupVersionKind, name string) Target {
	return Target{kind, client.MatchingFields{metav1.ObjectNameField: name}}
}

// A Follower checks the hub repeatedly until a condition is met. Watch events only trigger a check, and each check
// reads the objects again. So lost, late or reordered events cannot cause a wrong result.
type Follower struct {
	Hub client.WithWatch
	// Namespace is that of the targets. It is empty if they are cluster-scoped.
	Namespace string
	Targets   []Target
	// Check reads the hub. An error is retried, unless done is also true.
	Check func(context.Context) (done bool, err error)
	// OnRetry, if set, is called with each error that is retried.
	OnRetry func(error)
}

// Run returns the error of the last check, or the context's error.
func (f Follower) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed := make(chan struct{}, 1)
	for _, s := range f.Targets {
		go wait.UntilWithContext(ctx, func(ctx context.Context) { f.watch(ctx, s, changed) }, retryAfter)
	}
	var refusedSince time.Time
	for {
		limited, cancel := context.WithTimeout(ctx, CheckTimeout)
		done, err := f.Check(limited)
		cancel()
		switch {
		case done:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err):
			refusedSince = time.Time{}
		case refusedSince.IsZero():
			refusedSince = time.Now()
		case time.Since(refusedSince) > forbiddenGrace:
			return err
		}
		interval := maxCheckInterval
		if err != nil {
			interval = retryAfter
			if f.OnRetry != nil {
				f.OnRetry(err)
			}
		}
		gap := time.After(minCheckInterval)
		select {
		case <-changed:
			<-gap
		case <-time.After(interval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// watch signals changes until its connection ends. A new watch starts with an event for every existing object, so
// changes between two watches also trigger a check.
func (f Follower) watch(ctx context.Context, s Target, changed chan<- struct{}) {
	events, err := f.Hub.Watch(ctx, MetadataList(s.kind), client.InNamespace(f.Namespace), s.selector)
	if err != nil {
		return // The checks continue without the watch, and report any error.
	}
	defer events.Stop()
	for range events.ResultChan() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

// MetadataList returns an empty list for only the metadata of a kind's objects.
func MetadataList(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}
