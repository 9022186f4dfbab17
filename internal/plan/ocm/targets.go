package ocm

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	// globalSet is the set to which every managed cluster belongs.
	globalSet = "global"

	kindPlacement = "Placement"
	kindBinding   = "ManagedClusterSetBinding"
	kindDecision  = "PlacementDecision"
	kindCluster   = "ManagedCluster"

	labelPlacement        = "cluster.open-cluster-management.io/placement"
	annotationUnscheduled = "cluster.open-cluster-management.io/experimental-scheduling-disable"
)

var everyCluster = &metav1.LabelSelector{}

// targets describes the clusters of one placement. It never selects more than the
// original does, unless guessed is set.
type targets struct {
	topologies []topologyProperties
	// grouped is set if the original may split the clusters into smaller decision groups.
	grouped bool
	// guessed is set if the file does not say which clusters are selected.
	guessed bool
}

// targets returns the targets of the named placement. at is where the reference to it is written.
func (c *converter) targets(name string, at *field.Path) targets {
	for i, doc := range c.others {
		if object := objectIn(doc, kindPlacement, c.source.Metadata.Namespace); object != nil && object.GetName() == name {
			c.read[i] = true
			groups, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "decisionStrategy")
			return targets{topologies: c.fromPlacement(doc, object), grouped: groups != nil}
		}
	}
	if decided := c.decided(name, c.source.Metadata.Namespace); len(decided) > 0 {
		c.warn(c.document, at, "the file has no Placement %q, so the targets are the clusters of its PlacementDecisions, by name", name)
		return targets{topologies: []topologyProperties{{Clusters: decided}}, grouped: true}
	}
	var sets []string
	for _, entry := range c.source.Spec.Overrides {
		if !slices.Contains(sets, entry.ClusterSetName) {
			sets = append(sets, entry.ClusterSetName)
		}
	}
	switch listed := strings.Join(sets, ", "); {
	case len(sets) == 0:
		c.refuse(c.document, at, "the file has no Placement for this, and no override names a set, so the targets are unknown; add the Placement to the file")
	case name == "":
		c.warn(c.document, at, "no Placement is named, so the targets are the sets that the overrides name (%s); check them", listed)
	default:
		c.warn(c.document, at, "the file has no Placement %q, so the step has enable: false, and its targets are a guess: the sets that the overrides name (%s); "+
			"check them and remove that line, or add the Placement to the file", name, listed)
	}
	return targets{topologies: []topologyProperties{inSets(sets, nil)}, grouped: true, guessed: name != ""}
}

// objectIn returns a document as an object if it has the given kind and is not known to be in another namespace.
// Otherwise it returns nil.
func objectIn(doc input.Document, kind, namespace string) *unstructured.Unstructured {
	var object unstructured.Unstructured
	if doc.Kind != kind || kjson.Unmarshal(doc.JSON, &object.Object) != nil {
		return nil
	}
	if theirs := object.GetNamespace(); namespace != "" && theirs != "" && namespace != theirs {
		return nil
	}
	input.DropNulls(object.Object)
	return &object
}

// fromPlacement returns one topology for each predicate, because a cluster needs to match only one of them.
func (c *converter) fromPlacement(doc input.Document, object *unstructured.Unstructured) []topologyProperties {
	var p placement
	c.decode(doc, &p)
	namespace := cmp.Or(object.GetNamespace(), c.source.Metadata.Namespace)
	sets, obstacles := c.eligibleSets(p.Spec.ClusterSets, namespace)
	if _, off := object.GetAnnotations()[annotationUnscheduled]; off {
		obstacles = append(obstacles, input.ProblemAt(field.NewPath("metadata", "annotations"), "another scheduler chooses this Placement's clusters"))
	}
	if obstacles = append(obstacles, p.unsupportedLimits()...); len(obstacles) > 0 {
		return c.fromDecisions(doc, p.Metadata.Name, namespace, obstacles)
	}
	var topologies []topologyProperties
	for i, predicate := range p.Spec.Predicates {
		at := specPath.Child("predicates").Index(i)
		if predicate == nil {
			c.refuse(doc, at, "this predicate has no value; fill it in, or remove it")
			continue
		}
		selector := predicate.Required.LabelSelector
		_, problems := fleet.ParseSelector(selector, at.Child("requiredClusterSelector", "labelSelector"))
		c.errors = append(c.errors, doc.Locate(problems)...)
		topologies = append(topologies, inSets(sets, selector))
	}
	if len(topologies) == 0 {
		topologies = append(topologies, inSets(sets, nil))
	}
	tainted := c.tainted(p.Spec.Tolerations)
	for i := range topologies {
		topologies[i].Exclude, topologies[i].AllowEmpty = tainted, true // A Placement may select nothing.
	}
	return topologies
}

// unsupportedLimits returns a problem for each way in which the Placement limits its
// clusters that a topology cannot express.
func (p placement) unsupportedLimits() input.Problems {
	var found input.Problems
	note := func(is bool, at *field.Path, what string) {
		if is {
			found = append(found, input.ProblemAt(at, "a topology has no %s, and would select more clusters without it; narrow the Placement with labels instead", what))
		}
	}
	note(p.Spec.NumberOfClusters != nil, specPath.Child("numberOfClusters"), "numberOfClusters")
	for i, predicate := range p.Spec.Predicates {
		if at := specPath.Child("predicates").Index(i).Child("requiredClusterSelector"); predicate != nil {
			note(len(predicate.Required.ClaimSelector.Expressions) > 0, at.Child("claimSelector"), "claimSelector")
			note(len(predicate.Required.CELSelector.Expressions) > 0, at.Child("celSelector"), "celSelector")
		}
	}
	for i, constraint := range p.Spec.SpreadPolicy.Constraints {
		note(constraint["whenUnsatisfiable"] == "DoNotSchedule", specPath.Child("spreadPolicy", "spreadConstraints").Index(i), "spread constraint")
	}
	return found
}

// eligibleSets returns the listed sets that are bound to a namespace, or all bound sets if none is listed. If the
// file has no binding at all, every listed set is assumed to be bound.
func (c *converter) eligibleSets(listed []string, namespace string) ([]string, input.Problems) {
	if !slices.ContainsFunc(c.others, func(doc input.Document) bool { return doc.Kind == kindBinding }) {
		if len(listed) == 0 {
			return nil, input.Problems{input.ProblemAt(specPath, "the Placement lists no clusterSets, so it selects from those that are bound to its namespace; add the ManagedClusterSetBindings to the file")}
		}
		return listed, nil
	}
	var bound []string
	for _, doc := range c.others {
		var binding setBinding
		if objectIn(doc, kindBinding, namespace) != nil && c.decodePart(doc, &binding) {
			bound = append(bound, binding.Spec.ClusterSet)
		}
	}
	if len(listed) > 0 {
		bound = slices.DeleteFunc(slices.Clone(listed), func(set string) bool { return !slices.Contains(bound, set) })
	}
	if len(bound) == 0 {
		return nil, input.Problems{input.ProblemAt(specPath.Child("clusterSets"), "none of the Placement's sets is bound to its namespace, so it selects no cluster; add their ManagedClusterSetBindings to the file")}
	}
	return bound, nil
}

// fromDecisions returns a topology that lists the clusters a Placement has chosen. It is used when no topology can
// select them in the same way.
func (c *converter) fromDecisions(doc input.Document, name, namespace string, obstacles input.Problems) []topologyProperties {
	decided := c.decided(name, namespace)
	if len(decided) > 0 {
		c.warn(doc, specPath, "no topology can choose as this Placement does, so the targets are the clusters of its PlacementDecisions, by name")
		return []topologyProperties{{Clusters: decided}}
	}
	for i := range obstacles {
		obstacles[i].Message += ", or add its PlacementDecisions to the file"
	}
	c.errors = append(c.errors, doc.Locate(obstacles)...)
	return nil
}

func (c *converter) decided(placement, namespace string) []string {
	var names []string
	for _, doc := range c.others {
		var decision placementDecision
		if object := objectIn(doc, kindDecision, namespace); object != nil && placement != "" && object.GetLabels()[labelPlacement] == placement && c.decodePart(doc, &decision) {
			for _, d := range decision.Status.Decisions {
				names = append(names, d.ClusterName)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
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
