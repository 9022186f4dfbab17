package ocm

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// tainted returns the names of the file's ManagedClusters that a Placement does not select because of a taint.
func (c *converter) tainted(tolerations []toleration) []string {
	var names []string
	for _, doc := range c.others {
		var cluster managedCluster
		if doc.Kind != kindCluster || !c.decodePart(doc, &cluster) {
			continue
		}
		if j := slices.IndexFunc(cluster.Spec.Taints, func(t taint) bool { return t.repels(tolerations) }); j >= 0 {
			names = append(names, cluster.Metadata.Name)
			c.warn(doc, field.NewPath("spec", "taints").Index(j), "cluster %s is excluded for its taint %s; take it out of the topology's exclude when that has gone",
				cluster.Metadata.Name, cluster.Spec.Taints[j].Key)
		}
	}
	return names
}

// repels reports whether the taint keeps a cluster from being selected. A toleration that expires does not count.
func (t taint) repels(tolerations []toleration) bool {
	return t.Effect != "PreferNoSelect" && !slices.ContainsFunc(tolerations, func(o toleration) bool {
		return o.Seconds == nil && (o.Effect == "" || o.Effect == t.Effect) && (o.Key == "" || o.Key == t.Key) && (o.Operator == "Exists" || o.Value == t.Value)
	})
}
