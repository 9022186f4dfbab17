package v1alpha1

const (
	// LabelClusterSet puts a registered cluster in the set that it names.
	// The key is Open Cluster Management's, so that its fleets need no relabelling.
	LabelClusterSet = "cluster.open-cluster-management.io/clusterset"

	// LabelApplication names the Application of a ClusterSetRollout or a ClusterInventory.
	LabelApplication = "flotilla.oam.dev/application"

	// LabelParent names, on an Application with delegated components, the Application that they are from.
	LabelParent = "flotilla.oam.dev/parent"

	// LabelCluster names, on an Application with delegated components, the cluster that it deploys to.
	LabelCluster = "flotilla.oam.dev/cluster"

	// FinalizerWorkloads holds an Application until its workloads have been removed.
	FinalizerWorkloads = "flotilla.oam.dev/workloads"
)
