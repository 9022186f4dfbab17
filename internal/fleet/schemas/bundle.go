package schemas

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Bundle is a group of CRDs that the same clusters have, as listed in an inventory file.
type Bundle struct {
	// Clusters is empty if every cluster has the CRDs.
	Clusters []string     `json:"clusters,omitempty"`
	Kinds    []Definition `json:"kinds"`
}

// A Bundler collects the CRDs of a fleet, and stores each distinct CRD once.
type Bundler struct {
	definitions map[string]Definition
	// clusters maps the digest of a definition to the clusters that have it.
	clusters map[string][]string
}

// Add records that a cluster has some CRDs.
func (b *Bundler) Add(cluster string, definitions []Definition) {
	if b.definitions == nil {
		b.definitions, b.clusters = map[string]Definition{}, map[string][]string{}
	}
	for _, d := range definitions {
		digest := d.Digest()
		b.definitions[digest], b.clusters[digest] = d, append(b.clusters[digest], cluster)
	}
}

// Size returns the total size of the schemas in bytes.
func (b *Bundler) Size() (size int) {
	for _, d := range b.definitions {
		for _, text := range d.Versions {
			size += len(text)
		}
	}
	return size
}

// Bundles groups the added CRDs by the clusters that have them, in a fixed order. fleetSize is the total
// number of clusters.
func (b *Bundler) Bundles(fleetSize int) []Bundle {
	byClusters := map[string]Bundle{}
	for digest, clusters := range b.clusters {
		if slices.Sort(clusters); len(clusters) == fleetSize {
			clusters = nil
		}
		key := strings.Join(clusters, " ")
		byClusters[key] = Bundle{clusters, append(byClusters[key].Kinds, b.definitions[digest])}
	}
	var bundles []Bundle
	for _, key := range slices.Sorted(maps.Keys(byClusters)) {
		slices.SortFunc(byClusters[key].Kinds, func(a, b Definition) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
		bundles = append(bundles, byClusters[key])
	}
	return bundles
}

// FileSource is a Source for the CRDs in an inventory file. Its zero value has no CRDs.
type FileSource struct {
	byKind map[schema.GroupKind][]listedCRD
}

type listedCRD struct {
	*CRD
	definition Definition
	// clusters is empty if every cluster has the CRD.
	clusters map[string]bool
}

// Add adds a bundle. If two bundles define the same kind for a cluster, the later one is used.
func (l *FileSource) Add(bundle Bundle) {
	if l.byKind == nil {
		l.byKind = map[schema.GroupKind][]listedCRD{}
	}
	clusters := map[string]bool{}
	for _, name := range bundle.Clusters {
		clusters[name] = true
	}
	for _, d := range bundle.Kinds {
		crd := New(d)
		l.byKind[crd.GroupKind] = append(l.byKind[crd.GroupKind], listedCRD{crd, d, clusters})
	}
}

// Of returns the definitions that are listed for a cluster.
func (l *FileSource) Of(cluster string) (definitions []Definition) {
	for kind := range l.byKind {
		if listed := l.find(cluster, kind); listed.CRD != nil {
			definitions = append(definitions, listed.definition)
		}
	}
	return definitions
}

// Expect implements Source.
func (*FileSource) Expect([]string) {}

// ForOverrides implements Source.
func (l *FileSource) ForOverrides(ctx context.Context, cluster string, kind schema.GroupVersionKind) (*CRD, error) {
	return l.ForChecks(ctx, cluster, kind.GroupKind()), nil
}

// ForChecks implements Source.
func (l *FileSource) ForChecks(_ context.Context, cluster string, kind schema.GroupKind) *CRD {
	return l.find(cluster, kind).CRD
}

func (l *FileSource) find(cluster string, kind schema.GroupKind) listedCRD {
	for _, listed := range slices.Backward(l.byKind[kind]) {
		if len(listed.clusters) == 0 || listed.clusters[cluster] {
			return listed
		}
	}
	return listedCRD{}
}
