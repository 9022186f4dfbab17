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

// A Cluster is the information about a registered cluster that selection and rendering need.
type Cluster struct {
	Name    string
	Labels  map[string]string
	Version velatypes.ClusterVersion
	// Sets is sorted. New fills it in.
	Sets []string
}

// In reports whether the cluster belongs to a set.
func (c Cluster) In(set string) bool { return slices.Contains(c.Sets, set) }

// IsPreview reports whether the cluster belongs to a PreviewEnvironment.
func (c Cluster) IsPreview() bool { return c.Labels[v1alpha1.LabelPreview] != "" }

// A Fleet is the hub, every registered cluster, and their sets.
type Fleet struct {
	// CRDs provides the clusters' custom kinds. It is nil if none are known.
	CRDs schemas.Source

	clusters map[string]Cluster
	// members maps sets to their clusters. It has a key for every set that has a member or a ClusterSet object.
	members map[string][]string
	// selectorErrors has the error of each ClusterSet whose selector is invalid.
	selectorErrors map[string]error
	sets           []v1alpha1.ClusterSet
}

// New computes the members of each set. If two clusters have the same name, the later one is used.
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
		if c.Sets = nil; c.IsPreview() {
			f.clusters[name] = c
			continue
		}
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

// Members returns the clusters of a set, sorted by name.
func (f Fleet) Members(set string) []Cluster {
	var members []Cluster
	for _, name := range f.members[set] {
		members = append(members, f.clusters[name])
	}
	return members
}

// SetNames returns every set that has a member or a ClusterSet object, sorted.
func (f Fleet) SetNames() []string { return slices.Sorted(maps.Keys(f.members)) }

// HasSet reports whether a set has a member or a ClusterSet object.
func (f Fleet) HasSet(name string) bool {
	_, ok := f.members[name]
	return ok
}

// SetError returns an error if a set's selector is invalid, so that its members are unknown.
func (f Fleet) SetError(name string) error { return f.selectorErrors[name] }
