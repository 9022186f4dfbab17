package fleet

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Reason is one fact that explains why a topology does or does not select a cluster.
type Reason struct {
	// Path is the field of the policy that the fact is about.
	Path *field.Path
	Text string
}

// Explain reports whether the topology selects a cluster of the fleet, and why.
func (t Topology) Explain(f Fleet, c Cluster) (selected bool, reasons []Reason) {
	add := func(at *field.Path, format string, args ...any) {
		reasons = append(reasons, Reason{at, fmt.Sprintf(format, args...)})
	}
	switch {
	case t.Preview != nil && t.Preview.Cluster == c.Name:
		return true, []Reason{{t.path.Child("preview"), "it is the preview environment's cluster"}}
	case t.Preview != nil:
		return false, []Reason{{t.path.Child("preview"), "it is not the preview environment's cluster"}}
	case t.skipsPreview(c):
		return false, []Reason{{t.path, "it is a preview environment, which runs only its own Application"}}
	}
	for i, set := range t.Sets {
		if c.In(set) {
			add(t.path.Child("clusterSets").Index(i), "it is in set %q, because %s", set, strings.Join(f.whyInSet(c, set), ", and "))
		}
	}
	if i := slices.Index(t.clusters, c.Name); i >= 0 {
		add(t.path.Child("clusters").Index(i), "it is listed by name")
	}
	if len(reasons) == 0 {
		for i, set := range t.Sets {
			add(t.path.Child("clusterSets").Index(i), "it is not in set %q, because %s", set, f.whyNotInSet(c, set))
		}
		if len(t.clusters) > 0 {
			add(t.path.Child("clusters"), "it is not listed by name")
		}
	}

	at := t.path.Child(t.selectorField)
	switch _, selectable := t.selector.Requirements(); {
	case !selectable:
		add(t.path.Child("clusters"), "the list of clusters is empty")
	case t.selectorField == "":
	case len(t.Sets)+len(t.clusters) == 0 && c.Name == Hub && !t.selectsHub:
		add(at, "it is the hub, which a selector alone never selects")
	case t.selector.Empty():
		add(at, "the selector is empty, so it matches every cluster")
	case t.selector.Matches(labels.Set(c.Labels)):
		add(at, "its labels match the selector %s", t.selector)
	default:
		add(at, "its labels do not match the selector: %s", unmetRequirements(t.selector, c))
	}
	if i := slices.Index(t.exclude, c.Name); i >= 0 {
		add(t.path.Child("exclude").Index(i), "it is excluded by name")
	}

	chosen, _ := t.Select(f) // Planning reports the problems.
	return slices.ContainsFunc(chosen, func(other Cluster) bool { return other.Name == c.Name }), reasons
}

// whyInSet returns each reason why a cluster belongs to a set.
func (f Fleet) whyInSet(c Cluster, set string) []string {
	var ways []string
	if c.Labels[v1alpha1.LabelClusterSet] == set {
		ways = append(ways, fmt.Sprintf("it has the label %s=%s", v1alpha1.LabelClusterSet, set))
	}
	spec, selector := f.setSpec(set)
	if slices.Contains(spec.Clusters, c.Name) {
		ways = append(ways, "the ClusterSet object lists it")
	}
	if selector != nil && c.Name != Hub && selector.Matches(labels.Set(c.Labels)) {
		ways = append(ways, fmt.Sprintf("it matches the ClusterSet object's selector {%s}", selector))
	}
	return ways
}

// whyNotInSet explains why a cluster does not belong to a set.
func (f Fleet) whyNotInSet(c Cluster, set string) string {
	text := "it has no label " + v1alpha1.LabelClusterSet
	if value, ok := c.Labels[v1alpha1.LabelClusterSet]; ok {
		text = fmt.Sprintf("its label %s is %q", v1alpha1.LabelClusterSet, value)
	}
	spec, selector := f.setSpec(set)
	if len(spec.Clusters) > 0 {
		text += ", and the ClusterSet object does not list it"
	}
	if selector != nil && c.Name == Hub {
		text += ", and a ClusterSet object's selector never selects the hub"
	} else if selector != nil {
		text += ", and the ClusterSet object's selector does not match: " + unmetRequirements(selector, c)
	}
	return text
}

// setSpec returns the spec of a set's ClusterSet, and its selector if it has a usable one.
func (f Fleet) setSpec(set string) (v1alpha1.ClusterSetSpec, labels.Selector) {
	i := slices.IndexFunc(f.sets, func(s v1alpha1.ClusterSet) bool { return s.Name == set })
	if i < 0 {
		return v1alpha1.ClusterSetSpec{}, nil
	}
	spec := f.sets[i].Spec
	selector, err := metav1.LabelSelectorAsSelector(spec.ClusterSelector)
	if err != nil || spec.ClusterSelector == nil {
		return spec, nil
	}
	return spec, selector
}

// unmetRequirements describes the requirements of a selector that a cluster does not meet.
func unmetRequirements(selector labels.Selector, c Cluster) string {
	var failed []string
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Matches(labels.Set(c.Labels)) {
			continue
		}
		has := "no label " + r.Key()
		if value, ok := c.Labels[r.Key()]; ok {
			has = r.Key() + "=" + value
		}
		failed = append(failed, fmt.Sprintf("it needs %s and has %s", r.String(), has))
	}
	return strings.Join(failed, "; ")
}
