package v1alpha1

// vCluster sets these keys on the objects that it syncs to the hub. Users inside a vCluster cannot set or remove them.
const (
	// LabelSyncedBy is on every synced object.
	LabelSyncedBy = "vcluster.loft.sh/managed-by"
	// LabelInnerNamespace has the namespace of the original object inside the vCluster.
	LabelInnerNamespace = "vcluster.loft.sh/namespace"
	// AnnotationInnerNamespace has the namespace of the original object inside the vCluster.
	AnnotationInnerNamespace = "vcluster.loft.sh/object-namespace"
	// AnnotationInnerName has the name of the original object inside the vCluster.
	AnnotationInnerName = "vcluster.loft.sh/object-name"
)

const (
	// LabelDNS has the value VClusterDNSApp on the pods of a vCluster's CoreDNS.
	LabelDNS = "k8s-app"
	// VClusterDNSApp is the value of LabelDNS on the pods of a vCluster's CoreDNS.
	VClusterDNSApp = "vcluster-kube-dns"
	// VClusterDNSPort is the port that a vCluster's CoreDNS listens on.
	VClusterDNSPort = 1053

	// PullSecretName is the name of the copy of the addon's image pull Secret in a vCluster's namespace on the hub.
	PullSecretName = "flotilla-pull"
)

// HostNamespace returns the namespace of the hub that a vCluster runs in.
func HostNamespace(cluster string) string { return "vcluster-" + cluster }
