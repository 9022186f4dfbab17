package helm

import (
	"context"
	"errors"
	"maps"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// KubeVela's webhook fetches the chart of each component as it is written, before any override. It accepts fewer ways
// to refer to a chart than Flotilla does.

var errNeedsTag = errors.New("KubeVela's webhook needs a tag that the registry has, or a digest; set chart.version to one, and put a range in an override")

// FetchAsKubeVela returns the chart that KubeVela's webhook gets for a use, or the reason why it gets none. It reuses
// archives from fetched where it can.
func (f *Fetcher) FetchAsKubeVela(ctx context.Context, hub client.Reader, u Use, fetched *Sources) (*Archive, input.Problems) {
	reference, path := u.Properties.Chart, u.Path.Child("chart")
	at, problems := reference.locate(path)
	if len(problems) > 0 {
		return nil, problems
	}
	if child, err := reference.refusedByKubeVela(at); err != nil {
		return nil, input.Problems{u.problem(path.Child(child), err)}
	}
	pinned := &Sources{}
	if fetched != nil {
		pinned.Archives = maps.Clone(fetched.Archives)
	}
	if at.url.Scheme == schemeOCI {
		delete(pinned.Archives, reference.key()) // Flotilla may have resolved the version as a range.
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout())
	defer cancel()
	g := fetchState{fetcher: f, hub: hub, pinned: pinned, found: &Sources{Archives: map[string]*Archive{}}, failed: map[string]bool{}, exactTags: true}
	if g.addArchive(ctx, u); len(g.failure.Problems) > 0 {
		return nil, g.failure.Problems
	}
	return g.found.Archive(u)
}

// refusedByKubeVela returns the field that KubeVela refuses whatever the server has, and the reason.
func (c ChartReference) refusedByKubeVela(at location) (field string, _ error) {
	inSource := strings.ContainsAny(c.Source[strings.LastIndex(c.Source, "/")+1:], ":@")
	switch {
	case at.chart != "" && c.Version == latest:
		return "version", errors.New("KubeVela's webhook does not know latest in a repository; leave version out, which means the same")
	case at.url.Scheme != schemeOCI:
		return "", nil
	case !strings.Contains(c.Source, "://"):
		return "repoURL", errors.New("KubeVela's webhook takes no registry here; remove repoURL, and set source to " + at.url.String())
	case inSource && c.Version != "":
		return "version", errors.New("KubeVela's webhook takes a tag or a digest in source or in version, but not in both; remove one")
	case !inSource && c.Version == "", strings.HasSuffix(at.version, ".x"), !digestPattern.MatchString(at.version) && !tagPattern.MatchString(tagOf(at.version)):
		return "version", errNeedsTag
	}
	return "", nil
}
