package ocm

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/yamlfile"
)

// globalSet is the set to which every managed cluster belongs.
const globalSet = "global"

var everyCluster = &metav1.LabelSelector{}

// topologies returns the targets of the placement that is referred to at a path.
// Grouped says whether the original may split them into smaller groups.
func (c *converter) topologies(name string, at *field.Path) (topologies []topologyProperties, grouped bool) {
	for i, doc := range c.others {
		if object := c.neighbour(doc, "Placement"); object != nil && object.GetName() == name {
			_, grouped, _ = unstructured.NestedFieldNoCopy(object.Object, "spec", "decisionStrategy")
			c.read[i] = true
			return c.fromPlacement(doc), grouped
		}
	}
	missing := fmt.Sprintf("the file has no Placement %q", name)
	if name == "" {
		missing = "no Placement is named"
	}
	var sets []string
	for _, entry := range c.source.Spec.Overrides {
		if !slices.Contains(sets, entry.ClusterSetName) {
			sets = append(sets, entry.ClusterSetName)
		}
	}
	if len(sets) == 0 {
		c.refuse(c.document, at, "%s, and no override names a set, so the targets are unknown; add the Placement to the file", missing)
		return nil, true
	}
	c.warn(c.document, at, "%s, so the targets are the sets that the overrides name (%s); check them, or add the Placement to the file",
		missing, strings.Join(sets, ", "))
	return []topologyProperties{inSets(sets, nil)}, true
}

// neighbour returns a document if it is of a kind and in the original's namespace.
func (c *converter) neighbour(doc yamlfile.Document, kind string) *unstructured.Unstructured {
	var object unstructured.Unstructured
	if doc.Kind != kind || kjson.Unmarshal(doc.JSON, &object.Object) != nil {
		return nil
	}
	if mine, theirs := c.source.Metadata.Namespace, object.GetNamespace(); mine != "" && theirs != "" && mine != theirs {
		return nil
	}
	return &object
}

// fromPlacement returns a topology for each predicate, since a cluster needs to meet only one.
func (c *converter) fromPlacement(doc yamlfile.Document) []topologyProperties {
	var p placement
	c.decode(doc, &p)
	sets := p.Spec.ClusterSets
	if len(sets) == 0 {
		sets = c.boundSets()
	}
	if len(sets) == 0 {
		c.warn(doc, specPath, "the Placement lists no clusterSets and the file binds none, so clusters are selected from the WHOLE fleet; list the sets in the topology")
	}
	var topologies []topologyProperties
	for i, predicate := range p.Spec.Predicates {
		selector := predicate.Required.LabelSelector
		_, problems := clusterset.ParseSelector(selector, specPath.Child("predicates").Index(i).Child("requiredClusterSelector", "labelSelector"))
		c.errors = append(c.errors, doc.Locate(problems)...)
		topologies = append(topologies, inSets(sets, selector))
	}
	if len(topologies) == 0 {
		topologies = append(topologies, inSets(sets, nil))
	}
	for i := range topologies {
		topologies[i].AllowEmpty = true // A Placement may select nothing.
	}
	return topologies
}

func (c *converter) boundSets() []string {
	var sets []string
	for i, doc := range c.others {
		if c.neighbour(doc, "ManagedClusterSetBinding") != nil {
			var binding setBinding
			c.decode(doc, &binding)
			c.read[i], sets = true, append(sets, binding.Spec.ClusterSet)
		}
	}
	return sets
}

func inSets(sets []string, selector *metav1.LabelSelector) topologyProperties {
	if slices.Contains(sets, globalSet) {
		sets = nil
	}
	if len(sets) == 0 && selector == nil {
		selector = everyCluster
	}
	return topologyProperties{ClusterSets: sets, ClusterSelector: selector}
}
