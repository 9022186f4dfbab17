package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func TestFetchChoosesAVersion(t *testing.T) {
	s := newChartServer(t)
	digests := map[string]string{}
	for _, version := range []string{"1.2.0", "1.10.0", "1.9.0", "v1.9.5", "2.0.0+build.7", "3.0.0-rc.1"} {
		digests[version] = s.publish(t, version, packed(t, version))
	}
	s.push(t, "20261231", "application/tar+gzip", packed(t, "0.0.1"))
	registry, repository := fmt.Sprintf("oci://%s/charts", s.host()), s.URL+"/charts/"

	for asked, want := range map[string]string{
		"": "2.0.0+build.7", "latest": "2.0.0+build.7", "1.2.0": "1.2.0", "1.x": "1.10.0", "1.9": "v1.9.5", "1.9.5": "v1.9.5",
		"~1.2": "1.2.0", ">=1.0.0 <1.9.0": "1.2.0", "2.0.0+build.7": "2.0.0+build.7", ">=3.0.0-0": "3.0.0-rc.1",
	} {
		for _, chart := range []string{
			fmt.Sprintf("source: %q", registry+"/web"),
			fmt.Sprintf("source: web, repoURL: %q", registry),
			fmt.Sprintf("source: web, repoURL: %q", repository),
		} {
			if got := mustFetchChart(t, &Fetcher{}, nil, fmt.Sprintf("%s, version: %q", chart, asked)); got.Version != want || got.Name != "web" {
				t.Errorf("%s at %q: got %s %s, want web %s", chart, asked, got.Name, got.Version, want)
			}
		}
	}

	s.push(t, "latest", "application/tar+gzip", packed(t, "0.5.0"))
	for chart, want := range map[string]string{
		`source: "%s/web"`:                                            "0.5.0",
		`source: "%s/web", version: "20261231"`:                       "0.0.1",
		`source: "%s/web:1.9.0"`:                                      "1.9.0",
		`source: "%s/web@` + digests["1.2.0"] + `"`:                   "1.2.0",
		`source: "%s/web", version: "1.9.0@` + digests["1.2.0"] + `"`: "1.2.0",
	} {
		if got := mustFetchChart(t, &Fetcher{}, nil, fmt.Sprintf(chart, registry)); got.Version != want {
			t.Errorf("%s: got %s, want %s", chart, got.Version, want)
		}
	}
}

func TestAChartIsDownloadedOnce(t *testing.T) {
	eachSource(t, newChartServer, func(t *testing.T, s *chartServer, chart string) {
		var uses []Use
		for i := range 200 {
			u := fetchUse(t, fmt.Sprintf("chart: {%s}, values: {n: %d}", chart, i))
			u.TargetNamespace = "shop-" + strconv.Itoa(i)
			uses = append(uses, u)
		}
		var f Fetcher
		var revisions sync.WaitGroup
		fetch := func() {
			if sources, err := f.Fetch(t.Context(), nil, uses, nil); err != nil || len(sources.Archives) != 1 {
				t.Errorf("got %v, %v", sources, err)
			}
		}
		for range 8 {
			revisions.Go(fetch)
		}
		revisions.Wait()
		fetch()
		s.locked(func() {
			if s.downloads != 1 {
				t.Errorf("downloaded %d times", s.downloads)
			}
		})
	})
}

func TestAMovedTagChangesOnlyANewRevision(t *testing.T) {
	eachSource(t, newChartServer, func(t *testing.T, s *chartServer, chart string) {
		var f Fetcher
		uses := []Use{fetchUse(t, "chart: {"+chart+"}")}
		first, err := f.Fetch(t.Context(), nil, uses, nil)
		if err != nil {
			t.Fatal(err)
		}
		stored, _ := json.Marshal(first)
		var pinned Sources
		if err := json.Unmarshal(stored, &pinned); err != nil {
			t.Fatal(err)
		}
		moved := packed(t, "1.0.0", "values.yaml", "moved: true")
		s.publish(t, "1.0.0", moved)

		s.locked(func() { s.requests = 0 })
		again, err := (&Fetcher{}).Fetch(t.Context(), nil, uses, &pinned)
		if diff := cmp.Diff(first, again); err != nil || diff != "" {
			t.Errorf("the pinned revision changed: %v\n%s", err, diff)
		}
		s.locked(func() {
			if s.requests > 0 {
				t.Errorf("a pinned revision made %d requests", s.requests)
			}
		})
		if got := mustFetchChart(t, &f, nil, chart); got.Digest != digestOf(moved) {
			t.Error("a new revision got the old chart")
		}
	})
}

func TestALocalChartIsNotFetched(t *testing.T) {
	s := newChartServer(t)
	local, err := NewArchive(packed(t, "9.0.0"))
	if err != nil {
		t.Fatal(err)
	}
	got := mustFetchChart(t, &Fetcher{Local: map[string]*Archive{"front": local}}, nil, s.references()["Registry"]+", auth: {secretRef: {name: none}}")
	if got != local || s.requests > 0 {
		t.Errorf("got version %s after %d requests", got.Version, s.requests)
	}
}

func TestFailuresOfAnyServer(t *testing.T) {
	status := func(code int) func(http.ResponseWriter, *http.Request) bool {
		return func(w http.ResponseWriter, _ *http.Request) bool {
			http.Error(w, testPassword, code)
			return true
		}
	}
	for name, c := range map[string]struct {
		answer    func(http.ResponseWriter, *http.Request) bool
		timeout   time.Duration
		temporary bool
		want      string
	}{
		"Outage":    {answer: status(http.StatusServiceUnavailable), temporary: true, want: "answered 503 Service Unavailable"},
		"Throttled": {answer: status(http.StatusTooManyRequests), temporary: true, want: "answered 429"},
		"Missing":   {answer: status(http.StatusNotFound), want: "answered 404 Not Found; check the address"},
		"Private":   {answer: status(http.StatusForbidden), want: "name a Secret in auth.secretRef"},
		"Hung": {timeout: 200 * time.Millisecond, temporary: true, want: "did not finish in time", answer: func(_ http.ResponseWriter, r *http.Request) bool {
			<-r.Context().Done()
			return true
		}},
		"CutOff": {temporary: true, want: "closed the connection early", answer: func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Content-Length", "100")
			return r.URL.Path != "/v2/"
		}},
		"Endless": {want: "than the limit of", answer: func(w http.ResponseWriter, r *http.Request) bool {
			for chunk := make([]byte, 1<<16); r.URL.Path != "/v2/"; {
				if _, err := w.Write(chunk); err != nil {
					break
				}
			}
			return true
		}},
		"RedirectToAFile": {temporary: true, want: `unsupported protocol scheme "file"`, answer: func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path != "/v2/" {
				http.Redirect(w, r, "file:///web.tgz?signature="+testPassword, http.StatusFound)
			}
			return true
		}},
	} {
		t.Run(name, func(t *testing.T) {
			eachSource(t, newChartServer, func(t *testing.T, s *chartServer, chart string) {
				f := &Fetcher{Timeout: c.timeout}
				s.answer(c.answer)
				_, err := fetchChart(t, f, nil, chart)
				wantFetchError(t, err, c.temporary, c.want)
				if c.timeout == 0 {
					s.answer(nil)
					mustFetchChart(t, f, nil, chart) // A failure is not cached.
				}
			})
		})
	}
}

func TestFailuresOfOneSource(t *testing.T) {
	s := newChartServer(t)
	s.publish(t, "1.0.0", packed(t, "1.0.0"))
	s.publish(t, "1.1.0", packed(t, "1.1.0", "values.yaml", "a: 1\nb: c: d\n"))
	noise := make([]byte, MaxArchiveSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	s.publish(t, "1.2.0", noise)
	s.push(t, "image", types.OCILayer, packed(t, "1.0.0"))
	s.list(indexEntry{Version: "1.3.0", Digest: strings.Repeat("0", 64), URLs: []string{"web-1.0.0.tgz"}})
	s.list(indexEntry{Version: "1.4.0", URLs: []string{"file:///web.tgz"}})
	s.files["/site/index.yaml"] = []byte("<html>" + testPassword)

	for chart, want := range map[string]string{
		`source: "oci://HOST/charts/web", version: 2.x`:              "no such version; set chart.version to one of 1.2.0, 1.1.0, 1.0.0",
		`source: "oci://HOST/charts/web", version: nightly`:          "no such version",
		`source: "oci://HOST/charts/wbe"`:                            "answered 404",
		`source: "oci://HOST/charts/web:image"`:                      "not a Helm chart",
		`source: "oci://HOST/charts/web:1.1.0"`:                      "values.yaml:2: mapping values are not allowed",
		`source: "oci://HOST/charts/web:1.2.0"`:                      "larger than the limit of 5 MiB",
		`source: wbe, repoURL: "http://HOST/charts"`:                 `no chart "wbe"; did you mean "web"?`,
		`source: broken, repoURL: "http://HOST/charts"`:              "index.yaml: line 3:",
		`source: web, repoURL: "http://HOST/site"`:                   "not the index of a Helm repository",
		`source: web, repoURL: "http://HOST/charts", version: 7.0.0`: "no such version",
		`source: web, repoURL: "http://HOST/charts", version: 1.2.0`: "larger than the limit of 5 MiB",
		`source: web, repoURL: "http://HOST/charts", version: 1.3.0`: "digest is not the one in index.yaml",
		`source: web, repoURL: "http://HOST/charts", version: 1.4.0`: "no https://, http:// or oci:// URL for version 1.4.0",
		`source: "http://HOST/site/index.yaml?key=open-sesame"`:      "not a whole chart archive",
		`source: "https://HOST/charts/web-1.0.0.tgz"`:                "does not use TLS",
	} {
		_, err := fetchChart(t, &Fetcher{}, nil, strings.ReplaceAll(chart, "HOST", s.host()))
		t.Run(want, func(t *testing.T) { wantFetchError(t, err, false, want) })
	}
}

func TestAnIndexMayPointAtARegistry(t *testing.T) {
	s := newChartServer(t)
	s.publish(t, "1.0.0", packed(t, "1.0.0"))
	s.list(indexEntry{Version: "1.0.0", URLs: []string{"oci://" + s.host() + "/charts/web:1.0.0"}})
	delete(s.files, "/charts/web-1.0.0.tgz")
	if got := mustFetchChart(t, &Fetcher{}, nil, s.references()["Repository"]); got.Version != "1.0.0" {
		t.Errorf("got version %s", got.Version)
	}
}

func TestAFetchOutlivesTheCallerThatStartedIt(t *testing.T) {
	s := newChartServer(t)
	s.publish(t, "1.0.0", packed(t, "1.0.0"))
	ctx, cancel := context.WithCancel(t.Context())
	gaveUp := make(chan struct{})
	s.answer(func(http.ResponseWriter, *http.Request) bool {
		cancel()
		<-gaveUp
		return false
	})
	var f Fetcher
	chart := s.references()["Archive"]
	_, err := f.Fetch(ctx, nil, []Use{fetchUse(t, "chart: {"+chart+"}")}, nil)
	close(gaveUp)
	wantFetchError(t, err, true, "did not finish in time")
	mustFetchChart(t, &f, nil, chart)
	s.locked(func() {
		if s.downloads != 1 {
			t.Errorf("downloaded %d times", s.downloads)
		}
	})
}

func TestTheCacheDropsTheLeastRecentlyUsedEntry(t *testing.T) {
	var c cache
	entry := cacheEntry{archive: &Archive{Data: make([]byte, MaxArchiveSize)}}
	key := func(i int) cacheKey { return cacheKey{url: strconv.Itoa(i)} }
	for i := range 40 {
		c.put(key(0), entry)
		c.put(key(i), entry)
	}
	_, hasBusy := c.get(key(0))
	_, hasOld := c.get(key(1))
	if fits := maxCacheSize / entry.size(); !hasBusy || hasOld || c.entries.Len() != fits || c.size != fits*entry.size() {
		t.Errorf("has the busy entry: %t; has the old one: %t; %d entries of %d bytes", hasBusy, hasOld, c.entries.Len(), c.size)
	}
}
