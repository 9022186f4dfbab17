package helm

import (
	"sync"

	"k8s.io/utils/lru"
)

const maxCacheSize = 64 << 20

// A cacheKey includes the credentials, so that nobody gets a chart that only someone else's credentials can fetch.
type cacheKey struct {
	credentials, url string
	// part is a digest, or the name of a chart in an index.
	part string
}

// A cacheEntry is an archive, or the versions of one chart in an index.
type cacheEntry struct {
	archive  *Archive
	releases []indexEntry
	// etag is used to ask the server whether the entry is still current.
	etag string
}

func (e cacheEntry) size() int {
	const overhead = 1 << 10
	size := overhead + len(e.etag)
	if e.archive != nil {
		size += len(e.archive.Data)
	}
	for _, release := range e.releases {
		size += release.size()
	}
	return size
}

// A cache drops its least recently used entries to stay within maxCacheSize.
type cache struct {
	mu      sync.Mutex
	entries *lru.Cache
	size    int
}

func (c *cache) get(key cacheKey) (cacheEntry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries != nil {
		if entry, found := c.entries.Get(key); found {
			return entry.(cacheEntry), true
		}
	}
	return cacheEntry{}, false
}

func (c *cache) put(key cacheKey, entry cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = lru.NewWithEvictionFunc(0, func(_ lru.Key, dropped any) { c.size -= dropped.(cacheEntry).size() })
	}
	c.entries.Remove(key)
	c.entries.Add(key, entry)
	for c.size += entry.size(); c.size > maxCacheSize; {
		c.entries.RemoveOldest()
	}
}
