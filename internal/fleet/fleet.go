// Package clusterset knows which clusters there are, which sets they belong
// to, and which of them a topology selects.
package fleet

import (
	"maps"
	"slices"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// Hub is KubeVela's name for the cluster that it runs on.
const Hub = "local"

// A Cluster is what selection and rendering know about a registered cluster.
type Cluster struct {
	Name    string
	Labels  map[string]string
	Version velatypes.ClusterVersion
	// Sets is sorted, and filled in by NewFleet.
	Sets []string
}

// In reports whether the cluster belongs to a set.
func (c Cluster) In(set string) bool { return slices.Contains(c.Sets, set) }

// A Fleet is the hub, every registered cluster, and their sets.
type Fleet struct {
	// CRDs has the clusters' custom kinds. It is nil if none is known.
	CRDs schemas.Source

	clusters map[string]Cluster
	// members has a key for every set that has a member or an object.
	members map[string][]string
	// selectorErrors holds why a ClusterSet's selector cannot be used.
	selectorErrors map[string]error
	sets           []v1alpha1.ClusterSet
}

// New works out set membership. Of two clusters with one name, the later counts.
func New(clusters []Cluster, sets []v1alpha1.ClusterSet) Fleet {
	f := Fleet{clusters: map[string]Cluster{}, members: map[string][]string{}, selectorErrors: map[string]error{}, sets: sets}
	for _, c := range clusters {
		f.clusters[c.Name] = c
	}
	selectors := make([]labels.Selector, len(sets))
	for i, set := range sets {
		f.members[set.Name] = nil
		selector, err := metav1.LabelSelectorAsSelector(set.Spec.ClusterSelector)
		if err != nil {
			f.selectorErrors[set.Name], selector = err, labels.Nothing()
		}
		selectors[i] = selector
	}
	for _, name := range f.Names() {
		c := f.clusters[name]
		c.Sets = nil
		if set := c.Labels[v1alpha1.LabelClusterSet]; set != "" {
			c.Sets = append(c.Sets, set)
		}
		for i, set := range sets {
			if slices.Contains(set.Spec.Clusters, name) || name != Hub && selectors[i].Matches(labels.Set(c.Labels)) {
				c.Sets = append(c.Sets, set.Name)
			}
		}
		slices.Sort(c.Sets)
		c.Sets = slices.Compact(c.Sets)
		for _, set := range c.Sets {
			f.members[set] = append(f.members[set], name)
		}
		f.clusters[name] = c
	}
	return f
}

// Get returns the cluster of that name.
func (f Fleet) Get(name string) (Cluster, bool) {
	c, ok := f.clusters[name]
	return c, ok
}

// Names lists every cluster, sorted.
func (f Fleet) Names() []string { return slices.Sorted(maps.Keys(f.clusters)) }

// SetNames lists every set that has a member or an object, sorted.
func (f Fleet) SetNames() []string { return slices.Sorted(maps.Keys(f.members)) }

// HasSet reports whether a set has a member or an object.
func (f Fleet) HasSet(name string) bool {
	_, ok := f.members[name]
	return ok
}

// SetError says why the members of a set cannot be known, if they cannot.
func (f Fleet) SetError(name string) error { return f.selectorErrors[name] }
