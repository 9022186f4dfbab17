package doctor

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// boundaryPolicy is the NetworkPolicy that every isolated namespace has, and that selects all of its pods.
const boundaryPolicy = "flotilla-isolation"

type isolationFacts struct {
	namespaces, boundaries fact[[]metav1.PartialObjectMetadata]
}

func (h hub) readIsolation(ctx context.Context) isolationFacts {
	return isolationFacts{
		namespaces: listMetadata(ctx, h, ref{"v1", "Namespace", "", ""}, ""),
		boundaries: listWhere[metav1.PartialObjectMetadata](ctx, h, ref{"networking.k8s.io/v1", "NetworkPolicy", "", ""}, "metadata.name="+boundaryPolicy),
	}
}

// classify groups the vClusters by their isolation. It starts from the namespaces, because a vCluster may
// have outlived its environment. The environments identify a namespace that Crossplane has not labelled
// yet.
func (f isolationFacts) classify(environments []v1alpha1.VClusterEnvironment) (isolated, unapplied, open []string) {
	names := map[string]string{}
	for _, e := range environments {
		names[v1alpha1.HostNamespace(e.Name)] = e.Name
	}
	for _, namespace := range f.namespaces.value {
		name, labelled := namespace.Labels[v1alpha1.LabelVCluster]
		if !labelled {
			name = names[namespace.Name]
		}
		applied, wasApplied := namespace.Annotations[v1alpha1.AnnotationNetworkApplied]
		hasBoundary := slices.ContainsFunc(f.boundaries.value, func(p metav1.PartialObjectMetadata) bool { return p.Namespace == namespace.Name })
		switch {
		case name == "" || namespace.DeletionTimestamp != nil:
		case namespace.Labels[v1alpha1.LabelIsolated] != "true":
			open = append(open, name)
		case !wasApplied || applied != namespace.Annotations[v1alpha1.AnnotationNetwork] || !hasBoundary:
			unapplied = append(unapplied, name)
		default:
			isolated = append(isolated, name)
		}
	}
	return isolated, unapplied, open
}

func (f isolationFacts) check(environments fact[[]v1alpha1.VClusterEnvironment]) (findings []Finding) {
	switch {
	case f.namespaces.err != nil:
		return []Finding{readFailure(f.namespaces.err, "list Namespaces")}
	case f.boundaries.err != nil:
		return []Finding{readFailure(f.boundaries.err, "list NetworkPolicies in all namespaces")}
	case environments.err != nil:
		return []Finding{environmentsFailure(environments)}
	}
	isolated, unapplied, open := f.classify(environments.value)
	if len(unapplied) > 0 {
		findings = append(findings, newFinding(Fault, "NetworkPolicies are missing or out of date").listingClusters(unapplied).
			withFix("the controller writes them within seconds; if it does not, see why with kubectl events -n %s --types=Warning", v1alpha1.HostNamespace(unapplied[0])))
	}
	if len(open) > 0 {
		findings = append(findings, newFinding(Warning, "not isolated, so any pod of the hub can reach them, and they can reach the cloud's metadata address").listingClusters(open).
			withFix("set network: {isolated: true} in the properties of each vcluster"))
	}
	switch {
	case len(findings) > 0:
		return findings
	case len(isolated) == 0:
		return []Finding{newFinding(OK, "there is no vCluster")}
	}
	return []Finding{newFinding(OK, "every vCluster has its NetworkPolicies")}
}
