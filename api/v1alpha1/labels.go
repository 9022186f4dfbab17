package v1alpha1

const (
	// LabelClusterSet adds a registered cluster to the ClusterSet that the value names. Open Cluster
	// Management uses the same key, so its fleets need no new labels.
	LabelClusterSet = "cluster.open-cluster-management.io/clusterset"

	// LabelApplication has the name of the Application that a ClusterSetRollout or a ClusterInventory belongs to.
	LabelApplication = "flotilla.oam.dev/application"

	// LabelParent is set on the Application that runs delegated components. The value is the Application
	// that defines them.
	LabelParent = "flotilla.oam.dev/parent"

	// LabelCluster is set on the Application that runs delegated components. The value is the cluster that it deploys to.
	LabelCluster = "flotilla.oam.dev/cluster"

	// FinalizerWorkloads delays the deletion of an Application until its workloads have been removed.
	FinalizerWorkloads = "flotilla.oam.dev/workloads"
)
