package fleet

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// topologySpec is the properties of a clusterset-topology policy.
type topologySpec struct {
	ClusterSets     []string              `json:"clusterSets"`
	Clusters        []string              `json:"clusters"`
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector"`
	Exclude         []string              `json:"exclude"`
	AllowEmpty      bool                  `json:"allowEmpty"`
	Namespace       string                `json:"namespace"`
	Preview         *Preview              `json:"preview"`
}

// builtInTopologySpec is the properties of KubeVela's topology policy.
type builtInTopologySpec struct {
	Clusters             []string          `json:"clusters"`
	ClusterLabelSelector map[string]string `json:"clusterLabelSelector"`
	ClusterSelector      map[string]string `json:"clusterSelector"`
	AllowEmpty           bool              `json:"allowEmpty"`
	Namespace            string            `json:"namespace"`
}

// A Topology selects clusters from a fleet.
type Topology struct {
	// Sets are the listed ClusterSets, in rollout order.
	Sets []string
	// Namespace is the target namespace, if one is given.
	Namespace string
	// Preview is set if the topology selects the cluster of a preview environment, and no other.
	Preview *Preview
	// SelectsPreviews lets it select the clusters of preview environments like any other, as KubeVela's own steps do.
	SelectsPreviews bool

	clusters   []string
	selector   labels.Selector
	exclude    []string
	allowEmpty bool
	// selectsHub lets a selector match the hub, as KubeVela's own does.
	selectsHub bool
	path       *field.Path
	// selectorField is the name of the selector's field under path, or empty if there is no selector.
	selectorField string
}

// ParseTopology reads the properties, found at path, of a clusterset-topology policy.
func ParseTopology(properties []byte, path *field.Path) (Topology, input.Problems) {
	var spec topologySpec
	problems := input.Decode(properties, &spec, path)
	if len(problems) > 0 {
		return Topology{}, problems
	}
	t := Topology{
		Sets: spec.ClusterSets, Namespace: spec.Namespace, clusters: spec.Clusters,
		selector: labels.Everything(), exclude: spec.Exclude, allowEmpty: spec.AllowEmpty, path: path,
	}
	if spec.Preview != nil {
		if len(t.Sets)+len(t.clusters)+len(t.exclude) > 0 || spec.ClusterSelector != nil {
			problems = append(problems, input.ProblemAt(path.Child("preview"), "selects one cluster alone; remove clusterSets, clusters, clusterSelector and exclude"))
		}
		t.Preview = spec.Preview
	} else if spec.ClusterSelector != nil {
		t.selectorField = "clusterSelector"
		t.selector, problems = ParseSelector(spec.ClusterSelector, path.Child("clusterSelector"))
	} else if len(t.Sets)+len(t.clusters) == 0 {
		problems = append(problems, input.ProblemAt(path, "selects nothing; set clusterSets, clusters or clusterSelector"))
	}
	return t, append(problems, t.checkNamespace()...)
}

// ParseBuiltInTopology reads the properties of KubeVela's built-in topology policy. A list of clusters takes
// precedence over a selector. With neither, the policy selects the hub.
func ParseBuiltInTopology(properties []byte, path *field.Path) (Topology, input.Problems) {
	var spec builtInTopologySpec
	if problems := input.Decode(properties, &spec, path); len(problems) > 0 {
		return Topology{}, problems
	}
	t := Topology{Namespace: spec.Namespace, selector: labels.Everything(), allowEmpty: spec.AllowEmpty, selectsHub: true, path: path}
	switch {
	case len(spec.Clusters) > 0:
		t.clusters = spec.Clusters
	case spec.Clusters != nil:
		t.selector, t.allowEmpty = labels.Nothing(), true
	case spec.ClusterLabelSelector != nil:
		t.selector, t.selectorField = labels.SelectorFromSet(spec.ClusterLabelSelector), "clusterLabelSelector"
	case spec.ClusterSelector != nil:
		t.selector, t.selectorField = labels.SelectorFromSet(spec.ClusterSelector), "clusterSelector"
	default:
		t.clusters = []string{Hub}
	}
	return t, t.checkNamespace()
}

// ParseSelector compiles the label selector found at path.
func ParseSelector(selector *metav1.LabelSelector, path *field.Path) (labels.Selector, input.Problems) {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing(), input.Problems{input.ProblemAt(path,
			"%v; the operators In and NotIn take values, Exists and DoesNotExist take none", err)}
	}
	return compiled, nil
}

func (t Topology) checkNamespace() input.Problems {
	if reasons := validation.IsDNS1123Label(t.Namespace); t.Namespace != "" && len(reasons) > 0 {
		return input.Problems{input.ProblemAt(t.path.Child("namespace"), "%q is not a namespace name: %s", t.Namespace, strings.Join(reasons, "; "))}
	}
	return nil
}

// Select returns the topology's clusters, sorted by name. If some are missing, it returns the others along
// with the problems.
func (t Topology) Select(f Fleet) ([]Cluster, input.Problems) {
	if t.Preview != nil {
		return t.Preview.selectFrom(f, t.path.Child("preview", "cluster"))
	}
	candidates, problems := t.candidates(f)
	var selected []Cluster
	for _, name := range candidates {
		if c := f.clusters[name]; t.selector.Matches(labels.Set(c.Labels)) && !slices.Contains(t.exclude, name) {
			selected = append(selected, c)
		}
	}
	if len(selected)+len(problems) == 0 && !t.allowEmpty {
		problems = append(problems, input.ProblemAt(t.path, "selects no cluster; check the selector and exclude, or set allowEmpty"))
	}
	return selected, problems
}

func (t Topology) candidates(f Fleet) ([]string, input.Problems) {
	if len(t.Sets)+len(t.clusters) == 0 {
		return slices.DeleteFunc(f.Names(), func(name string) bool {
			return name == Hub && !t.selectsHub || t.skipsPreview(f.clusters[name])
		}), nil
	}
	var problems input.Problems
	found := map[string]bool{}
	for i, set := range t.Sets {
		at := t.path.Child("clusterSets").Index(i)
		switch {
		case f.selectorErrors[set] != nil:
			problems = append(problems, input.ProblemAt(at, "ClusterSet %q has a bad selector; correct it: %v", set, f.selectorErrors[set]))
		case len(f.members[set]) > 0 || t.allowEmpty:
		case f.HasSet(set):
			problems = append(problems, input.ProblemAt(at, "set %q has no member; add one, or set allowEmpty", set))
		default:
			problems = append(problems, input.ProblemAt(at, "set %q has no member, and allowEmpty is not set%s", set, input.Suggest(set, f.SetNames())))
		}
		for _, name := range f.members[set] {
			found[name] = true
		}
	}
	for i, name := range t.clusters {
		at := t.path.Child("clusters").Index(i)
		switch c, registered := f.clusters[name]; {
		case !registered:
			problems = append(problems, input.ProblemAt(at, "cluster %q is not registered%s", name, input.Suggest(name, f.Names())))
		case t.skipsPreview(c):
			problems = append(problems, input.ProblemAt(at, "cluster %q is a preview environment, which runs only its own Application; remove it", name))
		default:
			found[name] = true
		}
	}
	return slices.Sorted(maps.Keys(found)), problems
}

func (t Topology) skipsPreview(c Cluster) bool { return c.IsPreview() && !t.SelectsPreviews }
