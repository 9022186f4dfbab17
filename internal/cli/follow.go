package cli

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// minCheckInterval is the shortest time between two checks, however often the objects change.
	minCheckInterval = 250 * time.Millisecond
	// maxCheckInterval is the longest time between two checks, because a watch can stop without an error.
	maxCheckInterval = 5 * time.Second
	checkTimeout     = 30 * time.Second
	retryAfter       = time.Second
	// forbiddenGrace is how long Forbidden and Unauthorized errors are retried. An API server that restarts
	// refuses everyone until it has loaded its roles.
	forbiddenGrace = 30 * time.Second
)

// A watchTarget selects the objects whose changes trigger a check.
type watchTarget struct {
	kind     schema.GroupVersionKind
	selector client.ListOption
}

func targetByName(kind schema.GroupVersionKind, name string) watchTarget {
	return watchTarget{kind, client.MatchingFields{metav1.ObjectNameField: name}}
}

// statusTargets selects the Application and its rollouts.
func (a application) statusTargets() []watchTarget {
	return []watchTarget{targetByName(applicationKind, a.Name), {rolloutKind, client.MatchingLabels{v1alpha1.LabelApplication: a.Name}}}
}

// A follower checks the hub repeatedly until a condition is met. Watch events only trigger a check, and each check
// reads the objects again. So lost, late or reordered events cannot cause a wrong result.
type follower struct {
	app     application
	targets []watchTarget
	// check reads the hub. An error is retried, unless done is also true.
	check func(context.Context) (done bool, err error)
	// onRetry, if set, is called with each error that is retried.
	onRetry func(error)
}

// run returns the error of the last check, or the context's error.
func (f follower) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed := make(chan struct{}, 1)
	for _, s := range f.targets {
		go wait.UntilWithContext(ctx, func(ctx context.Context) { f.watch(ctx, s, changed) }, retryAfter)
	}
	var refusedSince time.Time
	for {
		limited, cancel := context.WithTimeout(ctx, checkTimeout)
		done, err := f.check(limited)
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
			if f.onRetry != nil {
				f.onRetry(err)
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
func (f follower) watch(ctx context.Context, s watchTarget, changed chan<- struct{}) {
	events, err := f.app.hub.Watch(ctx, metadataList(s.kind), client.InNamespace(f.app.Namespace), s.selector)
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

func metadataList(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}
