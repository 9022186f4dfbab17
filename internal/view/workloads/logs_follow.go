package workloads

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

const refreshInterval = time.Second

type containerKey struct {
	pod  types.UID
	name string
}

// A bookmark records how much of a container's log has been printed.
type bookmark struct {
	open bool
	// limited is true if the container existed when Follow started. Tail and Since apply only to its run at that
	// time.
	limited  bool
	restarts int32
	last     time.Time
	// ended identifies the last run whose log has been printed completely.
	ended string
	err   error
}

type follower struct {
	*LogPrinter
	copies sync.WaitGroup

	mutex     sync.Mutex
	bookmarks map[containerKey]*bookmark
}

// Follow prints new lines until the context ends, including those of pods and containers that start later. After
// the first successful request it retries errors, except for a missing right.
func (p *LogPrinter) Follow(ctx context.Context) error {
	f := &follower{LogPrinter: p, bookmarks: map[containerKey]*bookmark{}}
	defer f.copies.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var printed []string
	for first := true; ; first = false {
		sources, notes, err := p.findSources(ctx)
		errs := []error{err}
		if err == nil {
			errs = f.open(ctx, sources, first)
		}
		if ctx.Err() != nil {
			return nil
		}
		if all := errors.Join(errs...); first && all != nil || errors.Is(all, errOutput) || errors.As(all, &gateway.ForbiddenError{}) {
			return all
		}
		for _, err := range errs {
			notes = append(notes, err.Error()+"; trying again")
		}
		for _, note := range notes {
			if !slices.Contains(printed, note) {
				p.note(note)
			}
		}
		printed = notes
		select {
		case <-time.After(refreshInterval):
		case <-ctx.Done():
		}
	}
}

// open starts to copy each log that may have more lines and is not being copied. It returns the errors of earlier
// copies.
func (f *follower) open(ctx context.Context, sources []source, first bool) (errs []error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	kept := map[containerKey]*bookmark{}
	for _, s := range sources {
		key := containerKey{s.pod.UID, s.container}
		b := f.bookmarks[key]
		if b == nil {
			b = &bookmark{limited: first, restarts: s.restarts}
		}
		kept[key] = b
		if b.open || s.ended != "" && s.ended == b.ended {
			continue
		}
		if b.err != nil {
			errs = append(errs, b.err)
		}
		request, after := f.whole(s), b.last
		if b.limited && b.restarts == s.restarts && after.IsZero() {
			request = f.limited(s)
		}
		request.Follow, b.open = true, true
		f.copies.Go(func() {
			last, err := f.copy(ctx, s, request, after)
			f.mutex.Lock()
			defer f.mutex.Unlock()
			if b.open, b.last, b.err = false, last, err; err == nil {
				b.ended = s.ended
			}
		})
	}
	f.bookmarks = kept
	return errs
}
