package helm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const defaultFetchTimeout = time.Minute

// A Fetcher fetches charts from their servers, and values from the hub. One Fetcher serves all Applications
// concurrently. The zero value is ready to use.
type Fetcher struct {
	// Local has, by component name, charts to use in place of the ones that the components refer to.
	Local map[string]*Archive
	// Timeout limits one call of Fetch. It defaults to one minute.
	Timeout time.Duration

	// blocked has the addresses that no request may go to. It defaults to those of metadata services.
	blocked addressRanges
	cache   cache
	flights singleflight.Group
}

// A FetchError lists what could not be fetched or read.
type FetchError struct {
	Problems input.Problems
	// Temporary is set if every problem may go away by itself, as an outage does. Otherwise someone must change the
	// Application, a Secret, a permission or the chart.
	Temporary bool
}

func (e *FetchError) Error() string { return e.Problems.Error() }

// Fetch returns exactly the sources that the uses need. It takes what it can from pinned, which may be nil, and fetches
// the rest. It reads Secrets and ConfigMaps through hub, which is nil offline. Its error is a *FetchError.
func (f *Fetcher) Fetch(ctx context.Context, hub client.Reader, uses []Use, pinned *Sources) (*Sources, error) {
	ctx, cancel := context.WithTimeout(ctx, f.timeout())
	defer cancel()
	g := fetchState{
		fetcher: f, hub: hub, pinned: cmp.Or(pinned, &Sources{}),
		found:  &Sources{Archives: map[string]*Archive{}, Texts: map[string]ValuesText{}},
		failed: map[string]bool{}, failure: FetchError{Temporary: true},
	}
	for _, u := range uses {
		for i, from := range u.Properties.ValuesFrom {
			g.addProblem(u, u.Path.Child("valuesFrom").Index(i), g.addText(ctx, u, from))
		}
		g.addArchive(ctx, u)
	}
	if len(g.failure.Problems) > 0 {
		return nil, &g.failure
	}
	return g.found, nil
}

func (f *Fetcher) timeout() time.Duration { return cmp.Or(f.Timeout, defaultFetchTimeout) }

// A fetchState is the state of one call of Fetch. Each source is tried once, however many uses refer to it.
type fetchState struct {
	fetcher       *Fetcher
	hub           client.Reader
	pinned, found *Sources
	failed        map[string]bool
	failure       FetchError
	// exactTags stops the version of a chart in a registry from being read as a range.
	exactTags bool
}

func (g *fetchState) addProblem(u Use, at *field.Path, err error) {
	if err == nil {
		return
	}
	p := u.problem(at, err)
	if !slices.ContainsFunc(g.failure.Problems, func(known input.Problem) bool { return known.String() == p.String() }) {
		g.failure.Problems = append(g.failure.Problems, p)
	}
	g.failure.Temporary = g.failure.Temporary && isA[temporaryError](err)
}

func (g *fetchState) addText(ctx context.Context, u Use, from ValuesReference) error {
	origin, err := u.origin(from)
	if err != nil || g.failed[origin.String()] {
		return err
	}
	if _, isRead := g.found.text(origin); !isRead {
		text, isPinned := g.pinned.text(origin)
		if !isPinned {
			if text, err = readText(ctx, g.hub, origin); err != nil {
				g.failed[origin.String()] = true
				return err
			}
		}
		g.found.Texts[origin.String()] = text
	}
	// Return an error for values that are missing or invalid. If they were pinned, fixing them would have no effect.
	_, err = g.found.valuesFrom(u, from)
	return err
}

func (g *fetchState) addArchive(ctx context.Context, u Use) {
	if local := cmp.Or(g.fetcher.Local[u.Component], g.pinned.Archives[localKey(u.Component)]); local != nil {
		g.found.Archives[localKey(u.Component)] = local
		return
	}
	key, path := u.Properties.Chart.key(), u.Path.Child("chart")
	if known := cmp.Or(g.found.Archives[key], g.pinned.Archives[key]); known != nil {
		g.found.Archives[key] = known
		return
	} else if g.failed[key] {
		return
	}
	g.failed[key] = true
	at, problems := u.Properties.Chart.locate(path)
	if len(problems) > 0 {
		g.failure = FetchError{Problems: append(g.failure.Problems, problems...)}
		return
	}
	at.exactTag = g.exactTags
	credentials, err := readCredentials(ctx, g.hub, u, at.url)
	if err != nil {
		g.addProblem(u, path.Child("auth", "secretRef"), err)
		return
	}
	archive, err := g.fetcher.fetchShared(ctx, key, at, credentials)
	if err != nil {
		g.addProblem(u, path, fmt.Errorf("cannot fetch %s: %w", at, err))
		return
	}
	g.found.Archives[key], g.failed[key] = archive, false
}

// fetchShared fetches a chart, or waits for a running fetch of the same chart with the same Secret.
func (f *Fetcher) fetchShared(ctx context.Context, key string, at location, c credentials) (*Archive, error) {
	if ctx.Err() != nil {
		return nil, errTimeout
	}
	flight := f.flights.DoChan(fmt.Sprintf("%q %q %q %t", c.secret, c.fingerprint, key, at.exactTag), func() (_ any, err error) {
		// Nothing else recovers a panic in this goroutine, and the chart is untrusted input.
		defer func() {
			if cause := recover(); cause != nil {
				err = invalidChart(fmt.Errorf("%v", cause))
			}
		}()
		// Other callers may be waiting, so the fetch continues if the caller that started it gives up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.timeout())
		defer cancel()
		return f.fetch(ctx, at, c)
	})
	select {
	case result := <-flight:
		archive, _ := result.Val.(*Archive)
		return archive, result.Err
	case <-ctx.Done():
		return nil, errTimeout
	}
}

func (f *Fetcher) fetch(ctx context.Context, at location, c credentials) (*Archive, error) {
	blocked := f.blocked
	if blocked == nil {
		blocked = metadataRanges
	}
	connection := connect(at.url, c, &f.cache, blocked)
	defer connection.close()
	switch {
	case at.url.Scheme == schemeOCI:
		return connection.fromRegistry(ctx, at)
	case at.chart != "":
		return connection.fromRepository(ctx, at)
	}
	return connection.fromURL(ctx, at.url, "")
}
