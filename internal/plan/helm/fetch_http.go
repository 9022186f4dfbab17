package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const maxIndexSize = 32 << 20

// An indexEntry is one version of a chart in a repository's index.
type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

func (e indexEntry) size() int {
	const overhead = 128
	return overhead + len(e.Version) + len(e.Digest) + len(strings.Join(e.URLs, ""))
}

// fromRepository looks a chart up in the index of an HTTP repository, and fetches it.
func (c *connection) fromRepository(ctx context.Context, at location) (*Archive, error) {
	indexURL := at.url.JoinPath("index.yaml")
	index, err := c.download(ctx, download{
		url: indexURL, part: at.chart, limit: maxIndexSize,
		tooLarge: fmt.Errorf("it is larger than the limit of %d MiB; give the URL of the chart's archive as source", maxIndexSize>>20),
		parse:    func(data []byte) (cacheEntry, error) { return parseIndex(data, at.chart) },
	})
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	var versions []string
	for _, release := range index.releases {
		versions = append(versions, release.Version)
	}
	version, err := chooseVersion(versions, at.version)
	if err != nil {
		return nil, err
	}
	release := index.releases[slices.Index(versions, version)]
	address, err := indexURL.Parse(cmp.Or(release.URLs...))
	if err != nil || len(release.URLs) == 0 || !slices.Contains([]string{"https", "http", schemeOCI}, address.Scheme) {
		return nil, fmt.Errorf("index.yaml has no https://, http:// or oci:// URL for version %s; make it again with helm repo index", version)
	}
	if address.Scheme == schemeOCI {
		return c.followToRegistry(ctx, address, version)
	}
	if origin(address) == origin(at.url) {
		address.RawQuery = cmp.Or(address.RawQuery, at.url.RawQuery)
	}
	archive, err := c.fromURL(ctx, address, release.Digest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", withoutQuery(address), err)
	}
	return archive, nil
}

// followToRegistry fetches a chart that an index lists in an OCI registry.
func (c *connection) followToRegistry(ctx context.Context, address *url.URL, version string) (*Archive, error) {
	at, err := inRegistry(address, "")
	if err != nil {
		return nil, fmt.Errorf("index.yaml has a wrong URL for version %s: %w", version, err)
	}
	if at.version == latest {
		at.version = version
	}
	allowed := c.credentials
	if at.url.Host != c.server.Host {
		allowed = allowed.forOtherHosts()
	}
	registry := connect(at.url, allowed, c.cache, c.blocked)
	defer registry.close()
	archive, err := registry.fromRegistry(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.url, err)
	}
	return archive, nil
}

// parsingIndex allows only one index to be parsed at a time, because parsing takes ten times its size in memory.
var parsingIndex sync.Mutex

// parseIndex decodes only one chart's entries, so that a problem in another chart's entries does no harm.
func parseIndex(data []byte, chart string) (cacheEntry, error) {
	parsingIndex.Lock()
	defer parsingIndex.Unlock()
	var index struct {
		Entries map[string]yaml.Node `yaml:"entries"`
	}
	if yaml.Unmarshal(data, &index) != nil || index.Entries == nil {
		return cacheEntry{}, errors.New("it is not the index of a Helm repository; correct repoURL")
	}
	node, found := index.Entries[chart]
	if !found {
		return cacheEntry{}, fmt.Errorf("it has no chart %q%s", chart, input.Suggest(chart, slices.Sorted(maps.Keys(index.Entries))))
	}
	var entry cacheEntry
	if node.Decode(&entry.releases) != nil {
		return cacheEntry{}, fmt.Errorf("line %d: the chart's versions are not as Helm writes them; make the file again with helm repo index", node.Line)
	}
	return entry, nil
}

// fromURL fetches an archive. digest is the one that an index lists for it, or "".
func (c *connection) fromURL(ctx context.Context, address *url.URL, digest string) (*Archive, error) {
	if digest != "" {
		digest = "sha256:" + strings.TrimPrefix(strings.ToLower(digest), "sha256:")
	}
	entry, err := c.download(ctx, download{
		url: address, part: digest, immutable: digest != "", compressed: true, limit: MaxArchiveSize, tooLarge: errArchiveSize,
		parse: func(data []byte) (cacheEntry, error) {
			archive, err := NewArchive(data)
			if err == nil && digest != "" && archive.Digest != digest {
				err = errors.New("its digest is not the one in index.yaml; if the archive was replaced on purpose, run helm repo index again")
			}
			return cacheEntry{archive: archive}, err
		},
	})
	return entry.archive, err
}

// A download describes a file to fetch, and how to parse it.
type download struct {
	url *url.URL
	// part is the last part of the file's cache key.
	part string
	// immutable is set if a cached copy can be used without asking the server.
	immutable  bool
	compressed bool
	limit      int64
	tooLarge   error
	parse      func([]byte) (cacheEntry, error)
}

func (c *connection) download(ctx context.Context, d download) (cacheEntry, error) {
	key := c.cacheKey(d.url, d.part)
	cached, isCached := c.cache.get(key)
	if isCached && d.immutable {
		return cached, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url.String(), nil)
	if err != nil {
		return cacheEntry{}, c.explain(err)
	}
	if cached.etag != "" {
		request.Header.Set("If-None-Match", cached.etag)
	}
	if d.compressed {
		// Some servers report an archive's own gzip as a Content-Encoding, which Go would then decompress.
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := (&http.Client{Transport: c}).Do(request)
	if err != nil {
		return cacheEntry{}, c.explain(err)
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotModified && isCached:
		return cached, nil
	case response.StatusCode != http.StatusOK:
		return cacheEntry{}, c.explainStatus(response.StatusCode)
	case response.ContentLength > d.limit:
		return cacheEntry{}, d.tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, d.limit+1))
	if err != nil {
		return cacheEntry{}, c.explain(err)
	} else if int64(len(data)) > d.limit {
		return cacheEntry{}, d.tooLarge
	}
	entry, err := d.parse(data)
	if err != nil {
		return cacheEntry{}, err
	}
	if entry.etag = response.Header.Get("ETag"); entry.etag != "" || d.immutable {
		c.cache.put(key, entry)
	}
	return entry, nil
}
