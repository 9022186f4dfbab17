package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	clustersAtOnce = 32
	// maxExportedCRDs leaves room for the other content, and for quoting, within the 16 MiB limit on a file.
	maxExportedCRDs = 12 << 20
)

// LiveCRDs reads CRDs from a hub's clusters for a preview, with the caller's credentials. It reads only the CRDs that
// are requested, and is not safe for concurrent use.
type LiveCRDs struct {
	hub        *rest.Config
	registered map[string]bool
	warn       func(format string, args ...any)

	expected []string
	results  map[crdKey]crdResult
	// parsed is keyed by digest, so that clusters with equal CRDs share their validation results.
	parsed map[string]*schemas.CRD
}

type crdKey struct {
	cluster string
	kind    schema.GroupKind
}

type crdResult struct {
	crd *schemas.CRD
	err error
}

// NewLiveCRDs returns a reader for the clusters of an inventory. It sends no request until a CRD is needed.
func NewLiveCRDs(hub *rest.Config, inventory fleet.Inventory, warn func(format string, args ...any)) *LiveCRDs {
	l := &LiveCRDs{hub: hub, warn: warn, registered: map[string]bool{}, results: map[crdKey]crdResult{}, parsed: map[string]*schemas.CRD{}}
	for _, cluster := range inventory.Clusters {
		l.registered[cluster.Name] = true
	}
	return l
}

// Expect implements schemas.Source.
func (l *LiveCRDs) Expect(clusters []string) { l.expected = clusters }

// ForOverrides implements schemas.Source.
func (l *LiveCRDs) ForOverrides(ctx context.Context, cluster string, kind schema.GroupVersionKind) (*schemas.CRD, error) {
	answer := l.get(ctx, cluster, kind.GroupKind())
	if answer.crd != nil && kind.Version != "" && !slices.Contains(answer.crd.Served(), kind.Version) {
		return nil, schemas.ErrNotServed
	}
	return answer.crd, answer.err
}

// ForChecks implements schemas.Source.
func (l *LiveCRDs) ForChecks(ctx context.Context, cluster string, kind schema.GroupKind) *schemas.CRD {
	return l.get(ctx, cluster, kind).crd
}

// get returns a cluster's CRD for a kind. It reads that CRD from all expected clusters in parallel, and caches the
// results. The result is empty for a cluster that the Application has not created yet.
func (l *LiveCRDs) get(ctx context.Context, cluster string, kind schema.GroupKind) crdResult {
	if answer, asked := l.results[crdKey{cluster, kind}]; asked || !l.registered[cluster] {
		return answer
	}
	clusters := []string{cluster}
	if slices.Contains(l.expected, cluster) {
		clusters = slices.DeleteFunc(slices.Clone(l.expected), func(name string) bool {
			_, asked := l.results[crdKey{name, kind}]
			return asked || !l.registered[name]
		})
	}
	read := func(server schemas.Cluster) (*schemas.Definition, error) {
		return server.Read(ctx, kind.WithVersion(""))
	}
	failures := readClusters(l.hub, clusters, read, func(name string, d *schemas.Definition, err error) {
		l.results[crdKey{name, kind}] = crdResult{l.parse(d), err}
	})
	if failures != "" {
		l.warn("the CRD of %s cannot be read on %s", kind, failures)
	}
	return l.results[crdKey{cluster, kind}]
}

func (l *LiveCRDs) parse(d *schemas.Definition) *schemas.CRD {
	if d == nil {
		return nil
	}
	digest := d.Digest()
	if l.parsed[digest] == nil {
		l.parsed[digest] = schemas.New(*d)
	}
	return l.parsed[digest]
}

// readClusters calls read for many clusters in parallel, and passes the results to take one at a time. It returns a
// message that says which clusters could not be read and why, or "" if all could.
func readClusters[T any](hub *rest.Config, clusters []string, read func(schemas.Cluster) (T, error), take func(cluster string, answer T, err error)) string {
	var group errgroup.Group
	var mu sync.Mutex
	failures := map[string]error{}
	group.SetLimit(clustersAtOnce)
	for _, cluster := range clusters {
		group.Go(func() error {
			var answer T
			server, err := schemas.Connect(gateway.Config(hub, cluster))
			if err == nil {
				answer, err = read(server)
			}
			mu.Lock()
			defer mu.Unlock()
			if take(cluster, answer, err); err != nil && !errors.Is(err, schemas.ErrNotServed) {
				failures[cluster] = err
			}
			return nil
		})
	}
	_ = group.Wait() // No goroutine returns an error.
	if len(failures) == 0 {
		return ""
	}
	names := slices.Sorted(maps.Keys(failures))
	return fmt.Sprintf("%s: %v", input.AbbreviateList(names), failures[names[0]])
}

// ExportCRDs returns the wanted CRDs of an inventory's clusters, to be written to an inventory file.
func ExportCRDs(ctx context.Context, inventory fleet.Inventory, wanted func(schemas.Definition) bool) ([]schemas.Bundle, error) {
	only := func(all []schemas.Definition) []schemas.Definition {
		return slices.DeleteFunc(slices.Clone(all), func(d schemas.Definition) bool { return !wanted(d) })
	}
	var bundler schemas.Bundler
	clusters := inventory.Fleet().Names()
	switch crds := inventory.CRDs.(type) {
	case *schemas.FileSource:
		for _, cluster := range clusters {
			bundler.Add(cluster, only(crds.Of(cluster)))
		}
	case *LiveCRDs:
		list := func(server schemas.Cluster) ([]schemas.Definition, error) { return server.List(ctx) }
		if failures := readClusters(crds.hub, clusters, list, func(cluster string, all []schemas.Definition, _ error) { bundler.Add(cluster, only(all)) }); failures != "" {
			crds.warn("CRDs are left out for %s", failures)
		}
	}
	if size := bundler.Size(); size > maxExportedCRDs {
		return nil, fmt.Errorf("the clusters' CRDs take %d MiB, which is more than an inventory file can hold", size>>20)
	}
	return bundler.Bundles(len(clusters)), ctx.Err()
}
